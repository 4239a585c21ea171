# METADATA
# description: Shortens the messages of a model request, in the OpenAI and Anthropic chat formats.
package acsd.transcript

import data.acsd.verdicts

# METADATA
# description: A transform that trims the policy target's messages, or an allow if they are few enough.
keep_last(n) := verdicts.replace_target(request, "transcript_trimmed") if {
	request := trimmed(input.policy_target.value, n)
} else := verdicts.deny("transcript_invalid", "messages must be an array of objects that have a role.")

# METADATA
# description: |
#   The request with its system and developer messages and the last n others. The cut never
#   parts a tool result from its call, which a provider would refuse. Undefined for bad input.
trimmed(request, n) := object.union(request, {"messages": kept}) if {
	is_number(n)
	n >= 1
	is_array(request.messages)
	every message in request.messages {
		is_string(message.role)
	}
	cut := _cut(request.messages, floor(n))
	kept := [message | some i, message in request.messages; _kept(message, i, cut)]
}

# METADATA
# description: True if the message carries the result of a tool call.
# scope: document
default is_tool_result(_) := false

is_tool_result(message) if message.role in {"tool", "function"}

is_tool_result(message) if message.content[_].type == "tool_result"

_instructions := {"system", "developer"}

_kept(message, _, _) if message.role in _instructions

_kept(_, i, cut) if i >= cut

_cut(messages, n) := _start(starts, turns[count(turns) - n]) if {
	turns := [i | some i, message in messages; not message.role in _instructions]
	count(turns) > n
	starts := [i | some i in turns; not is_tool_result(messages[i])]
} else := 0

# If only results follow the earliest position, the call that they answer is kept as well.
_start(starts, earliest) := later[0] if {
	later := [i | some i in starts; i >= earliest]
} else := max(starts)
