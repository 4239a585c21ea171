# METADATA
# description: |
#   Allowlists for URLs and e-mail addresses. Only forms that every parser reads alike can pass:
#   no user name in a URL, no backslash, no space, and a host in plain ASCII.
package acsd.egress

import data.acsd.fields
import data.acsd.verdicts

# METADATA
# description: |
#   Allows if the argument with that name is one URL on an allowed site. A site is written
#   "api.example.com", "*.example.com" or "http://localhost:8080"; the scheme is https unless given.
url(name, sites) := _verdict([fields.target(name)], "url", sites)

# METADATA
# description: As url, for an argument that is an array of at least one URL.
urls(name, sites) := _verdict(fields.target(name), "url", sites)

# METADATA
# description: |
#   Allows if the argument with that name is one bare, allowed address. A recipient is written
#   "example.com", "*.example.com" or "help@example.org".
email(name, recipients) := _verdict([fields.target(name)], "email", recipients)

# METADATA
# description: As email, for an argument that is an array of at least one address.
emails(name, recipients) := _verdict(fields.target(name), "email", recipients)

_verdict(destinations, kind, allowlist) := verdicts.allow if {
	is_array(destinations)
	destinations != []
	type_name(allowlist) in {"array", "set"}
	entries := {lower(entry) | some entry in allowlist; is_string(entry)}
	every destination in destinations {
		is_string(destination)
		some entry in entries
		_admits(kind, entry, destination)
	}
} else := verdicts.deny("egress_denied", "The destination is malformed or not on the allowlist.")

_admits("url", entry, text) if {
	[[_, scheme, host, port]] := regex.find_all_string_submatch_n(_url, text, 1)
	[[_, site_scheme, site_host, site_port]] := regex.find_all_string_submatch_n(_site, entry, 1)
	_service(lower(scheme), port) == _service(site_scheme, site_port)
	_within(lower(host), site_host)
}

_admits("email", entry, text) if {
	regex.match(_address, text)
	lower(text) == entry
}

_admits("email", entry, text) if {
	regex.match(_address, text)
	_within(lower(split(text, "@")[1]), entry)
}

_url := `^([A-Za-z]+)://((?:[A-Za-z0-9_-]+\.)*[A-Za-z0-9_-]+)(?::(\d+))?(?:[/?#][^\x00-\x20\x7f\\\x85\pZ]*)?$`

_site := `^(?:([a-z]+)://)?([^:/]+)(?::(\d+))?/?$`

# A local part with % or ! asks some mail servers to relay it elsewhere.
_address := `^[A-Za-z0-9_][A-Za-z0-9._+'-]*@(?:[A-Za-z0-9-]+\.)*[A-Za-z0-9-]+$`

_service(scheme, port) := [name, _or(port, object.get({"http": "80", "https": "443"}, name, ""))] if {
	name := _or(scheme, "https")
}

_or("", fallback) := fallback

_or(text, _) := text if text != ""

_within(host, pattern) if host == pattern

_within(host, pattern) if {
	startswith(pattern, "*.")
	endswith(host, trim_prefix(pattern, "*"))
}
