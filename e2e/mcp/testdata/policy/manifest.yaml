agent_control_specification_version: 0.3.1-beta
policies:
  files: {type: rego, bundle: ., query: data.files.verdict}
tools:
  read_text_file: {}
  read_media_file: {}
  write_file: {}
  list_allowed_directories: {}
  Bash: {}
  run_shell_command: {}
intervention_points:
  input:
    policy_target: $.input
    policy: {id: files}
  pre_tool_call:
    policy_target: $.tool_call.args
    tool_name_from: $.tool_call.name
    policy: {id: files}
  post_tool_call:
    policy_target: $.tool_result
    policy: {id: files}
