# METADATA
# description: Each of the library's checks in use. A real policy would join several with verdicts.require.
package recipes

import data.acsd.approvals
import data.acsd.budgets
import data.acsd.egress
import data.acsd.ifc
import data.acsd.mask
import data.acsd.tenancy
import data.acsd.transcript
import data.acsd.verdicts

# METADATA
# description: Allows unless a check objects, so that any check which vanished would show as a hole.
# entrypoint: true
tool_call := verdicts.combine(_findings)

_findings contains tenancy.same_tenant("order", "order_id") if input.tool.name == "view_order"

_findings contains tenancy.owned("order", "order_id") if input.tool.name == "edit_order"

_findings contains approvals.action("order_id") if input.tool.name == "cancel_order"

_findings contains approvals.payment("order_id", "amount", "currency") if input.tool.name == "refund_order"

_findings contains egress.url("url", ["api.example.com"]) if input.tool.name == "fetch"

_findings contains egress.urls("urls", ["*.example.com"]) if input.tool.name == "fetch_all"

_findings contains egress.email("to", ["example.com"]) if input.tool.name == "mail"

_findings contains egress.emails("to", ["example.com"]) if input.tool.name == "mail_all"

_findings contains budgets.within({"tool_call_count": 50}) if input.tool.name == "search"

_findings contains ifc.to_tool(ifc.levels) if input.tool.name == "post_to_chat"

# METADATA
# description: Two rewrites make one transform.
# entrypoint: true
default model_request := {"decision": "deny", "reason": "transcript_invalid"}

model_request := verdicts.replace_target(mask.apply(request, mask.secrets), "request_cleaned") if {
	request := transcript.trimmed(input.policy_target.value, 2)
}

# METADATA
# description: Masks a pattern of your own as well.
# entrypoint: true
tool_result := mask.target({"credentials": true, "cards": true, "patterns": [`\b\d{3}-\d\d-\d{4}\b`]})
