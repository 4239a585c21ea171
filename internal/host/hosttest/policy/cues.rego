# METADATA
# description: >-
#   Obeys cues in the target. "pre:deny" denies before a tool runs, "post:deny"
#   after, and so on for each checkpoint and decision.
package cues

text := json.marshal(input.policy_target.value)

stage := {
	"agent_startup": "startup",
	"input": "input",
	"pre_tool_call": "pre",
	"post_tool_call": "post",
}[input.intervention_point]

cued(cue) if contains(text, concat(":", [stage, cue]))

change(path, to) := {"decision": "transform", "reason": "cued", "transform": {"path": path, "value": to}}

mask(v) := json.unmarshal(replace(json.marshal(v), "hunter2", "[masked]"))

# METADATA
# entrypoint: true
default verdict := {"decision": "allow"}

verdict := {"decision": decision, "reason": "cued", "message": "as asked"} if {
	some decision in ["deny", "warn", "escalate"]
	cued(decision)
} else := change("$policy_target", mask(input.policy_target.value)) if {
	cued("transform")
} else := change("$policy_target.content", mask(input.policy_target.value.content)) if {
	cued("text-only")
} else := change("$policy_target.structuredContent", mask(input.policy_target.value.structuredContent)) if {
	cued("structured-only")
} else := change("$policy_target", object.remove(input.policy_target.value, ["extra"])) if {
	cued("remove")
} else := change("$policy_target", "replaced") if {
	cued("string")
} else := {"decision": "warn", "message": json.marshal(input.snapshot)} if {
	cued("echo")
}
