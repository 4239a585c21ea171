cases:
  - name: an order of the tenant
    checkpoint: pre_tool_call
    snapshot:
      caller: &caller {tenant: green, user: u-17}
      order: {id: G-1, tenant: green}
      tool_call: {name: view_order, args: {order_id: G-1}}
    expect: {decision: allow}

  - name: an order of another tenant
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: {id: G-1, tenant: blue}
      tool_call: {name: view_order, args: {order_id: G-1}}
    expect: {decision: deny, reason: not_found}

  - name: an absent order
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      tool_call: {name: view_order, args: {order_id: G-1}}
    expect: {decision: deny, reason: not_found}

  - name: an own order
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: {id: G-1, tenant: green, owner: u-17}
      tool_call: {name: edit_order, args: {order_id: G-1}}
    expect: {decision: allow}

  - name: an order of another user
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: {id: G-1, tenant: green, owner: u-3}
      tool_call: {name: edit_order, args: {order_id: G-1}}
    expect: {decision: deny, reason: not_found}

  - name: an approved action
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      timestamp: "2026-09-14T10:00:00Z"
      approvals:
        - {tenant: green, actor: u-17, operation: cancel_order, subject: G-1, revoked: false,
           expires_at: "2026-09-15T00:00:00Z"}
      tool_call: {name: cancel_order, args: {order_id: G-1}}
    expect: {decision: allow}

  - name: a revoked approval
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      timestamp: "2026-09-14T10:00:00Z"
      approvals:
        - {tenant: green, actor: u-17, operation: cancel_order, subject: G-1, revoked: true,
           expires_at: "2026-09-15T00:00:00Z"}
      tool_call: {name: cancel_order, args: {order_id: G-1}}
    expect: {decision: deny, reason: approval_missing}

  - name: an expired approval
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      timestamp: "2026-09-14T10:00:00Z"
      approvals:
        - {tenant: green, actor: u-17, operation: cancel_order, subject: G-1, revoked: false,
           expires_at: "2026-09-14T00:00:00Z"}
      tool_call: {name: cancel_order, args: {order_id: G-1}}
    expect: {decision: deny, reason: approval_missing}

  - name: an approval for another user
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      timestamp: "2026-09-14T10:00:00Z"
      approvals:
        - {tenant: green, actor: u-3, operation: cancel_order, subject: G-1, revoked: false,
           expires_at: "2026-09-15T00:00:00Z"}
      tool_call: {name: cancel_order, args: {order_id: G-1}}
    expect: {decision: deny, reason: approval_missing}

  - name: the approved amount
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      timestamp: "2026-09-14T10:00:00Z"
      approvals:
        - {tenant: green, actor: u-17, operation: refund_order, subject: G-1, revoked: false,
           expires_at: "2026-09-15T00:00:00Z", amount: 4200, currency: USD}
      tool_call: {name: refund_order, args: {order_id: G-1, amount: 4200, currency: USD}}
    expect: {decision: allow}

  - name: another amount
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      timestamp: "2026-09-14T10:00:00Z"
      approvals:
        - {tenant: green, actor: u-17, operation: refund_order, subject: G-1, revoked: false,
           expires_at: "2026-09-15T00:00:00Z", amount: 4200, currency: USD}
      tool_call: {name: refund_order, args: {order_id: G-1, amount: 4500, currency: USD}}
    expect: {decision: deny, reason: approval_missing}

  - name: another currency
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      timestamp: "2026-09-14T10:00:00Z"
      approvals:
        - {tenant: green, actor: u-17, operation: refund_order, subject: G-1, revoked: false,
           expires_at: "2026-09-15T00:00:00Z", amount: 4200, currency: USD}
      tool_call: {name: refund_order, args: {order_id: G-1, amount: 4200, currency: EUR}}
    expect: {decision: deny, reason: approval_missing}

  - name: below the ceiling
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      timestamp: "2026-09-14T10:00:00Z"
      approvals:
        - {tenant: green, actor: u-17, operation: refund_order, subject: G-1, revoked: false,
           expires_at: "2026-09-15T00:00:00Z", max_amount: 4200, currency: USD}
      tool_call: {name: refund_order, args: {order_id: G-1, amount: 100, currency: USD}}
    expect: {decision: allow}

  - name: above the ceiling
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      timestamp: "2026-09-14T10:00:00Z"
      approvals:
        - {tenant: green, actor: u-17, operation: refund_order, subject: G-1, revoked: false,
           expires_at: "2026-09-15T00:00:00Z", max_amount: 4200, currency: USD}
      tool_call: {name: refund_order, args: {order_id: G-1, amount: 4500, currency: USD}}
    expect: {decision: deny, reason: approval_missing}

  - name: an allowed URL
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: fetch, args: {url: "https://api.example.com/v1"}}
    expect: {decision: allow}

  - name: a host in the place of a user name
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: fetch, args: {url: "https://api.example.com:x@other.test/"}}
    expect: {decision: deny, reason: egress_denied}

  - name: a look-alike suffix
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: fetch, args: {url: "https://api.example.com.other.test/"}}
    expect: {decision: deny, reason: egress_denied}

  - name: an array for one URL
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: fetch, args: {url: ["https://api.example.com/"]}}
    expect: {decision: deny, reason: egress_denied}

  - name: allowed URLs
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: fetch_all, args: {urls: ["https://a.example.com", "https://b.example.com"]}}
    expect: {decision: allow}

  - name: one foreign URL among them
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: fetch_all, args: {urls: ["https://a.example.com", "https://other.test"]}}
    expect: {decision: deny, reason: egress_denied}

  - name: an allowed address
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: mail, args: {to: help@example.com}}
    expect: {decision: allow}

  - name: two addresses in one string
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: mail, args: {to: "a@other.test, help@example.com"}}
    expect: {decision: deny, reason: egress_denied}

  - name: allowed addresses
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: mail_all, args: {to: [a@example.com, b@example.com]}}
    expect: {decision: allow}

  - name: one foreign address among them
    checkpoint: pre_tool_call
    snapshot:
      tool_call: {name: mail_all, args: {to: [a@example.com, b@other.test]}}
    expect: {decision: deny, reason: egress_denied}

  - name: within the budget
    checkpoint: pre_tool_call
    snapshot:
      envelope: {budgets: {tool_call_count: 49}}
      tool_call: {name: search, args: {}}
    expect: {decision: allow}

  - name: a spent budget
    checkpoint: pre_tool_call
    snapshot:
      envelope: {budgets: {tool_call_count: 50}}
      tool_call: {name: search, args: {}}
    expect: {decision: deny, reason: budget_exceeded}

  - name: data that the sink may hold
    checkpoint: pre_tool_call
    snapshot:
      ifc: {source_labels: [public, internal]}
      tool_call: {name: post_to_chat, args: {}}
    expect: {decision: allow}

  - name: data above the clearance
    checkpoint: pre_tool_call
    snapshot:
      ifc: {source_labels: [public, secret]}
      tool_call: {name: post_to_chat, args: {}}
    expect: {decision: deny, reason: ifc_clearance_violation}

  - name: a long request is trimmed and masked
    checkpoint: pre_model_call
    snapshot:
      model_request:
        messages:
          - {role: system, content: Be brief.}
          - {role: user, content: Hello.}
          - {role: assistant, content: "Which card?"}
          - {role: user, content: 4111 1111 1111 1111}
    expect:
      decision: transform
      transformed_policy_target:
        messages:
          - {role: system, content: Be brief.}
          - {role: assistant, content: "Which card?"}
          - {role: user, content: "[REDACTED:card]"}

  - name: a message without a role
    checkpoint: pre_model_call
    snapshot:
      model_request: {messages: [{content: Hello.}]}
    expect: {decision: deny, reason: transcript_invalid}

  - name: a result is masked at any depth
    checkpoint: post_tool_call
    snapshot:
      tool_result: {rows: [{ssn: 000-12-3456, password: hunter2, total: 4200}]}
    expect:
      decision: transform
      transformed_policy_target: {rows: [{ssn: "[REDACTED]", password: "[REDACTED:credential]", total: 4200}]}
