package acsd.egress_test

import data.acsd.egress

_sites := ["API.example.com", "*.cdn.example.com", "http://localhost:8080", null]

_recipients := {"example.com", "*.example.net", "help@example.org"}

test_allowed_urls if {
	every url in [
		"https://api.example.com",
		"HTTPS://API.Example.com:443/a@b?c=https://other.test#d",
		"https://a.b.cdn.example.com/café",
		"http://localhost:8080/",
	] {
		egress.url("to", _sites) == {"decision": "allow"} with input.policy_target.value.to as url
	}
}

test_refused_urls if {
	every url in [
		"https://api.example.com:x@other.test/", "https://api.example.com@other.test", "https://u@api.example.com",
		"https://api.example.com.other.test", "https://xapi.example.com", "https://a.api.example.com",
		"https://cdn.example.com", "https://xcdn.example.com", "https://.cdn.example.com",
		"https://other.test/api.example.com", "https://other.test#.cdn.example.com", "https://other.test?.cdn.example.com",
		`https://other.test\.cdn.example.com`, `https://api.example.com\@other.test`, "https://other.test%2f.cdn.example.com",
		"https://api.example.com/ https://other.test", "https://api.example.com/\nHost: other.test",
		"https://api.example.com\n",
		"https://\u0430pi.example.com", "https://\u212a.cdn.example.com", "https://api.example.com:8443",
		"http://api.example.com", "ftp://api.example.com", "//api.example.com", "api.example.com", "http://localhost",
		["https://api.example.com"], {"href": "https://api.example.com"}, "", null, 1,
	] {
		egress.url("to", _sites).reason == "egress_denied" with input.policy_target.value.to as url
	}
}

test_a_site_may_spell_out_its_scheme_and_port if {
	every site in ["a.test/", "a.test:443", "https://a.test", "HTTPS://*.test:443/"] {
		egress.url("to", [site]).decision == "allow" with input.policy_target.value.to as "https://a.test/b"
		every url in ["http://a.test", "http://a.test:443", "https://a.test:80", "wss://a.test:443"] {
			egress.url("to", [site]).decision == "deny" with input.policy_target.value.to as url
		}
	}
}

test_a_host_longer_than_dns_allows if {
	every labels, decision in {124: "allow", 125: "deny"} {
		url := concat("", ["https://", concat("", ["a." | some _ in numbers.range(1, labels)]), "test"])
		egress.url("to", ["*.test"]).decision == decision with input.policy_target.value.to as url
	}
}

test_every_url_of_an_array_must_pass if {
	good := "https://api.example.com"
	egress.urls("to", _sites).decision == "allow" with input.policy_target.value.to as [good, good]
	every urls in [[good, "https://other.test"], [good, null], [[good]], [], good] {
		egress.urls("to", _sites).decision == "deny" with input.policy_target.value.to as urls
	}
}

test_allowed_addresses if {
	every address in ["Ann.O'Neil+shop@Example.com", "a@mail.example.net", "help@example.org"] {
		egress.email("to", _recipients).decision == "allow" with input.policy_target.value.to as address
		egress.emails("to", _recipients).decision == "allow" with input.policy_target.value.to as [address]
	}
}

test_refused_addresses if {
	every address in [
		"a@example.com.other.test", "a@xexample.com", "a@mail.example.com", "a@example.net", "sales@example.org",
		"a@other.test,b@example.com", "a@other.test@example.com", `"a@other.test"@example.com`, "a%other.test@example.com",
		"a@example.com <b@other.test>", "a@example.com\nBcc: b@other.test", "example.com", ["a@example.com"], null,
	] {
		egress.email("to", _recipients).decision == "deny" with input.policy_target.value.to as address
		egress.emails("to", _recipients).decision == "deny" with input.policy_target.value.to as ["a@example.com", address]
	}
}

test_a_missing_argument_or_malformed_allowlist if {
	egress.url("to", _sites).decision == "deny"
	every sites in [null, "api.example.com", {"a": "api.example.com"}, [], ["*"], ["api.example.com/v1"]] {
		egress.url("to", sites).decision == "deny" with input.policy_target.value.to as "https://api.example.com/v1"
	}
}
