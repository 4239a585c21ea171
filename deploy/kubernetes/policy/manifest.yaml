# A small policy to replace with your own. A ConfigMap has no directories, so the bundle is this one.
agent_control_specification_version: 0.3.1-beta
policies:
  agent: {type: rego, bundle: .}
intervention_points:
  pre_tool_call:
    policy_target: $.tool_call.args
    tool_name_from: $.tool_call.name
    policy: {id: agent, query: data.agent.tool_call}
  output:
    policy_target: $.output
    policy: {id: agent, query: data.agent.output}
tools:
  fetch_url: {}
