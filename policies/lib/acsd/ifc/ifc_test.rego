package acsd.ifc_test

import data.acsd.ifc

_diamond := {"public": [], "pii": ["public"], "finance": ["public"], "board": ["pii", "finance"]}

test_data_flows_up if {
	_flow(["public", "internal"], "secret", ifc.levels) == {"decision": "allow", "result_labels": ["internal"]}
	_flow(["public"], "public", ifc.levels) == {"decision": "allow", "result_labels": ["public"]}
}

test_data_does_not_flow_down if {
	_flow(["public", "secret"], "confidential", ifc.levels).reason == "ifc_clearance_violation"
}

test_incomparable_labels if {
	_flow(["pii"], "finance", _diamond).decision == "deny"
	_flow(["pii", "public", "finance"], "board", _diamond).result_labels == ["finance", "pii"]
}

test_labels_must_be_known if {
	every labels in [null, [], "public", {"a": "public"}, ["Public"], ["public", null], [["public"]]] {
		_flow(labels, "secret", ifc.levels).decision == "deny"
	}
}

test_the_clearance_must_be_known if {
	ifc.to_tool(ifc.levels).decision == "deny" with input.snapshot.ifc.source_labels as ["public"]
	every clearance in [null, false, "top", ["secret"]] {
		_flow(["public"], clearance, ifc.levels).decision == "deny"
	}
	_flow(["top"], "top", ifc.levels).decision == "deny"
}

test_a_malformed_lattice if _flow(["public"], "public", ["public"]).decision == "deny"

_flow(labels, clearance, lattice) := verdict if {
	verdict := ifc.to_tool(lattice) with input as {
		"snapshot": {"ifc": {"source_labels": labels}},
		"tool": {"clearance": clearance},
	}
}
