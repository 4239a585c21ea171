package executor_test

import "testing"

func TestANegatedSearchHoldsWhenItFindsNothing(t *testing.T) {
	for _, body := range []string{
		`not walk(input.doc, [["approved"], true])`,
		`path := ["approved"]; not walk(input.doc, [path, true])`,
		`not walk(input.other, [["approved"], true]) with input.other as input.doc`,
		`key := input.key; not data.known[key]`,
	} {
		tr := trial{
			policy: "package p\nr if {" + body + "}", data: `{"known": {"a": true}}`, queries: []string{"data.p.r"},
			inputs: []string{`{"doc": {"approved": true}, "key": "a"}`, `{"doc": {"approved": false}, "key": "b"}`},
		}
		seen := tally{}
		if difference, _ := tr.run(t, seen); difference != "" || seen["value"] != 1 || seen["undefined"] != 1 {
			t.Errorf("%s: %v %s", body, seen, difference)
		}
	}
}
