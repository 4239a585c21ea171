package acsd.mask

_text(text, rules) := _custom(_cards(_credentials(text, rules), rules), rules)

# Most text holds nothing, which one pass can show.
_suspect := concat("|", [_token, _any_embedded, _any_assigned, _card_like])

# What a secret may follow: a word boundary, or an escape that hides one, as in JSON text, a URL or a coloured log.
_lead := `(?:_|\\[nrt]|%[23][0AD]|\x1b\[[\d;]*m|\b)`

_lead_of(match) := concat("", regex.find_n(concat("", ["^", _lead]), match, 1))

_custom(text, rules) := regex.replace(text, _custom_pattern(rules), "[REDACTED]") if {
	rules.patterns[0]
} else := text

_custom_pattern(rules) := concat("", ["(?:", concat(")|(?:", rules.patterns), ")"])

# The text with the pattern's matches exchanged by position, so that equal text elsewhere stays as it is.
_splice(text, pattern, matches, changes) := concat("", [piece |
	some i, gap in regex.split(pattern, text)
	some piece in [gap, _changed(matches, i, changes)]
]) if {
	changes != {}
} else := text

_changed(matches, i, changes) := object.get(changes, matches[i], matches[i]) if {
	i < count(matches)
} else := ""
