package acsd.mask

# Credentials that only their surroundings give away. Each form has three groups: the label, the value and the rest.

_embedded := [
	{"kind": "literal", "pattern": `(://[^\s:/@"'<>]*:)([^\s/"'<>]+)(@[\w\[])`},
	{"kind": "opaque", "pattern": `(\b(?i:bearer) +)([\w.~+/-]{12,}=*)()`},
	{"kind": "literal", "pattern": `((?i:authorization)[\\"']*[:=] *[\\"']*(?i:basic|token) +)([\w.~+/-]{8,}=*)()`},
	{"kind": "literal", "pattern": `(\bcurl (?:\S+ ){0,8}?(?:-u|--user) ["']?[\w.@-]+:)([^\s"'\\]+)()`},
	{"kind": "opaque", "pattern": `(https?://)([\w-]{20,})(@\w)`},
	{"kind": "literal", "pattern": `(\b(?:mysql|mysqldump|mariadb) (?:\S+ ){0,8}?-p["']?|sshpass -p ["']?)([^\s"'\\]+)()`},
	{"kind": "literal", "pattern": `((?:PASSWORD|(?i:with password|identified by)) ')([^'\n]+)(')`},
	{"kind": "quoted", "pattern": `(<(?i:password|secret|api_?key|token)>)([^<\n]+)(</)`},
	{"kind": "quoted", "pattern": `(\b[Cc]ookie: )([^\n"'\\]*[^\s"'\\])()`},
	{"kind": "prose", "pattern": concat("", [_prose_label, `([^\s"'\\]*[^\s"'\\.,;)])()`])},
]

_assigned := [
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `")((?:[^"\\\n]|\\.)+)(")`])},
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `')([^'\n]+)(')`])},
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `\\+")([^"\\\n]+)(\\+")`])},
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `\x60)([^\x60\s]+)(\x60)`])},
	{"kind": "bare", "pattern": concat("", [`(`, _label, _assign, `)(`, _bare_value, `)([,;) ]?)`])},
]

_any_embedded := concat("|", [form.pattern | some form in _embedded])

_any_assigned := concat("|", [form.pattern | some form in _assigned])

_prose_label := `((?i:password|passphrase|api key|token) (?:is|to):? ["']?|--(?:password|token|api-key) ["']?)`

_bare_value := `[^\s"'\x60\\,;&)=>:][^\s"'\x60\\,;&)]*`

_assign := `[\\"'\]*]*(?:: ?str(?:ing)?)?[ \t]*(?::=|=>|:\*\* |[:=])[ \t]*`

_password_label := `(?i:pass(?:word|wd|phrase)|(?:db|sql|smtp|mail|user|admin|redis)[_.-]?pass|(?:\b|_)(?:pwd|cv[vc]))`

_key_label := concat("", [
	`(?i:secret|token|credentials?|authorization|\bauth|\bcookie|\bpass`,
	`|(?:api|access|secret|private|signing|encryption|account|master|subscription)[_ -]?key(?:_base)?)`,
])

# These tokens page through results, and masking one would break the next call.
_cursor_label := `(?i:(?:page|next|continuation|pagination|sync|cursor|idempotency|request|progress)[_-]?token)`

_label := concat("", [`(?:`, _password_label, `|`, _key_label, `|`, _cursor_label, `)`])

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
		not regex.match(_cursor_label, label)
	]
}

# Whether a member's name says that its whole value is a credential.
_names_credential(name, value) if {
	regex.match(_credential_name, name)
	not regex.match(_cursor_label, name)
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
