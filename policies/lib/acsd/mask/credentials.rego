package acsd.mask

_credential_mark := "[REDACTED:credential]"

_credentials(text, rules) := _without_labelled(_without_tokens(text)) if {
	rules.credentials
} else := text

_without_tokens(text) := _splice(text, _token, matches, changes) if {
	matches := regex.find_n(_token, text, -1)
	changes := {match: concat("", [_lead_of(match), _credential_mark]) |
		some match in matches
		not regex.match(`^[\w-]{0,14}[xX]{12,}$|(?i:[_-]your[_-]|[_-]here$)`, match)
	}
}

# Credentials whose shape gives them away.
_token := concat("", [_lead, `(?:`, concat("|", _token_shapes), `)|`, _private_key])

_token_shapes := [
	`(?:AKIA|ASIA)[A-Z0-9]{16}\b`, # AWS
	`gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}|gl(?:pat|rt|dt)-[\w-]{20,}`, # GitHub, GitLab
	`sk-(?:(?:proj|ant|svcacct|admin|or|live|test)-[\w-]{20,}|[A-Za-z0-9]{20,})`, # OpenAI, Anthropic and others
	`[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/]{24,}`, # Stripe
	`(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,}`, # Slack
	`AIza[\w-]{35,}|ya29\.[\w.-]{30,}[\w-]|GOCSPX-[\w-]{24,}`, # Google
	`(?:npm|hf|gsk|r8)_[A-Za-z0-9]{30,}|xai-[A-Za-z0-9]{40,}|pypi-AgE[\w-]{40,}`, # registries and model hosts
	`SG\.[\w-]{20,}\.[\w-]{30,}|shp(?:at|ss|ca)_[a-f0-9]{32}|do[opr]_v1_[a-f0-9]{64}`, # SendGrid, Shopify, DigitalOcean
	`hv[sb]\.[\w-]{24,}|dapi[a-f0-9]{32}|dckr_pat_[\w-]{24,}|AGE-SECRET-KEY-1[A-Z0-9]{50,}`, # Vault, Databricks, Docker, age
	`eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8,}`, # a signed JWT
]

# The header alone is only a mention. The footer is optional, because output is often cut short.
_private_key := concat("", [
	`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----`,
	`(?:(?:[\w\s+/=:,.→>"\\-]*?[A-Za-z0-9+/][\w\s+/=:,.→>"\\-]*?)-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----`,
	`|(?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]{16,})+)`,
])

_without_labelled(text) := _splice(text, _labelled, matches, changes) if {
	matches := regex.find_n(_labelled, text, -1)
	changes := {match: _without_value(match) | some match in matches}
}

# Credentials that only their surroundings give away. Each form has three groups: the label, the value and the rest.
_labelled := concat("|", [form.pattern | some form in _forms])

_forms := [
	{"kind": "literal", "pattern": `(://[^\s:/@"'<>]*:)([^\s/"'<>]+)(@[\w\[])`},
	{"kind": "opaque", "pattern": `(\b(?i:bearer) +)([\w.~+/-]{12,}=*)()`},
	{"kind": "literal", "pattern": `((?i:authorization)[\\"']*[:=] *[\\"']*(?i:basic|token) +)([\w.~+/-]{8,}=*)()`},
	{"kind": "literal", "pattern": `(\bcurl (?:[^\s]+ ){0,8}?(?:-u|--user) ["']?[\w.@-]+:)([^\s"'\\]+)()`},
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `")((?:[^"\\\n]|\\.)+)(")`])},
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `')([^'\n]+)(')`])},
	{"kind": "quoted", "pattern": concat("", [`(`, _label, _assign, `\\+")([^"\\\n]+)(\\+")`])},
	{"kind": "bare", "pattern": concat("", [`(`, _label, _assign, `)(`, _bare_value, `)([,)]?)`])},
	{"kind": "prose", "pattern": `((?i:password|passphrase|api key|token) is:? ["']?|--password )([^\s"'\\]*[^\s"'\\.,;)])()`},
]

_bare_value := `[^\s"'\x60\\,;&)=>:][^\s"'\x60\\,;&)]*`

_assign := `[\\"'\]]*(?:: ?str(?:ing)?)?[ \t]*(?::=|=>|[:=])[ \t]*`

# A password can be any word. A token or key is believed only if it looks random.
_password_label := `(?i:pass(?:word|wd|phrase)|[_-]p(?:ass|wd)|\bpwd)`

_key_label := concat("", [
	`(?i:secret|token|credentials?|authorization`,
	`|(?:api|access|secret|private|signing|encryption|account|master|subscription)[_ -]?key(?:_base)?)`,
])

_label := concat("", [`(?:`, _password_label, `|`, _key_label, `|`, _cursor_label, `)`])

# These tokens page through results, and masking one would break the next call.
_cursor_label := `(?i:(?:page|next|continuation|pagination|sync|cursor|idempotency|request|progress)[_-]?token)`

_without_value(match) := results[0] if {
	results := [concat("", [label, _credential_mark, rest]) |
		some form in _forms
		regex.match(form.pattern, match)
		[[whole, label, value, rest]] := regex.find_all_string_submatch_n(form.pattern, match, 1)
		whole == match
		not regex.match(_placeholder, value)
		not regex.match(_cursor_label, label)
		_is_secret(form.kind, label, value, rest)
	]
}

_is_secret("literal", _, _, _)

_is_secret("opaque", _, value, _) if _is_opaque(value)

_is_secret("quoted", label, value, _) if _fits(label, value)

_is_secret("prose", label, value, _) if {
	regex.match(`[A-Za-z].*[\d!@#$%^&*]|\d.*[A-Za-z]|^\d{6,}$`, value)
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

_fits(label, value) if {
	regex.match(_password_label, label)
	count(value) >= 4
}

_fits(label, value) if {
	regex.match(`(?i)secret|key`, label)
	regex.match(`^\S{6,}$`, value)
	regex.match(`\d`, value)
}

_fits(_, value) if _is_opaque(regex.replace(value, `^(?i:basic|bearer|token) `, ""))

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
	`^\$(?:[{(]|[A-Za-z_]+$|[A-Z_][A-Z\d_]*$|\d$|env:)|\$\{|\{\{|#\{|^\{\w*\}|^%[\w(]|^<.*>|^\[.*\]$|^__\w+__$`, # a template
	`^[\W_xX]*$|\.\.\.$|…|\*\*\*|REDACTED`, # already hidden
	`^(?i:(?:your|enter|insert|replace|example|dummy|fake|placeholder|sample)(?:[ _-].*)?|.*[_-]here|change[_-]?me)$`,
	`^(?i:null|none|nil|undefined|true|false|string|required|optional|hidden|include|omit|same-origin|n/a|todo)$`,
	`^(?i:pass|pwd|(?:new|old|current|confirm|my|user|db)?[ _-]?password:?)$|(?i: password\b|\bpassword )`, # a form's label
	`^(?:[A-Z]+_)+(?:KEY|TOKEN|SECRET|PASSWORD)$|^(?:~|\.{1,2})?/[a-z._-]+(?:/[\w.-]+)*/?$`, # where it is kept
	`^(?:arn:|https?://|os\.environ|process\.env)|^[~^]?\d+\.\d+\.\d+`, # a reference, or a package's version
	`^\s|\s$`, # the code between two strings
])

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
