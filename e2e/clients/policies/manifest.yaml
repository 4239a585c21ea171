agent_control_specification_version: 0.3.1-beta
policies:
  notes: {type: rego, bundle: ./policy, query: data.notes.verdict}
tools:
  # The catalog is part of the policy input, so this 1.0 is in every action's identity.
  save_note: {risk: 1.0}
approval:
  default_resolver: desk
  resolvers:
    desk: {type: signed_grant, keys: [desk.pub]}
intervention_points:
  pre_model_call: {policy_target: $.model_request, policy: {id: notes}}
  post_model_call: {policy_target: $.model_response, policy: {id: notes}}
  pre_tool_call: {policy_target: $.tool_call.args, tool_name_from: $.tool_call.name, policy: {id: notes}}
  post_tool_call: {policy_target: $.tool_result, policy: {id: notes}}
