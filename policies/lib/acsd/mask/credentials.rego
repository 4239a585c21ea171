package acsd.mask

_credential_mark := "[REDACTED:credential]"

# Separate passes, or a match that proves harmless could swallow the start of one that is not.
_credentials(text, rules) := _without_values(rest, _any_assigned, _assigned) if {
	rules.credentials
	rest := _without_values(_without_tokens(text), _any_embedded, _embedded)
} else := text

_without_tokens(text) := _splice(text, _token, matches, changes) if {
	matches := regex.find_n(_token, text, -1)
	changes := {match: concat("", [_lead_of(match), _credential_mark]) |
		some match in matches
		not regex.match(`^[\w-]{0,14}[xX]{12,}$|(?i:[_-]your[_-]|[_-]here$)|^_?sk(?:[_-][a-z]{1,15})+$`, match)
	}
}

# Credentials whose shape gives them away.
_token := concat("", [_lead, `(?:`, concat("|", _token_shapes), `)|`, _private_key])

_token_shapes := [
	`(?:AKIA|ASIA)[A-Z0-9]{16}\b`, # AWS
	`gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}|gl(?:pat|rt|dt)-[\w-]{20,}`, # GitHub, GitLab
	`sk-(?:[\w-]{32,}|(?:proj|ant|svcacct|live|test)-[\w-]{16,}|[A-Za-z0-9]{20,})`, # OpenAI, Anthropic and others
	`[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/]{24,}`, # Stripe
	`(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,}`, # Slack
	`AIza[\w-]{35,}|ya29\.[\w.-]{30,}[\w-]|GOCSPX-[\w-]{24,}`, # Google
	`(?:npm|hf|gsk|r8)_[A-Za-z0-9]{30,}|xai-[A-Za-z0-9]{40,}|pypi-AgE[\w-]{40,}`, # registries and model hosts
	`SG\.[\w-]{20,}\.[\w-]{30,}|shp(?:at|ss|ca)_[a-f0-9]{32}|do[opr]_v1_[a-f0-9]{64}`, # SendGrid, Shopify, DigitalOcean
	`hv[sb]\.[\w-]{24,}|dapi[a-f0-9]{32}|dckr_pat_[\w-]{24,}`, # Vault, Databricks, Docker
	`discord(?:app)?\.com/api/webhooks/\d+/[\w-]{60,}|(?:bot)?\d{8,10}:AA[\w-]{33}`, # Discord, Telegram
	# A private key in base64, as Kubernetes keeps one.
	`LS0tLS1CRUdJTi(?:BQUklWQVRFIEtF|BSU0EgUFJJVkFU|BFQyBQUklWQVRF|BPUEVOU1NIIFBS)[A-Za-z0-9+/]+=*`,
	`AGE-SECRET-KEY-1[A-Z0-9]{50,}`,
	`eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8,}`, # a signed JWT
]

# The header alone is only a mention. The footer is optional, because output is often cut short.
_private_key := concat("", [
	`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----`,
	`(?:(?:[\w\s+/=:,.→>"\\-]*?[A-Za-z0-9+/]{16}[\w\s+/=:,.→>"\\-]*?)-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----`,
	`|(?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]{16,})+)`,
])
