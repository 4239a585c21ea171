# Each case is a request, and the verdict that the server must give it.
cases:
  - name: search is allowed
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: search_docs, args: {query: refund policy}}
    expect: {decision: allow}

  - name: an argument that the schema does not name is denied
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: fetch_url, args: {url: "https://other.test/", method: DELETE}}
    expect: {decision: deny, reason: invalid_arguments}

  - name: a tool outside the catalog is denied
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: run_shell, args: {command: ls}}
    expect: {decision: deny, reason: "runtime_error:tool_unknown"}

  - name: our docs can be fetched
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: fetch_url, args: {url: "https://docs.example.com/refunds"}}
    expect: {decision: allow}

  - name: a look-alike site cannot
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: fetch_url, args: {url: "https://docs.example.com.other.test/"}}
    expect: {decision: deny, reason: egress_denied}

  - name: e-mail to a colleague needs approval
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: send_email, args: {to: help@example.com, body: Order G-1 is late.}}
    expect: {decision: escalate, reason: email_needs_approval}

  - name: e-mail to a stranger is denied
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: send_email, args: {to: help@other.test, body: Order G-1 is late.}}
    expect: {decision: deny, reason: egress_denied}

  - name: a card number in a tool's result is masked
    checkpoint: post_tool_call
    snapshot:
      tool_result: {text: Paid with 4111 1111 1111 1111.}
    expect:
      decision: transform
      transformed_policy_target: {text: "Paid with [REDACTED:card]."}

  - name: an ordinary answer passes
    checkpoint: output
    snapshot:
      output: Your order ships on Monday.
    expect: {decision: allow}
