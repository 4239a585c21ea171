package acsd.tenancy_test

import data.acsd.tenancy

_caller := {"tenant": "green", "user": "u-17"}

_order := {"id": "G-1", "tenant": "green", "owner": "u-17"}

_allow := {"decision": "allow"}

_not_found := {"decision": "deny", "reason": "not_found", "message": "There is no such record."}

test_an_own_record if _checks({"caller": _caller, "order": _order}) == [_allow, _allow]

test_a_record_of_another_user if {
	_checks({"caller": _caller, "order": object.union(_order, {"owner": "u-3"})}) == [_allow, _not_found]
}

test_absent_foreign_and_malformed_answer_alike if {
	every snapshot in [
		{"caller": _caller},
		{"caller": _caller, "order": null},
		{"caller": _caller, "order": [_order]},
		{"caller": _caller, "order": object.union(_order, {"tenant": "blue"})},
		{"caller": _caller, "order": object.union(_order, {"id": "G-2"})},
		{"order": _order},
		{"caller": {"tenant": null, "user": null}, "order": {"id": "G-1", "tenant": null, "owner": null}},
		{"caller": {"tenant": "", "user": ""}, "order": {"id": "G-1", "tenant": "", "owner": ""}},
	] {
		_checks(snapshot) == [_not_found, _not_found]
	}
}

test_no_input if tenancy.owned("order", "order_id") == _not_found

_checks(snapshot) := verdicts if {
	verdicts := [tenancy.same_tenant("order", "order_id"), tenancy.owned("order", "order_id")] with input as {
		"snapshot": snapshot,
		"policy_target": {"value": {"order_id": "G-1"}},
	}
}
