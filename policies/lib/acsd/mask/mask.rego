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
apply(value, rules) := _patched(value, _edits(value, rules)) if {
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

# Paths cost memory, so the first walks take none, and most values need no more.
_edits(root, rules) := array.concat(_replacements(root, suspects, names, rules), _renames(root, new_keys)) if {
	suspects := {node | walk(root, [_, node]); _is_suspect(node, rules)}
	keys := {key | walk(root, [_, node]); is_object(node); some key, _ in node; is_string(key)}
	names := {key | some key in keys; regex.match(_credential_name, key)} | ({"value"} & keys)
	new_keys := _new_keys([key | some key in keys; _is_suspect(key, rules)], rules)
}

_is_suspect(node, rules) if {
	is_string(node)
	regex.match(_suspect, node)
} else if {
	rules.patterns[0]
	is_string(node)
	regex.match(_custom_pattern(rules), node)
} else if {
	is_number(node)
	node >= 100000000000000
}

_replacements(root, suspects, names, rules) := [{"op": "replace", "path": path, "value": after} |
	count(suspects) + count(names) > 0
	walk(root, [path, before])
	_is_flagged(path, before, suspects, names)
	after := _scalar(before, _name(root, path), suspects, rules)
	after != before
]

_is_flagged(path, node, suspects, names) if {
	node in suspects
} else if {
	count(names) > 0
	_key(path) in names
}

# A member's key, or for an element the key of its array.
_key(path) := key if {
	key := path[count(path) - 1]
	is_string(key)
} else := key if {
	key := path[count(path) - 2]
	is_string(key)
} else := ""

# What a member is called. A "value" takes the name beside it, or else its parent's key.
_name(root, path) := _key(path) if {
	array.slice(path, count(path) - 1, count(path)) != ["value"]
} else := beside[0] if {
	beside := [name |
		some key in ["name", "key"]
		name := object.get({"root": root}, array.concat(["root"], _sibling(path, key)), null)
		is_string(name)
	]
} else := _key(array.slice(path, 0, count(path) - 1))

_scalar(value, name, suspects, rules) := _credential_mark if {
	rules.credentials
	_names_credential(name, value)
} else := _text(value, rules) if {
	is_string(value)
	value in suspects
	not _is_identifier(name, value)
} else := _card_mark if {
	is_number(value)
	rules.cards
	digits := json.marshal(value)
	count(digits) >= 15
	_is_card(digits)
	not _is_identifier(name, digits)
} else := _custom(value, rules) if is_string(value)

# A masked key is numbered, or two of them would merge and lose a member.
_new_keys(keys, rules) := {key: sprintf("%s#%d", [after, i + 1]) | some i, [key, after] in changed} if {
	changed := [[key, after] | some key in keys; after := _text(key, rules); after != key]
}

# Keys are renamed last and deepest first, so that every path is still good when it is used.
_renames(root, new_keys) := array.reverse([{"op": "move", "from": path, "path": renamed} |
	new_keys != {}
	walk(root, [path, _])
	renamed := _sibling(path, new_keys[path[count(path) - 1]])
])

_sibling(path, key) := array.concat(array.slice(path, 0, count(path) - 1), [key])
