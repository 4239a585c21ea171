# METADATA
# description: Limits on the counters that the host keeps in snapshot.envelope.budgets.
package acsd.budgets

import data.acsd.verdicts

# METADATA
# description: |
#   Allows while every counter named in limits, such as {"tool_call_count": 50}, is below its limit.
#   A counter holds what was spent before this step, so reaching the limit denies.
within(limits) := verdicts.deny("budget_unknown", "A budget's counter or limit is missing or is not a number.") if {
	not _measurable(limits)
} else := verdicts.deny("budget_exceeded", sprintf("The budget for %s is spent.", [concat(", ", spent)])) if {
	spent := {name | some name, limit in limits; input.snapshot.envelope.budgets[name] >= limit}
	count(spent) > 0
} else := verdicts.allow

_measurable(limits) if {
	is_object(limits)
	limits != {}
	every name, limit in limits {
		is_string(name)
		is_number(limit)
		counter := input.snapshot.envelope.budgets[name]
		is_number(counter)
		counter >= 0
	}
}
