# METADATA
# description: Reaches each verdict on a word in the target.
package files

text := json.marshal(input.policy_target.value)

# METADATA
# entrypoint: true
default verdict := {"decision": "allow"}

verdict := {"decision": "deny", "reason": "off_limits"} if {
	contains(text, "forbidden")
} else := {"decision": "escalate", "reason": "needs_review"} if {
	contains(text, "reviewed")
} else := {"decision": "warn", "reason": "unusual"} if {
	contains(text, "unusual")
} else := {"decision": "transform", "reason": "secret", "transform": {"path": "$policy_target", "value": masked}} if {
	contains(text, "hunter2")
	masked := json.unmarshal(replace(text, "hunter2", "[masked]"))
}
