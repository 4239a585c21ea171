package acsd.mask_test

import data.acsd.mask

_card := "[REDACTED:card]"

_credential := "[REDACTED:credential]"

test_any_depth_and_any_key if {
	every key in ["a", "", "0", "-", "a/b", "~1"] {
		mask.apply({key: [1, {key: "4111111111111111"}]}, mask.secrets) == {key: [1, {key: _card}]}
	}
}

test_a_card_as_a_number if {
	mask.apply([4111111111111111, 4111111111111112], mask.secrets) == [_card, 4111111111111112]
}

test_keys_are_masked_and_stay_apart if {
	before := {"4111111111111111": {"4012888888881881": "4111111111111111"}, "4012888888881881": 1}
	mask.apply(before, mask.secrets) == {"[REDACTED:card]#2": {"[REDACTED:card]#1": _card}, "[REDACTED:card]#1": 1}
}

test_members_named_as_credentials if {
	every name, value in {
		"password": "correct horse", "dbPassword": 123456, "PASSWD": "abcd", "credential": "9f8e7d6c5b4a3928",
		"client_secret": "s3cr3t-value", "tokens": "9f8e7d6c5b4a3928",
		"x-api-key": "abc123", "token": "9f8e7d6c5b4a3928", "Authorization": "Basic YWxhZGRpbjpvcGVu",
	} {
		mask.apply({name: value}, mask.secrets) == {name: _credential}
		mask.apply({name: [value]}, mask.secrets) == {name: [_credential]}
		mask.apply({name: {"value": value}}, mask.secrets) == {name: {"value": _credential}}
		mask.apply({"name": name, "value": value}, mask.secrets) == {"name": name, "value": _credential}
	}
}

test_members_that_only_look_like_secrets if {
	value := {
		"properties": {"password": {"type": "string", "description": "The password"}},
		"required": ["password"],
		"password": "${DB_PASSWORD}", "has_password": true, "password_file": "db.txt",
		"token": " Hello", "max_tokens": 100000, "nextPageToken": "CiAKGjBpNDd2Nmp2Zml2",
		"tokens": ["Hello", "world2024"], "secrets": ["stripe-key"], "pwd": `C:\work`,
		"order_id": "4532015112830366", "traceId": 4532015112830366,
	}
	mask.apply(value, mask.secrets) == value
}

test_an_id_of_a_card_is_not_believed if mask.apply({"card_id": "4111111111111111"}, mask.secrets) == {"card_id": _card}

test_rules_choose_what_is_masked if {
	text := "4111111111111111 password=hunter2 ann@example.com"
	mask.apply(text, {"cards": true, "credentials": false}) == "[REDACTED:card] password=hunter2 ann@example.com"
	mask.apply(text, {"credentials": true}) == "4111111111111111 password=[REDACTED:credential] ann@example.com"
	mask.apply([text], {"patterns": [`\S+@\S+`, `^\d+`]}) == ["[REDACTED] password=hunter2 [REDACTED]"]
}

test_patterns_reach_keys_and_ids if {
	masked := mask.apply({"G-1": 1, "id": "1726308000000"}, {"patterns": [`G-\d+`, `\d{13}`]})
	masked == {"[REDACTED]#1": 1, "id": "[REDACTED]"}
}

test_target if {
	mask.target(mask.secrets) == {"decision": "allow"} with input.policy_target.value as false
	mask.target(mask.secrets).transform.value == _card with input.policy_target.value as "4111111111111111"
}

test_bad_input_denies if {
	mask.target(mask.secrets).reason == "mask_invalid"
	every rules in [
		null, {}, ["cards"], {"card": true}, {"cards": "yes"},
		{"patterns": "a"}, {"patterns": ["("]}, {"patterns": ["a*"]},
	] {
		mask.target(rules).reason == "mask_invalid" with input.policy_target.value as "a"
	}
}
