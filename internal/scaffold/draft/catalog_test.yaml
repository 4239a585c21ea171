# Run these with acsd test. For each tool that you allow, add a call that should go ahead and one that should not.
cases:
  - name: a tool outside the catalog is denied
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: not_in_the_catalog, args: {}}
    expect: {decision: deny, reason: "runtime_error:tool_unknown"}
