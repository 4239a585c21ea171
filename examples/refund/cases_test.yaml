# The shop's own test, shop_test.go, covers grants and the ledger.
cases:
  - name: a customer reads their order
    checkpoint: pre_tool_call
    snapshot:
      caller: &caller {tenant: green, user: u-17}
      order: &order {id: G-1, tenant: green, owner: u-17, minor_units: 8400, currency: USD, refundable: true}
      tool_call: {name: read_order, args: {order_id: G-1}}
    expect: {decision: allow}

  - name: a refund waits for a person
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: 4200, currency: USD}}
    expect: {decision: escalate, reason: refund_needs_approval}

  - name: another tenant's order is not found
    checkpoint: pre_tool_call
    snapshot:
      caller: {tenant: blue, user: u-17}
      order: *order
      tool_call: {name: read_order, args: {order_id: G-1}}
    expect: {decision: deny, reason: not_found}

  - name: nor can it be refunded
    checkpoint: pre_tool_call
    snapshot:
      caller: {tenant: blue, user: u-17}
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: 4200, currency: USD}}
    expect: {decision: deny, reason: not_found}

  - name: another customer's order is not found
    checkpoint: pre_tool_call
    snapshot:
      caller: {tenant: green, user: u-3}
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: 4200, currency: USD}}
    expect: {decision: deny, reason: not_found}

  - name: an absent order gets the same answer
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: 4200, currency: USD}}
    expect: {decision: deny, reason: not_found}

  - name: the order must be the one asked for
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-2, minor_units: 4200, currency: USD}}
    expect: {decision: deny, reason: not_found}

  - name: no caller
    checkpoint: pre_tool_call
    snapshot:
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: 4200, currency: USD}}
    expect: {decision: deny, reason: invalid_snapshot}

  - name: more than was paid
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: 8401, currency: USD}}
    expect: {decision: deny, reason: not_refundable}

  - name: another currency
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: 4200, currency: EUR}}
    expect: {decision: deny, reason: not_refundable}

  - name: an order that is no longer refundable
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: {id: G-1, tenant: green, owner: u-17, minor_units: 8400, currency: USD, refundable: false}
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: 4200, currency: USD}}
    expect: {decision: deny, reason: not_refundable}

  - name: a zero amount
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: 0, currency: USD}}
    expect: {decision: deny, reason: invalid_arguments}

  - name: a negative amount
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: -4200, currency: USD}}
    expect: {decision: deny, reason: invalid_arguments}

  - name: a fractional amount
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: 42.5, currency: USD}}
    expect: {decision: deny, reason: invalid_arguments}

  - name: a string amount
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: "4200", currency: USD}}
    expect: {decision: deny, reason: invalid_arguments}

  - name: the model cannot name a tenant
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: *order
      tool_call: {name: refund_order, args: {order_id: G-1, minor_units: 4200, currency: USD, tenant: blue}}
    expect: {decision: deny, reason: invalid_arguments}

  - name: an unregistered tool
    checkpoint: pre_tool_call
    snapshot:
      caller: *caller
      order: *order
      tool_call: {name: approve_refund, args: {order_id: G-1, minor_units: 4200, currency: USD}}
    expect: {decision: deny, reason: "runtime_error:tool_unknown"}
