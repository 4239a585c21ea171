core: &core
  spec: agent-hooks/0.1
  timestamp: 2026-01-02T03:04:05Z
  sequence: 1
  agent: {id: bot, framework: test}
  session: {id: s}

contexts:
  agent_startup: {<<: *core, interception_point: agent_startup, agent_init: &init {tools_registered: []}, target: *init}
  input: {<<: *core, interception_point: input, input: &input {content: hi, role: user}, target: *input}
  pre_model_call: {<<: *core, interception_point: pre_model_call, model: {id: m}, messages: &messages [{role: user, content: hi}], target: *messages}
  post_model_call:
    {<<: *core, interception_point: post_model_call, model: {id: m}, response: &response {content: hi, tool_calls: [], finish_reason: stop}, target: *response}
  pre_tool_call: {<<: *core, interception_point: pre_tool_call, tool_call: &call {id: c, name: send, args: &args {cc: {a b: 1, c: 2}}}, target: *args}
  post_tool_call: {<<: *core, interception_point: post_tool_call, tool_call: *call, tool_result: {value: sent, is_error: false}, target: sent}
  output: {<<: *core, interception_point: output, output: &output {content: bye}, target: *output}
  agent_shutdown: {<<: *core, interception_point: agent_shutdown, summary: &summary {reason: completed}, target: *summary}

# A test policy returns output. A string as want is the reserved reason of a deny.
cases:
  - {at: input, output: &allow {decision: allow}, want: *allow}
  - {at: input, output: &full {decision: deny, reason: r, message: m, evidence: {artefact: a}, result_labels: [l], warnings: [{reason: w}]}, want: *full}
  - {at: input, output: &warn {decision: warn, reason: r}, want: &warned {decision: allow, reason: r, warnings: [{reason: r}]}}
  - {at: input, output: *warn, version: 0.3.1-beta, want: *warned}
  - {at: input, output: {decision: allow, warnings: [{reason: r}]}, want: *warned}
  - {at: input, output: {decision: escalate}, want: {decision: deny, approval: {}}}
  - {at: input, output: &liftable {decision: deny, approval: {team: ops}}, want: *liftable}
  - {at: input, output: *liftable, version: 0.3.1-beta, want: {decision: deny}}
  - {at: input, output: {decision: allow, reason: "host_error:x"}, version: 0.3.1-beta, want: policy_output_invalid}

  - {at: input, output: *allow, with: {interception_point: null}, want: request_invalid}
  - {at: input, output: *allow, with: {interception_point: later}, want: intervention_point_unknown}
  - {at: pre_tool_call, output: *allow, with: {target: {other: 1}}, want: request_invalid}
  - {at: input, output: *allow, target: $.envelope.agent.id, want: *allow}
  - {at: input, output: *allow, annotations: '"risk": {"from": "$target"}', want: annotation_failed}
  - {at: input, output: *allow, annotations: '"risk": {"from": "$target"}', with: {extensions: {acsd: {annotations: {risk: 0}}}}, want: *allow}

  # The policy target is the context's target, or inside it, or around it.
  - {at: input, output: &content {decision: transform, transform: {path: $target.content, value: x}}, want: *content}
  - {at: input, output: &whole {decision: transform, transform: {path: $target, value: x}}, target: $.input.content, want: *content}
  - {at: post_model_call, output: *content, target: $.model_response, want: *content}
  - {at: output, output: {decision: transform, transform: {path: $policy_target.output.content, value: x}}, version: 0.3.1-beta, target: $, want: *content}
  - {at: post_tool_call, output: {decision: transform, transform: {path: $target, value: {value: x, is_error: false}}}, target: $.tool_result, want: *whole}
  - at: pre_model_call
    target: $.model_request
    output: {decision: transform, transform: {path: "$target.messages[0].content", value: null}}
    want: {decision: transform, transform: {path: "$target[0].content", value: null}}
  - at: pre_tool_call
    target: $.tool_call.args
    output: {decision: transform, transform: {path: '$target.cc["a b"]', value: 0}}
    want: {decision: transform, transform: {path: $target.cc, value: {a b: 0, c: 2}}}

  - {at: post_tool_call, output: *whole, target: $.tool_result, want: transform_target_forbidden}
  - {at: pre_tool_call, output: *whole, target: $.tool_call.name, want: transform_target_forbidden}
  - {at: pre_model_call, output: *whole, target: $.model_request.model, want: transform_target_forbidden}
  - {at: agent_startup, output: *whole, want: transform_target_forbidden}
  - {at: agent_shutdown, output: *whole, want: transform_target_forbidden}
