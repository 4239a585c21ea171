# METADATA
# description: Combines findings into one verdict.
package acsd.verdict

# METADATA
# description: The strictest of the findings, or an allow if there are none.
combine(findings) := ranked[0] if {
	ranked := [finding |
		some decision in ["deny", "escalate", "transform", "warn"]
		some finding in findings
		finding.decision == decision
	]
} else := {"decision": "allow"}
