package acsd.fields_test

import data.acsd.fields

test_members_are_read_by_dotted_name if {
	fields.target("a.b") == false with input.policy_target.value as {"a": {"b": false}}
	fields.snapshot("a") == 1 with input.snapshot as {"a": 1}
}

test_what_is_missing_is_null if {
	fields.snapshot("a") == null
	every target in [{}, {"a": 1}, {"a": [1]}, "a", ["a"], null] {
		fields.target("a.b") == null with input.policy_target.value as target
	}
	fields.target(1) == null with input.policy_target.value as {"1": 1}
}

test_only_real_ids_are_the_same if {
	fields.same_id("a", "a")
	fields.same_id(7, 7)
	fields.same_id(7, "7") == false
	every blank in [null, "", true, [], {}] {
		fields.same_id(blank, blank) == false
	}
}
