agent_control_specification_version: 0.3.1-beta

policies:
  catalog:
    type: rego
    bundle: ./policy
    query: data.catalog.verdict

intervention_points:
  pre_tool_call:
    policy_target: $.tool_call.args
    tool_name_from: $.tool_call.name
    policy: {id: catalog}
  post_tool_call:
    policy_target: $.tool_result
    tool_name_from: $.tool_call.name
    policy: {id: catalog}

# A tool that is not listed is denied, and so are arguments that do not fit its args_schema.
# Set each tool's decision to allow, escalate or deny. The schemas are the server's own: tighten them.
#
# acsd mcp asks about resources and prompts as tools named resources/read and prompts/get.
# List those too if the agent needs them.
tools:
