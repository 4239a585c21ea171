agent_control_specification_version: 0.3.1-beta
policies:
  notes: {type: rego, bundle: ../policy, query: data.notes.verdict}
intervention_points:
  pre_tool_call: {policy_target: $.tool_call.args, policy: {id: notes}}
