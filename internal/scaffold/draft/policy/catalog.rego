# METADATA
# description: Gives each tool the decision that the manifest's catalog has for it.
package catalog

# METADATA
# entrypoint: true
default verdict := {
	"decision": "deny",
	"reason": "tool_not_allowed",
	"message": "The policy does not allow this tool.",
}

verdict := {"decision": "allow"} if {
	input.tool.decision == "allow"
} else := {"decision": "escalate", "reason": "approval_required"} if {
	input.tool.decision == "escalate"
	input.intervention_point == "pre_tool_call"
} else := {"decision": "allow"} if {
	# A call that was approved has run by now, and its result needs no second approval.
	input.tool.decision == "escalate"
	input.intervention_point == "post_tool_call"
}
