package refunds

amount := input.policy_target.value.amount

verdict := {"decision": "deny", "reason": "too_large"} if {
	amount > 1000
} else := {"decision": "escalate", "reason": "needs_approval", "message": "Ask a manager."} if {
	amount > 200
} else := {"decision": "transform", "reason": "capped", "transform": {"path": "$policy_target.amount", "value": 100}} if {
	amount > 100
} else := {"decision": "warn", "reason": "unusual"} if {
	amount > 50
} else := {"decision": "allow"}
