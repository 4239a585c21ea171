agent_control_specification_version: 0.3.1-beta
policies:
  refunds: {type: rego, bundle: policy, query: data.refunds.verdict}
intervention_points:
  pre_tool_call:
    policy_target: $.tool_call.args
    tool_name_from: $.tool_call.name
    policy: {id: refunds}
tools:
  refund: {}
