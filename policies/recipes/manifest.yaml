# One tool for each of the library's checks, so that its cases run through the whole pipeline.
# The tools have no schemas: the library alone must refuse what is missing or mistyped.
agent_control_specification_version: 0.3.1-beta
policies:
  recipes:
    type: rego
    bundle: ./policy
intervention_points:
  pre_tool_call:
    policy_target: $.tool_call.args
    tool_name_from: $.tool_call.name
    policy: {id: recipes, query: data.recipes.tool_call}
  pre_model_call:
    policy_target: $.model_request
    policy: {id: recipes, query: data.recipes.model_request}
  post_tool_call:
    policy_target: $.tool_result
    policy: {id: recipes, query: data.recipes.tool_result}
tools:
  view_order: {}
  edit_order: {}
  cancel_order: {}
  refund_order: {}
  fetch: {}
  fetch_all: {}
  mail: {}
  mail_all: {}
  search: {}
  post_to_chat: {clearance: internal}
