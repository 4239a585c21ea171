# METADATA
# description: The policy that acsd serves when it is given none.
package screen

import data.acsd.verdict as verdicts

verdict := verdicts.combine(findings)

findings contains {"decision": "deny", "reason": "destructive_command"} if {
	input.intervention_point == "pre_tool_call"
	regex.match(`rm -rf /"`, json.marshal(input.policy_target.value))
}
