package acsd.mask

# Credentials that only their surroundings give away. Each form has three groups: the label, the value and the rest.

_embedded := [
	{"kind": "literal", "pattern": `(://[^\s:/@"'<>]*:)([^\s/"'<>]+)(@[\w\[])`},
	{"kind": "opaque", "pattern": `(\b(?i:bearer) +)([\w.~+/-]{12,}=*)()`},
	{"kind": "literal", "pattern": `((?i:authorization)[\\"']*[:=] *[\\"']*(?i:basic|token) +)([\w.~+/-]{8,}=*)()`},
	{"kind": "literal", "pattern": `(\bcurl (?:\S+ ){0,8}?(?:-u|--user) ["']?[\w.@-]+:)([^\s"'\\]+)()`},
	{"kind": "prose", "pattern": concat("", [_prose_label, `([^\s"'\\]*[^\s"'\\.,;)])()`])},
]

_assigned := [
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `")((?:[^"\\\n]|\\.)+)(")`])},
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `')([^'\n]+)(')`])},
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `\\+")([^"\\\n]+)(\\+")`])},
	{"kind": "bare", "pattern": concat("", [`(`, _label, _assign, `)(`, _bare_value, `)([,)]?)`])},
]

_any_embedded := concat("|", [form.pattern | some form in _embedded])

_any_assigned := concat("|", [form.pattern | some form in _assigned])

_prose_label := `((?i:password|passphrase|api key|token) (?:is|to):? ["']?|--(?:password|token|api-key) ["']?)`

_bare_value := `[^\s"'\x60\\,;&)=>:][^\s"'\x60\\,;&)]*`

_assign := `[\\"'\]]*(?:: ?str(?:ing)?)?[ \t]*(?::=|=>|[:=])[ \t]*`

_password_label := `(?i:pass(?:word|wd|phrase)|[_-]p(?:ass|wd)|\bpwd)`

_key_label := concat("", [
	`(?i:secret|token|credentials?|authorization`,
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

_is_secret("literal", _, _, _)

_is_secret("opaque", _, value, _) if _is_opaque(value)

_is_secret("quoted", label, value, _) if _fits(label, value)

_is_secret("prose", label, value, _) if {
	regex.match(`[A-Za-z].*[\d!@#$%^&*].|[A-Za-z].*\d|\d.*[A-Za-z]|^\d{6,}$`, value)
	not regex.match(_code, value)
	_fits(label, value)
}

# Without quotes the value may be a variable or a type. It is a secret if it could be neither,
# or if it is written NAME=value and is not a keyword argument.
_is_secret("bare", label, value, _) if {
	regex.match(`[\d!@#$%^*]`, value)
	not regex.match(_code, value)
	_fits(label, value)
}

_is_secret("bare", label, value, "") if {
	regex.match(`\w=$`, label)
	not regex.match(_code, value)
	_fits(label, value)
}

# A password can be any word. A key needs a digit, and a token must look random.
_fits(label, value) if {
	regex.match(_password_label, label)
	count(value) >= 4
} else if {
	regex.match(`(?i)secret|key`, label)
	regex.match(`^\S{6,}$`, value)
	regex.match(`\d|[a-z]{12}|[a-z]-[a-z]+-[a-z]`, value)
} else if {
	regex.match(`^(?i:basic|bearer|token) [\w.~+/-]{8,}=*$`, value)
} else if {
	_is_opaque(value)
}

_is_opaque(value) if {
	regex.match(`^\S{12,}$`, value)
	regex.match(`\d.*[A-Za-z]|[A-Za-z].*\d|^[A-Za-z+/=]{24,}$`, value)
}

_code := concat("|", [
	`^[!*&+-]*[A-Za-z_][\w.?:>-]*[(\[<]`, # a call, an index or a generic type
	`^[!*&@]?[A-Za-z_]\w*(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)+[!}\]:]*$`, # a member
	`^[!*&@]?(?:[a-z]+_)+[a-z]+\d?$|^(?:[A-Z]+_)+[A-Z]+\d?$`, # a name in snake case
	`^[!*&@]?[A-Za-z]*(?i:password|passwd|pwd|token|key)[12]?$`, # a variable named for what it holds
	`^[*&@!][A-Za-z]+$|^[(\[{/]|^(?:u?int|bytes?|[ui])\d+$`,
])

_placeholder := concat("|", [
	`^\$(?:[{(]|[A-Za-z_]+$|[A-Z_][A-Z\d_]*$|\d$|env:)|\$\{`, # a shell's variable
	`\{\{|#\{|^\{\w*\}|^%[\w(]|^<.*>|^\[.*\]$|^__\w+__$`, # a template
	`^[\W_xX]*$|\.\.\.$|…|\*\*\*|REDACTED|[xX]{12}$`, # already hidden
	`^(?i:(?:your|enter|insert|replace|example|dummy|fake|placeholder|sample)(?:[ _-].*)?|change[_-]?me)$`,
	`(?i:[ _-]your[_-]|[_-]here$)`,
	`^(?i:null|none|nil|undefined|true|false|string|required|optional|hidden|include|omit|same-origin|n/a|todo)$`,
	`^(?i:pass|pwd|(?:new|old|current|confirm|my|user|db)?[ _-]?password:?)$|(?i: password\b|\bpassword )`, # a caption
	`^(?:[A-Z]+_)+(?:KEY|TOKEN|SECRET|PASSWORD)$|^(?:~|\.{1,2})?/[a-z._-]+(?:/[\w.-]+)*/?$`, # where it is kept
	`^(?:arn:|https?://|os\.environ|process\.env)|^[~^]?\d+\.\d+\.\d+`, # a reference, or a package's version
	`^\s|\s$`, # the code between two strings
])

_credential_name := concat("", [`(?:`, _password_label, `|`, _key_label, `)(?i:s|[_-]?confirm(?:ation)?)?$`])

# Whether a member's name says that its whole value is a credential.
_names_credential(name, value) if {
	regex.match(_credential_name, name)
	not regex.match(_cursor_label, name)
	text := _spelled(value)
	not regex.match(_placeholder, text)
	_fits(name, text)
}

_spelled(value) := value if is_string(value)

_spelled(value) := digits if {
	is_number(value)
	digits := json.marshal(value)
	regex.match(`^\d+$`, digits)
}
