agent_control_specification_version: 0.3.1-beta
policies:
  notes: {type: rego, bundle: ../policy, query: data.notes.verdict}
intervention_points:
  pre_tool_call: {policy_target: $.tool_call, policy: {id: notes}}
  post_tool_call: {policy_target: $.tool_result, policy: {id: notes}}
