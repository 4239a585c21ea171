package acsd.verdicts_test

import data.acsd.verdicts

_deny := verdicts.deny("d", "D")

_escalate := verdicts.escalate("e", "E")

_warn := verdicts.warn("w", "W")

_transform := {"decision": "transform", "reason": "t", "transform": {"path": "$policy_target", "value": 1}}

test_the_strictest_wins if {
	verdicts.combine([verdicts.allow, _warn, _transform, _escalate, _deny]) == _deny
	verdicts.combine({verdicts.allow, _warn, _transform, _escalate}) == _escalate
	verdicts.combine([verdicts.allow, _warn, _transform]) == _transform
	verdicts.combine([verdicts.allow, _warn]) == _warn
	verdicts.combine(set()) == {"decision": "allow"}
}

test_the_first_of_equals_wins if verdicts.require([verdicts.deny("z", ""), _deny]).reason == "z"

test_what_is_not_a_verdict_denies if {
	every findings in [
		null, "deny", _warn, [true], [{}], [{"decision": "Deny"}],
		[{"decision": "allow", "result_labels": "a"}],
	] {
		verdicts.combine(findings).reason == "finding_invalid"
	}
}

test_no_transform_is_lost if {
	other := object.union(_transform, {"transform": {"value": 2}})
	verdicts.combine([_transform, other]).reason == "transforms_conflict"
	verdicts.combine([_transform, _transform]) == _transform
}

test_labels_are_kept_unless_it_denies if {
	labelled := [{"decision": "allow", "result_labels": [label]} | some label in ["pii", "internal"]]
	verdicts.combine(array.concat(labelled, [_warn])) == object.union(_warn, {"result_labels": ["internal", "pii"]})
	verdicts.combine(array.concat(labelled, [_deny])) == _deny
}

test_require_takes_only_an_array_of_checks if {
	verdicts.require([verdicts.allow]) == verdicts.allow
	every checks in [[], {verdicts.allow}, null] {
		verdicts.require(checks).reason == "checks_invalid"
	}
}

test_replace_target if {
	verdicts.replace_target(1, "t") == _transform with input.policy_target.value as 2
	verdicts.replace_target(1, "t") == verdicts.allow with input.policy_target.value as 1
}
