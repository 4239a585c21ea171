package acsd.mask

# Credentials that only their surroundings give away. Each form has three groups: the label, the value and the rest.

_embedded := [
	{"kind": "literal", "pattern": `(://[^\s:/@"'<>]*:)([^\s/"'<>]+)(@[\w\[])`},
	{"kind": "opaque", "pattern": `(\b(?i:bearer) +)([\w.~+/-]{12,}=*)()`},
	{"kind": "literal", "pattern": concat("", [`(`, _authorization, `)([\w.~+/-]{8,}=*)()`])},
	{"kind": "literal", "pattern": `(\bcurl (?:\S+ ){0,8}?(?:-u|--user) ["']?[\w.@-]+:)([^\s"'\\]+)()`},
	{"kind": "opaque", "pattern": `(https?://)([\w-]{20,})(@\w)`},
	{"kind": "literal", "pattern": concat("", [`((?:`, concat("|", _password_options), `)["']?)([^\s"'\\]+)()`])},
	{"kind": "literal", "pattern": concat("", [`(_(?:PASSWORD|SECRET|SECRET_KEY)=)(`, _punctuated_value, `)(\r?(?m:$))`])},
	{"kind": "opaque", "pattern": concat("", [`(`, _key_variable, `)((?:base64:)?[A-Za-z0-9+/]{24,}=*)()`])},
	{"kind": "literal", "pattern": concat("", [`(`, _setter, `["'])([^"'\n]+)(["'])`])},
	{"kind": "literal", "pattern": `((?:PASSWORD|(?i:with password|identified by)) ')([^'\n]+)(')`},
	{"kind": "quoted", "pattern": `(<(?i:password|secret|api_?key|token)>)([^<\n]+)(</)`},
	{"kind": "quoted", "pattern": `(\b[Cc]ookie: )([^\n"'\\]*[^\s"'\\])()`},
	{"kind": "prose", "pattern": concat("", [_prose_label, `([^\s"'\\]*[^\s"'\\.,;)])()`])},
]

_assigned := [
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `(?:[br]|""|\[\]byte\()?")((?:[^"\\\n]|\\.)+)(")`])},
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `[br]?')([^'\n]+)(')`])},
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `\\+")([^"\\\n]+)(\\+")`])},
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `\x60)([^\x60\s]+)(\x60)`])},
	{"kind": "bare", "pattern": concat("", [`(`, _label, _assign, `)(`, _bare_value, `)([,;) ]?)`])},
]

_any_embedded := concat("|", [form.pattern | some form in _embedded])

_any_assigned := concat("|", [form.pattern | some form in _assigned])

_authorization := `(?i:authorization)[\\"']*[:=] *[\\"']*(?i:basic|token|bot|api-?key) +`

_password_options := [
	`\b(?:mysql|mysqldump|mariadb) (?:[^\s|;&]+ ){0,8}?-p`,
	`\b(?:sshpass|(?:docker|podman|az) login(?: [^\s|;&]+){0,8}?) -p `,
	`\bredis-cli (?:[^\s|;&]+ ){0,8}?-a `,
]

# Labels that only a space parts from their value.
_prose_label := concat("", [
	`((?:(?i:password|passphrase|api key|token)(?: for(?: \S+){1,4}?)? (?:is|to):?`,
	`|--(?:password|token|api-key|(?:client-)?secret)|requirepass|\blogin \S+\s+password|aws_secret_access_key`,
	`|\b(?:ENV|setx|setenv) \w*(?:PASSWORD|SECRET|TOKEN|API_KEY)) ["']?)`,
])

_setter := `(?:define\( ?["']\w*(?:PASSWORD|SECRET|API_KEY|AUTH_KEY)["'], ?|ConvertTo-SecureString )`

# Many things are keys, so this takes only a variable of the environment or a header, with a long value.
_key_variable := `(?:\b[A-Z][A-Z_]*_(?:KEY|PAT)(?:=|: )["']?|\bX-(?:[A-Za-z]+-)+Key: |client-key-data: )`

# In a .env file a value runs to the end of its line, whatever would end it in code.
_punctuated_value := `\w[^\s"'\x60\\=]*[&,;()][^\s"'\x60\\=]*[^\s"'\x60\\=,;)\]]`

_bare_value := `[^\s"'\x60\\,;&)=>:][^\s"'\x60\\,;&)]*`

# The label may be a name with its value in the next member, as in a Kubernetes env list.
_assign := `[\\"'\]*]*(?:: ?str(?:ing)?|,?\s*[\s"]value[\\"]*)?[ \t]*(?::=|=>|:\*\* |[:=])[ \t]*`

_password_label := `(?i:pass(?:word|wd|phrase)|(?:db|sql|smtp|mail|user|admin|redis)[_.-]?pass|(?:\b|_)(?:pwd|cv[vc]))`

_key_label := concat("", [
	`(?i:secret|token|credentials?|authorization|\b_?auth|\bcookie|\bpass|(?-i:_PASS|_PW)`,
	`|(?:api|access|secret|private|signing|encryption|account|master|subscription)[_ -]?key(?:_base)?)`,
])

# Labels of what is no secret, and whose mask would break the next call.
_harmless_label := concat("|", [
	`(?i:(?:page|next|continuation|pagination|sync|cursor|idempotency|request|progress)[_-]?token)`,
	`(?:existing|[Pp]ull)Secret|:secret`, # a secret's name, in Kubernetes or an ARN
	`/etc/passwd`,
])

# Also a test's result, and the keys that _key_variable takes in by mistake.
_not_secret := concat("|", [_harmless_label, `^PASS: |(?i:(?:public|publishable|gpg|cache|idempotency)[_-]key)`])

_label := concat("", [`(?:`, _password_label, `|`, _key_label, `|`, _harmless_label, `)`])

_without_values(text, pattern, forms) := _splice(text, pattern, matches, changes) if {
	matches := regex.find_n(pattern, text, -1)
	changes := {match: _without_value(match, forms) | some match in {distinct | some distinct in matches}}
}

_without_value(match, forms) := results[0] if {
	results := [concat("", [label, _credential_mark, rest]) |
		some form in forms
		regex.match(form.pattern, match)
		[[whole, label, value, rest]] := regex.find_all_string_submatch_n(form.pattern, match, 1)
		whole == match
		_is_secret(form.kind, label, value, rest)
		not regex.match(_placeholder, value)
		not regex.match(_not_secret, label)
	]
}

# Whether a member's name says that its whole value is a credential.
_names_credential(name, value) if {
	regex.match(_credential_name, name)
	not regex.match(_not_secret, name)
	text := _spelled(value)
	not regex.match(_placeholder, text)
	_fits(name, text)
}

_credential_name := concat("", [`(?:`, _password_label, `|`, _key_label, `)(?i:s|[_-]?confirm(?:ation)?)?$`])

_spelled(value) := value if is_string(value)

_spelled(value) := digits if {
	is_number(value)
	digits := json.marshal(value)
	regex.match(`^\d+$`, digits)
}
