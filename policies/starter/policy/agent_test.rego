# These test one rule at a time. cases_test.yaml tests whole requests.
package agent_test

import data.agent

test_a_tool_without_a_rule_is_denied if {
	agent.tool_call.reason == "not_permitted" with input.tool.name as "new_tool"
}

test_search_is_allowed if {
	agent.tool_call == {"decision": "allow"} with input.tool.name as "search_docs"
}
