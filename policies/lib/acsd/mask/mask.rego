# METADATA
# description: Masks credentials, card numbers and patterns of your own, at any depth of a value.
package acsd.mask

import data.acsd.verdicts

# METADATA
# description: The rules that mask credentials and card numbers. Rules may also have "patterns", an array of regexes.
secrets := {"credentials": true, "cards": true}

# METADATA
# description: A transform that masks the policy target, or an allow if there is nothing to mask.
target(rules) := verdicts.replace_target(value, "secrets_masked") if {
	value := apply(input.policy_target.value, rules)
} else := verdicts.deny("mask_invalid", "There is no target, or the rules for masking are malformed.")

# METADATA
# description: The value with everything that the rules match masked. Undefined for malformed rules.
apply(value, rules) := _patched([value], _edits([value], rules))[0] if {
	is_object(rules)
	count(rules) > 0
	every name, setting in rules {
		_valid(name, setting)
	}
}

_valid(name, setting) if {
	name in {"credentials", "cards"}
	is_boolean(setting)
}

_valid("patterns", setting) if {
	is_array(setting)
	every pattern in setting {
		is_string(pattern)
		regex.is_valid(pattern)
		not regex.match(pattern, "")
	}
}

_patched(root, []) := root

# One patch for all the edits, since a patch for each would copy the value each time.
_patched(root, edits) := json.patch(root, edits) if edits != []

# Keys are renamed last and deepest first, so that every path is still good when it is used.
_edits(root, rules) := array.concat(replacements, array.reverse(renames)) if {
	containers := [[path, node] | walk(root, [path, node]); type_name(node) in {"object", "array"}]
	replacements := [{"op": "replace", "path": array.concat(path, [key]), "value": after} |
		some [path, parent] in containers
		some key, before in parent
		after := _scalar(before, _name(path, parent, key), rules)
		after != before
	]
	new_keys := _new_keys({key | some [_, parent] in containers; some key, _ in parent; is_string(key)}, rules)
	renames := [{"op": "move", "from": array.concat(path, [key]), "path": array.concat(path, [new_keys[key]])} |
		new_keys != {}
		some [path, parent] in containers
		some key, _ in parent
	]
}

# A masked key is numbered, or two of them would merge and lose a member.
_new_keys(keys, rules) := {key: sprintf("%s#%d", [after, i + 1]) | some i, [key, after] in changed} if {
	changed := [[key, after] | some key in keys; after := _text(key, rules); after != key]
}

# What a member is called: its key, its array's key, or the name in {"name": …, "value": …}.
_name(path, parent, key) := parent.name if {
	key == "value"
	is_string(parent.name)
} else := key if {
	is_string(key)
} else := outer if {
	outer := path[count(path) - 1]
	is_string(outer)
} else := ""

_scalar(value, name, rules) := _credential_mark if {
	rules.credentials
	_names_credential(name, value)
} else := _text(value, rules) if {
	is_string(value)
	not _is_identifier(name, value)
} else := _card_mark if {
	is_number(value)
	rules.cards
	value >= 1e14
	digits := json.marshal(value)
	_is_card(digits)
	not _is_identifier(name, digits)
} else := _custom(value, rules) if is_string(value)

# Most text holds nothing, which one pass can show.
_text(text, rules) := _custom(_cards(_credentials(text, rules), rules), rules) if {
	regex.match(_suspect, text)
} else := _custom(text, rules)

_suspect := concat("|", [_token, _any_embedded, _any_assigned, _card_like])

# What a secret may follow: a word boundary, or an escape that hides one, as in JSON text, a URL or a coloured log.
_lead := `(?:_|\\[nrt]|%[23][0AD]|\x1b\[[\d;]*m|\b)`

_lead_of(match) := concat("", regex.find_n(concat("", ["^", _lead]), match, 1))

_custom(text, rules) := regex.replace(text, pattern, "[REDACTED]") if {
	rules.patterns[0]
	pattern := concat("", ["(?:", concat(")|(?:", rules.patterns), ")"])
} else := text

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
