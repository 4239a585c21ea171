package refund_test

import data.refund

test_a_tool_without_a_rule_is_denied if {
	refund.verdict == {"decision": "deny", "reason": "not_permitted"} with input.tool.name as "delete_order"
}
