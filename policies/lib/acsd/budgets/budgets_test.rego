package acsd.budgets_test

import data.acsd.budgets

_limits := {"tool_call_count": 50, "cost_usd": 2}

test_below_the_limits if _within(_limits, {"tool_call_count": 49, "cost_usd": 1.99}) == {"decision": "allow"}

test_at_a_limit if {
	_within(_limits, {"tool_call_count": 50, "cost_usd": 0}) == {
		"decision": "deny",
		"reason": "budget_exceeded",
		"message": "The budget for tool_call_count is spent.",
	}
}

test_a_counter_that_proves_nothing if {
	budgets.within(_limits).reason == "budget_unknown"
	_within(_limits, {"cost_usd": 0}).reason == "budget_unknown"
	every counter in [null, "1", [1], false, -1] {
		_within(_limits, {"tool_call_count": counter, "cost_usd": 0}).reason == "budget_unknown"
	}
}

test_malformed_limits if {
	every limits in [null, {}, [1], {"cost_usd": "2"}] {
		_within(limits, {"cost_usd": 0}).reason == "budget_unknown"
	}
}

_within(limits, counters) := verdict if {
	verdict := budgets.within(limits) with input.snapshot.envelope.budgets as counters
}
