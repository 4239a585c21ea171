package acsd.transcript_test

import data.acsd.transcript

test_instructions_and_the_last_messages_stay if {
	_roles(["system", "user", "assistant", "developer", "user"], 1) == ["system", "developer", "user"]
	_roles(["system", "user", "assistant"], 2) == ["system", "user", "assistant"]
}

test_a_result_is_not_parted_from_its_call if {
	_roles(["user", "assistant", "tool", "assistant", "user"], 3) == ["assistant", "user"]
	_roles(["user", "assistant", "tool", "tool"], 1) == ["assistant", "tool", "tool"]
}

test_a_result_in_a_user_message if {
	transcript.is_tool_result({"role": "user", "content": [{"type": "tool_result"}]})
	transcript.is_tool_result({"role": "user", "content": "tool_result"}) == false
}

test_keep_last if {
	request := {"model": "m", "messages": [{"role": "user", "content": "a"}, {"role": "user", "content": "b"}]}
	transcript.keep_last(2) == {"decision": "allow"} with input.policy_target.value as request
	trimmed := transcript.keep_last(1).transform.value with input.policy_target.value as request
	trimmed == {"model": "m", "messages": [{"role": "user", "content": "b"}]}
}

test_bad_input_denies if {
	every request in [null, "a", {}, {"messages": "a"}, {"messages": [{}]}, {"messages": [{"role": 1}]}] {
		transcript.keep_last(1).reason == "transcript_invalid" with input.policy_target.value as request
	}
	every n in [0, "1", null] {
		transcript.keep_last(n).reason == "transcript_invalid" with input.policy_target.value as {"messages": []}
	}
}

_roles(roles, n) := [message.role | some message in transcript.trimmed(request, n).messages] if {
	request := {"messages": [{"role": role} | some role in roles]}
}
