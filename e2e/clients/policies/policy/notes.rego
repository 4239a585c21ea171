# METADATA
# description: Gives each of the five verdicts for a word in a text, wherever the standard shapes put texts.
package notes

# METADATA
# entrypoint: true
default verdict := {"decision": "allow"}

verdict := {"decision": "deny", "reason": "wrong_tenant"} if {
	object.get(input.snapshot, ["envelope", "tenant", "id"], "") != "acme"
} else := {"decision": decision, "reason": "asked_for"} if {
	some decision in ["deny", "escalate", "warn"]
	mentions(concat("-", ["please", decision]))
} else := {"decision": "transform", "transform": {"path": "$policy_target", "value": masked}} if {
	mentions("SECRET")
	masked := json.unmarshal(replace(json.marshal(input.policy_target.value), "SECRET", "***"))
}

mentions(word) if {
	some text in texts
	contains(text, word)
}

texts contains input.snapshot.tool_call.args.text if input.intervention_point == "pre_tool_call"

texts contains json.marshal(input.snapshot.tool_result)

texts contains json.marshal(message.content) if some message in input.snapshot.model_request.messages

texts contains choice.message.content if {
	some choice in input.snapshot.model_response.choices
	is_string(choice.message.content)
}
