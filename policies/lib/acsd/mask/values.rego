package acsd.mask

# Whether what follows a label is a secret, or only code, prose or a placeholder.

_is_secret("literal", _, _, _)

_is_secret("opaque", _, value, _) if _is_opaque(value)

_is_secret("quoted", label, value, _) if _fits(label, value)

_is_secret("prose", label, value, _) if {
	regex.match(`[A-Za-z].*[!@#$%^&*].|[A-Za-z].*\d|\d.*[A-Za-z]|^\d{6,}$`, value)
	not regex.match(_expression, value)
	_fits(label, value)
}

_is_secret("bare", label, value, rest) if {
	not regex.match(_expression, value)
	not contains(lower(label), lower(value)) # as in secret=secret
	_is_constant(label, value, rest)
	_fits(label, value)
}

# Base64 may start with a slash, as a path does.
_is_secret("bare", _, value, _) if {
	regex.match(`^/[A-Za-z0-9+/]{39,}=*$`, value)
	regex.match(`\d`, value)
	strings.count(value, "/") <= 3
}

# Without quotes a value may be a variable or a type, but not in NAME=value.
_is_constant(label, value, rest) if {
	regex.match(`[A-Z]=$`, label)
	not rest in {",", ")"}
	not regex.match(`^[A-Z_]+$`, value)
} else := false if {
	regex.match(_variable, value)
} else if {
	regex.match(`[\d!@#$%^*]`, value)
} else if {
	regex.match(`\w=$`, label)
	not rest in {",", ")"}
} else if {
	# A word that ends its line, as in YAML.
	regex.match(`:[ *]+$`, label)
	rest == ""
	regex.match(`^[a-z]{6,}$`, value)
	not regex.match(`(?:ed|ing|able)$|^(?:in)?(?:valid|correct)$|^(?:number|boolean|unknown|object|mismatch)$`, value)
}

# A password can be any text, and a key any word. A bare "token" is as often a piece of a sentence.
_fits(label, value) if {
	regex.match(_password_label, label)
	count(value) >= 3
} else := _is_opaque(value) if {
	regex.match(`^(?i:tokens|secrets)$`, label) # a list of words, or of names
} else if {
	regex.match(`(?i)secret|key|(?:access|refresh|auth|api|session|bearer)[_-]?token`, label)
	regex.match(`^\S{6,}$`, value)
} else if {
	regex.match(`(?i)token|pass|_pw`, label)
	regex.match(`^\w[\w.!@~+/=-]{5,}$`, value)
	regex.match(_mixed, value)
} else if {
	regex.match(`^(?i:basic|bearer|token) [\w.~+/-]{8,}=*$|^[\w.-]+=\S{12,}`, value)
} else if {
	_is_opaque(value)
}

default _is_opaque(_) := false

_is_opaque(value) if {
	regex.match(`^\S{12,}$`, value)
	regex.match(concat("|", [_mixed, `^[A-Za-z+/=]{24,}$`]), value)
}

_mixed := `\d.*[A-Za-z]|[A-Za-z].*\d`

_expression := concat("|", [
	`^[!*&$+-]*[A-Za-z_][\w.?:>-]*(?:[(\[<]|\{$)|^\$\w+(?:->|::)`, # a call, an index or a generic type
	`^[!*&@]?[A-Za-z_]\w*(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)+[!}\]:]*$`, # a member
	`^[*&@!][A-Za-z_]+$|^[(\[{/]|^(?:u?int|bytes?|[ui])\d+$|^\d\d?-\d\d?$`,
	`^0x[\da-fA-F]{1,16}$|^\.[*+]`, # a constant or a regular expression
])

_variable := concat("|", [
	`^_*(?:[a-z]+_)+[a-z]+\d?$|^(?:[A-Z]+_)+[A-Z]+\d?$`, # in snake case
	`^(?:[a-z][A-Za-z]*)?(?:[Pp]assword|[Pp]wd|[Tt]oken|[Kk]ey)$|^(?:password|token|key)[12]$`, # named for what it holds
])

_placeholder := concat("|", [
	`^\$(?:[{(]|[a-z_]+$|[A-Z_][A-Z\d_]*$|\d$|env:|\w*(?:Password|Token|Key)$)|\$\{`, # a shell's variable
	`\{\{|#\{|^\{\w*\}|^%[\w(]|^<.*>|^\[.*\]$|^__\w+__$`, # a template
	`^[\W_xX]*$|\.\.\.$|…|\*\*\*|REDACTED|[xX]{12}$`, # already hidden
	`^(?i:(?:your|enter|insert|replace|example|dummy|fake|placeholder|sample)(?:[ _-]\D*)?|change[_-]?me)$`,
	`(?i:[ _-]your[_-]|[_-](?:here|change[_-]?me)$)`,
	`^(?i:null|none|nil|undefined|true|false|str|string|required|optional|hidden|n/a|todo)$`,
	`^(?:include|omit|same-origin|latest)$`, # an option of fetch, or a package's version
	`^(?i:pass|pwd|(?:new|old|current|confirm|my|user|db)?[ _-]?password:?)$`, # a caption, or a field's name
	`^(?i:\D* password\b\D*|password [a-z]+ .*|password \D*)$`,
	`^(?i:[a-z_-]*(?:api|access|client|secret|auth|refresh|session|private)[_-]?(?:key|token|secret))$`,
	`^(?:[A-Z]+_)+(?:KEY|TOKEN|SECRET|PASSWORD)$|^(?:~|\.{1,2})?/[a-z._-]+(?:/[\w.-]+)*/?$`, # where it is kept
	`^(?:/home/|/Users/|[A-Z]:\\)`,
	`^(?:arn:|https?://|os\.environ|process\.env|0x[\da-fA-F]{40}$)|^[~^]?\d+\.\d+\.\d+`, # an address or a version
	`^\s|\s$`, # the code between two strings
])
