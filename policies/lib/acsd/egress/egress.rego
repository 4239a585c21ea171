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
		count(_admitting(kind, destination) & entries) > 0
	}
} else := verdicts.deny("egress_denied", "The destination is malformed or not on the allowlist.")

# Each way to write an entry that admits the destination, so that a long allowlist needs no parsing.
_admitting("url", text) := {concat("", [before, site, after, end]) |
	[[_, written_scheme, host, port]] := regex.find_all_string_submatch_n(_url, text, 1)
	scheme := lower(written_scheme)
	ports := _port_spellings(port, object.get({"http": ":80", "https": ":443"}, scheme, ""))
	sites := _covering(lower(host))
	some before in _scheme_spellings(scheme)
	some site in sites
	some after in ports
	some end in ["", "/"]
}

_admitting("email", text) := {lower(text)} | _covering(lower(split(text, "@")[1])) if regex.match(_address, text)

_url := `^([A-Za-z]+)://((?:[A-Za-z0-9_-]+\.)*[A-Za-z0-9_-]+)(:\d+)?(?:[/?#][^\x00-\x20\x7f\\\x85\pZ]*)?$`

# A local part with % or ! asks some mail servers to relay it elsewhere.
_address := `^[A-Za-z0-9_][A-Za-z0-9._+'-]*@(?:[A-Za-z0-9-]+\.)*[A-Za-z0-9-]+$`

_scheme_spellings(scheme) := {"", "https://"} if {
	scheme == "https"
} else := {concat("", [scheme, "://"])}

_port_spellings(port, usual) := {"", usual} if {
	port in {"", usual}
} else := {port}

# The host, and a wildcard for each domain above it. DNS has no longer name.
_covering(host) := {host} | {concat("", ["*", substring(host, dot, -1)]) | some dot in indexof_n(host, ".")} if {
	count(host) <= 253
}
