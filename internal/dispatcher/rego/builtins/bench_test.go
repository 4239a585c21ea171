package builtins

import (
	"math"
	"testing"

	"acsd/internal/value"
)

// BenchmarkCalls times typical calls as acsd makes them, and through the adapter alone.
func BenchmarkCalls(b *testing.B) {
	for _, c := range []struct{ name, args string }{
		{"equal", `"tenant-a", "tenant-b"`},
		{"lt", `5, 1000`},
		{"plus", `5, 1000`},
		{"mul", `0.25, 12.5`},
		{"round", `12.5`},
		{"internal.member_2", `"c", ["a", "b", "c"]`},
		{"internal.template_string", `["tool ", {"refund"}, " over ", {5}]`},
		{"object.get", `{"a": {"b": 1}, "c": [1, 2, 3]}, ["a", "b"], 0`},
		{"object.union", `{"a": {"b": 1}}, {"a": {"c": 2}, "d": 3}`},
		{"sprintf", `"tool %s is over %v", ["refund", 5]`},
		{"glob.match", `"*.example.com", ["."], "api.example.com"`},
		{"regex.match", "`^[a-z]+-\\d+$`, \"order-12345\""},
		{"json.marshal", `{"command": "ls -l", "paths": ["a", "b"]}`},
		{"json.unmarshal", "`{\"command\": \"ls -l\", \"paths\": [\"a\", \"b\"]}`"},
		{"time.parse_rfc3339_ns", `"2026-01-31T09:30:00Z"`},
	} {
		args := term("[" + c.args + "]").Items()
		bound, err := Bind(c.name, args, Options{})
		if err != nil {
			b.Fatal(err)
		}
		adapted := func(m *Meter, args []value.Value) (value.Value, error) { return m.adapt(c.name, args...) }
		for i, f := range []Func{bound, adapted} {
			b.Run(c.name+[]string{"/acsd", "/adapter"}[i], func(b *testing.B) {
				m := NewMeter(b.Context(), value.Value{}, math.MaxInt)
				for b.Loop() {
					if _, err := f(&m, args); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
