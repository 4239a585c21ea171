agent_control_specification_version: 0.3.1-beta

policies:
  refund:
    type: rego
    bundle: ./policy
    query: data.refund.verdict

intervention_points:
  pre_tool_call:
    policy_target: $.tool_call.args
    tool_name_from: $.tool_call.name
    policy:
      id: refund
      # The shop supplies the caller from its session and the order from its records.
      snapshot_schema:
        type: object
        required: [caller, tool_call]
        properties:
          caller:
            type: object
            required: [tenant, user]
            properties:
              tenant: {type: string, minLength: 1}
              user: {type: string, minLength: 1}
          # Unconstrained, so that an absent order is refused just as a foreign one is.
          order: true
          tool_call: true

# No argument says who is calling, and these schemas admit none that they do not name.
tools:
  read_order:
    args_schema:
      type: object
      required: [order_id]
      properties:
        order_id: {type: string}
  refund_order:
    args_schema:
      type: object
      required: [order_id, minor_units, currency]
      properties:
        order_id: {type: string}
        minor_units: {type: integer, minimum: 1}
        currency: {type: string}

approval:
  default_resolver: desk
  resolvers:
    desk:
      type: signed_grant
      # Nobody is trusted until you list a public key from: acsd approve --new-key desk
      keys: []
      revoked: revoked.yaml
