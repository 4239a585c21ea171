# Which tools exist, and which rule decides at each checkpoint.
# After an edit, run in this directory:  acsd test --mutate .
agent_control_specification_version: 0.3.1-beta

policies:
  agent:
    type: rego
    bundle: ./policy

# A checkpoint that is not listed here denies.
intervention_points:
  pre_tool_call:
    policy_target: $.tool_call.args
    tool_name_from: $.tool_call.name
    policy: {id: agent, query: data.agent.tool_call}
  post_tool_call:
    policy_target: $.tool_result
    policy: {id: agent, query: data.agent.content}
  agent_startup:
    policy_target: $.agent
    policy: {id: agent, query: data.agent.content}
  input:
    policy_target: $.input
    policy: {id: agent, query: data.agent.content}
  pre_model_call:
    policy_target: $.model_request
    policy: {id: agent, query: data.agent.content}
  post_model_call:
    policy_target: $.model_response
    policy: {id: agent, query: data.agent.content}
  output:
    policy_target: $.output
    policy: {id: agent, query: data.agent.content}
  agent_shutdown:
    policy_target: $.summary
    policy: {id: agent, query: data.agent.content}

# A tool that is not listed here is denied. So are arguments that do not fit
# their schema, or that it does not name, before any rule runs.
tools:
  search_docs:
    args_schema:
      type: object
      required: [query]
      properties:
        query: {type: string, maxLength: 500}
  fetch_url:
    args_schema:
      type: object
      required: [url]
      properties:
        url: {type: string}
  send_email:
    args_schema:
      type: object
      required: [to, body]
      properties:
        to: {type: string}
        body: {type: string}
