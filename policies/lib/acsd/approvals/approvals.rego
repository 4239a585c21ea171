# METADATA
# description: Checks a tool call against the approvals that the host holds, in snapshot.approvals.
package acsd.approvals

import data.acsd.fields
import data.acsd.verdicts

# METADATA
# description: |
#   Allows if a live approval lets the caller use this tool on the argument named subject.
#   An approval that limits an amount does not count, since no amount is checked here.
action(subject) := verdicts.allow if {
	some approval in _live(subject)
	object.filter(approval, {"amount", "max_amount", "currency"}) == {}
} else := _missing

# METADATA
# description: |
#   As action, and the approval must cover the arguments named amount and currency.
#   An amount is a whole number of minor units, above zero.
payment(subject, amount, currency) := verdicts.allow if {
	minor := fields.target(amount)
	is_number(minor)
	minor > 0
	minor == floor(minor)
	some approval in _live(subject)
	fields.same_id(approval.currency, fields.target(currency))
	_covers(object.filter(approval, {"amount", "max_amount"}), minor)
} else := _missing

_missing := verdicts.deny("approval_missing", "No live approval covers this action.")

_live(subject) := [approval |
	is_array(input.snapshot.approvals)
	some approval in input.snapshot.approvals
	approval.revoked == false
	fields.same_id(approval.tenant, input.snapshot.caller.tenant)
	fields.same_id(approval.actor, input.snapshot.caller.user)
	fields.same_id(approval.operation, input.snapshot.tool_call.name)
	fields.same_id(approval.subject, fields.target(subject))
	_now < _instant(approval.expires_at)
]

_covers(limit, minor) if limit == {"amount": minor}

_covers(limit, minor) if {
	count(limit) == 1
	is_number(limit.max_amount)
	minor <= limit.max_amount
}

# Plain OPA's time.now_ns is the wall clock, and acsd's fails without a timestamp.
_now := _instant(object.get(input.snapshot, ["envelope", "timestamp"], fields.snapshot("timestamp")))

_instant(text) := time.parse_rfc3339_ns(text) if {
	is_string(text)
	regex.match(_rfc3339, text)
}

# Only what is sure to parse, since a parse that fails would be an error in acsd.
_rfc3339 := concat("", [
	`^20(\d\d-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)`,
	`|([02468][048]|[13579][26])-02-29)`,
	`T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`,
])
