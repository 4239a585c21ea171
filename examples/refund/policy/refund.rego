# METADATA
# description: A customer may read their own orders. Each refund needs a person's approval.
package refund

import data.acsd.tenancy
import data.acsd.verdicts

# METADATA
# entrypoint: true
default verdict := {"decision": "deny", "reason": "not_permitted"}

verdict := _own_order if input.tool.name == "read_order"

# The first deny wins, so a stranger learns nothing about the order's state.
verdict := verdicts.require([_own_order, _refund]) if input.tool.name == "refund_order"

_own_order := tenancy.owned("order", "order_id")

default _refund := {"decision": "deny", "reason": "not_refundable", "message": "The order cannot be refunded so."}

_refund := verdicts.escalate("refund_needs_approval", "A person must approve this refund.") if {
	order := input.snapshot.order
	order.refundable == true
	order.currency == input.policy_target.value.currency
	is_number(order.minor_units)
	input.policy_target.value.minor_units <= order.minor_units
}
