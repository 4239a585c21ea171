agent_control_specification_version: 0.3.1-beta
policies:
  refunds: {type: custom, adapter: http, url: "https://example.com/decide", reasons: [too_large, needs_approval, capped, unusual]}
intervention_points:
  pre_tool_call:
    policy_target: $.tool_call.args
    tool_name_from: $.tool_call.name
    policy: {id: refunds}
tools:
  refund: {}
