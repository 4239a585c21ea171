package catalog_test

import data.catalog

decision(checkpoint, tool) := verdict.decision if {
	verdict := catalog.verdict with input as {"intervention_point": checkpoint, "tool": tool}
}

test_allowed_tool_runs if decision("pre_tool_call", {"decision": "allow"}) == "allow"

test_denied_tool_does_not if decision("pre_tool_call", {"decision": "deny"}) == "deny"

test_misspelled_decision_denies if decision("pre_tool_call", {"decision": "alow"}) == "deny"

test_escalated_tool_is_approved_once if {
	decision("pre_tool_call", {"decision": "escalate"}) == "escalate"
	decision("post_tool_call", {"decision": "escalate"}) == "allow"
}
