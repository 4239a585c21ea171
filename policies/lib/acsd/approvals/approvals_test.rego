package acsd.approvals_test

import data.acsd.approvals

_action := {
	"tenant": "green", "actor": "u-17", "operation": "refund", "subject": "G-1",
	"expires_at": "2028-02-29T12:00:00Z", "revoked": false,
}

_exact := object.union(_action, {"amount": 4200, "currency": "USD"})

_ceiling := object.union(_action, {"max_amount": 4200, "currency": "USD"})

test_an_exact_amount if {
	_payment(_exact, 4200) == "allow"
	_payment(_exact, 4199) == "deny"
}

test_a_ceiling if {
	every amount in [1, 4200] {
		_payment(_ceiling, amount) == "allow"
	}
	every amount in [4201, 0, -1, 0.5, "1", null, [1]] {
		_payment(_ceiling, amount) == "deny"
	}
}

test_every_member_is_needed if {
	every approval in [_exact, _ceiling] {
		every name, value in approval {
			_payment(object.remove(approval, {name}), 4200) == "deny"
			every wrong in [null, "other", [value], true] {
				_payment(object.union(approval, {name: wrong}), 4200) == "deny"
			}
		}
	}
}

test_two_limits_are_refused if _payment(object.union(_exact, {"max_amount": 9000}), 4200) == "deny"

test_expiry if {
	_payment(object.union(_exact, {"expires_at": "2028-02-29T05:00:00.5-05:00"}), 4200) == "allow"
	every instant in [
		"2028-02-29T10:00:00Z", "2028-02-29T11:00:00+02:00", "2029-02-29T00:00:00Z",
		"2029-04-31T00:00:00Z", "9999-01-01T00:00:00Z", "2029-01-01", 1e19,
	] {
		_payment(object.union(_exact, {"expires_at": instant}), 4200) == "deny"
	}
}

test_the_time_is_the_snapshots if {
	timeless := json.remove(_request(_action, 1), ["snapshot/envelope"])
	approvals.action("id").decision == "deny" with input as timeless
	approvals.action("id").decision == "allow" with input as timeless
		with input.snapshot.timestamp as "2028-01-01T00:00:00Z"
}

test_the_two_kinds_do_not_stand_in_for_each_other if {
	approvals.action("id").decision == "allow" with input as _request(_action, 1)
	approvals.action("id").decision == "deny" with input as _request(_exact, 1)
	_payment(_action, 1) == "deny"
}

test_no_input if approvals.payment("id", "amount", "currency").reason == "approval_missing"

_payment(approval, amount) := decision if {
	decision := approvals.payment("id", "amount", "currency").decision with input as _request(approval, amount)
}

_request(approval, amount) := {
	"policy_target": {"value": {"id": "G-1", "amount": amount, "currency": "USD"}},
	"snapshot": {
		"envelope": {"timestamp": "2028-02-29T10:00:00Z"},
		"caller": {"tenant": "green", "user": "u-17"},
		"tool_call": {"name": "refund"},
		"approvals": [null, approval],
	},
}
