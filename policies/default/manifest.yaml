# The policy that acsd serves when it is given none; see docs/default-policy.md.
# It has no tool catalog, so that it fits any agent.
agent_control_specification_version: 0.3.1-beta
policies:
  screen:
    type: rego
    bundle: ./policy
    query: data.screen.verdict
intervention_points:
  agent_startup:
    policy_target: $.agent
    policy: {id: screen}
  input:
    policy_target: $.input
    policy: {id: screen}
  pre_model_call:
    policy_target: $.model_request
    policy: {id: screen}
  post_model_call:
    policy_target: $.model_response
    policy: {id: screen}
  pre_tool_call:
    policy_target: $.tool_call.args
    policy: {id: screen}
  post_tool_call:
    policy_target: $.tool_result
    policy: {id: screen}
  output:
    policy_target: $.output
    policy: {id: screen}
  agent_shutdown:
    policy_target: $.summary
    policy: {id: screen}
