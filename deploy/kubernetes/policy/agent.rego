# METADATA
# description: Lets the agent read one site, and masks secrets in what it says.
# entrypoint: true
package agent

import data.acsd.egress
import data.acsd.mask

default tool_call := {"decision": "deny", "reason": "not_permitted"}

tool_call := egress.url("url", ["docs.example.com"]) if input.tool.name == "fetch_url"

output := mask.target(mask.secrets)
