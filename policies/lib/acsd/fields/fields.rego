# METADATA
# description: |
#   Reads the policy input by name. What is missing is null and never undefined,
#   so that a rule which passes it to a function cannot vanish.
package acsd.fields

# METADATA
# description: The member of the policy target with that dotted name, such as "refund.amount", or null.
# scope: document
default target(_) := null

target(name) := _member(input.policy_target.value, name)

# METADATA
# description: The member of the snapshot with that dotted name, such as "caller.tenant", or null.
# scope: document
default snapshot(_) := null

snapshot(name) := _member(input.snapshot, name)

# METADATA
# description: True if both are the same identifier, which is a number or a string that is not empty.
# scope: document
default same_id(_, _) := false

same_id(a, b) if {
	type_name(a) in {"string", "number"}
	a != ""
	a == b
}

_member(root, name) := object.get(root, split(name, "."), null) if {
	is_object(root)
	is_string(name)
}
