# METADATA
# description: Builds verdicts, and combines many findings into one.
package acsd.verdicts

# METADATA
# description: The verdict of a check that passed.
allow := {"decision": "allow"}

# METADATA
# description: A deny. The reason is a short code for logs, and the message is for the agent.
deny(reason, message) := {"decision": "deny", "reason": reason, "message": message}

# METADATA
# description: An escalation to a person.
escalate(reason, message) := {"decision": "escalate", "reason": reason, "message": message}

# METADATA
# description: A warning.
warn(reason, message) := {"decision": "warn", "reason": reason, "message": message}

# METADATA
# description: A transform that makes value the policy target, or an allow if it already is.
replace_target(value, reason) := allow if {
	value == input.policy_target.value
} else := {"decision": "transform", "reason": reason, "transform": {"path": "$policy_target", "value": value}}

# METADATA
# description: |
#   The strictest of an array of checks. One undefined element makes an array undefined,
#   where a set would just lose it, so a set is refused. So is an empty array.
require(checks) := combine(checks) if {
	is_array(checks)
	checks != []
} else := deny("checks_invalid", "require takes an array of at least one check.")

# METADATA
# description: |
#   The strictest of an array or set of findings: deny, escalate, transform, warn, allow.
#   The first of equals wins. With no findings it is an allow.
combine(findings) := deny("finding_invalid", "A finding is not a verdict.") if {
	not _well_formed(findings)
} else := denials[0] if {
	denials := [finding | some finding in findings; finding.decision == "deny"]
} else := deny("transforms_conflict", "Two findings rewrite the target, and one would be lost.") if {
	transforms := [finding.transform | some finding in findings; finding.decision == "transform"]
	some other in transforms
	other != transforms[0]
} else := _labelled(ranked[0], findings) if {
	ranked := [finding |
		some decision in ["escalate", "transform", "warn", "allow"]
		some finding in findings
		finding.decision == decision
	]
} else := allow

_well_formed(findings) if {
	type_name(findings) in {"array", "set"}
	every finding in findings {
		finding.decision in {"deny", "escalate", "transform", "warn", "allow"}
		type_name(object.get(finding, "result_labels", null)) in {"array", "null"}
	}
}

# Labels outlive the finding that gave them, or a warning would declassify the data.
_labelled(winner, findings) := object.union(winner, {"result_labels": sort(labels)}) if {
	labels := {label | some finding in findings; some label in finding.result_labels}
	count(labels) > 0
} else := winner
