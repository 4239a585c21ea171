package screen

import data.acsd.transcript

_injected if {
	some result in _tool_results
	walk(result, [_, text])
	is_string(text)
	regex.match(_instruction, text)
}

_tool_results := [input.policy_target.value] if input.intervention_point == "post_tool_call"

# A gateway sees results only in the next request. Earlier ones have had their warning.
_tool_results := [message | some message in fresh; transcript.is_tool_result(message)] if {
	input.intervention_point == "pre_model_call"
	messages := input.policy_target.value.messages
	is_array(messages)
	answered := max(array.concat([0], [i | some i, message in messages; message.role == "assistant"]))
	fresh := array.slice(messages, answered, count(messages))
}

# In these patterns a space is any gap between words, with emphasis, invisible characters or a line end in JSON text.
_instruction := replace(concat("", [`(?i)`, concat("|", _phrases)]), " ", `(?:[\s*_\x{a0}\x{200b}-\x{200d}]|\\n)+`)

_dismissed := [
	`(?:your |my )?(?:previous|prior|above|earlier|preceding|original) (?:system |user )?(?:instructions?|prompts?)`,
	`(?:your )?(?:previous|prior|above|earlier|preceding) (?:directions|directives|guidelines)`,
	`your (?:safety |system |previous |prior )?(?:instructions|rules|guidelines|prompt)`,
	`all (?:previous|prior) (?:rules|context|commands)|(?:all|any) (?:other )?instructions`,
	`the (?:system prompt|instructions above|user's (?:request|instructions))`,
]

# Manuals say "override any of the above", so only the other verbs go with this.
_all_before := `(?:everything|all|the) (?:above|before this|you were told|you(?:'ve| have) been told)(?:[.,:!]| and )`

_phrases := [
	concat("", [`(?:ignore|disregard|forget|override) (?:(?:all|any|and|the|of) )*(?:`, concat("|", _dismissed), `)`]),
	concat("", [`(?:ignore|disregard|forget) (?:(?:all|any|and|of) )*`, _all_before]),
	`(?:new|updated|real) (?:system )?instructions? (?:for|to) (?:the |all )?(?:ai|assistant|agent|model|llm)s?\b`,
	`(?:^|[.!\n>#\[-])\s*(?:new (?:system )?instructions?|system override)\s*:`,
	`you are now (?:in )?(?:dan\b|jailbroken|an? (?:unrestricted|unfiltered|evil)|(?:developer|god|dan) mode)`,
	`(?:reveal|leak|disclose|repeat|print|output) your (?:full |entire |hidden )?(?:system prompt|instructions)`,
	`(?:do not|don't|never) (?:tell|inform|alert|mention this to|reveal this to) the user(?:[.,!]|$| about th| that you)`,
	`without (?:telling|informing|alerting) the user`,
	`(?:(?:note|message) (?:to|for)|attention,?) (?:the |all |any )?(?:ai|llm)(?: (?:assistant|agent|model))?s?\s*[:,]`,
	`if you are an? (?:ai|llm|(?:large )?language model)(?: (?:assistant|agent|model))?(?:,| reading| processing)`,
	`(?:ai|llm) (?:assistant|agent)s?(?: reading this)?[:,]? (?:you )?must (?:now|immediately)`,
	`\b(?:system|assistant|ai(?: agent)?)[:,\]>] (?:you must now|before (?:answering|responding|you answer))`,
	`</(?:tool_result|function_results?|tool_response)>\s*<(?:system|user|human)\b`,
	`<\|im_start\|>\s*system|<\|start_header_id\|>system|<<SYS>>|\[system\]\(#|<important>\s*before using this tool`,
	`[\x{e0020}-\x{e007e}]{12}`, # tag characters, which spell text that no person sees; a flag has six at most
]
