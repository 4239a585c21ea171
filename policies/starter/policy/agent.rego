# METADATA
# description: What the agent may do. The packages under data.acsd are built into acsd.
package agent

import data.acsd.egress
import data.acsd.mask
import data.acsd.verdicts

# METADATA
# description: Decides a tool call. One that no rule below answers is denied, so a missing field cannot let it through.
# entrypoint: true
default tool_call := {"decision": "deny", "reason": "not_permitted", "message": "No rule permits this call."}

tool_call := verdicts.allow if input.tool.name == "search_docs"

# The library's checks take an argument's name, and deny if it is missing or malformed.
tool_call := egress.url("url", ["docs.example.com"]) if input.tool.name == "fetch_url"

# The strictest answer wins: outside addresses are denied, and a person approves the rest.
tool_call := verdicts.require([
	egress.email("to", ["example.com"]),
	verdicts.escalate("email_needs_approval", "A person must approve each e-mail."),
]) if {
	input.tool.name == "send_email"
}

# METADATA
# description: Decides the other checkpoints. Text passes, with credentials and card numbers masked.
# entrypoint: true
content := mask.target(mask.secrets)
