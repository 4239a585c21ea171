package rego_test

import (
	"testing"

	"acsd/internal/dispatcher/rego"
)

func TestParseReadsV0ButNotDamagedV1(t *testing.T) {
	for text, valid := range map[string]bool{
		"r if { input.a }":                        true,
		"r { input.a }":                           true,
		"contains(xs, x) { xs[_] == x }":          true,
		"in(x, xs) { xs[_] == x }":                true,
		"r := 1 if { input.a }\ns { input.b }":    false,
		"r := 1 if(a) { input.a }\ns { input.b }": false,
	} {
		module, err := rego.Module{Name: "p.rego", Text: "package p\n" + text}.Parse()
		if valid != (err == nil) || valid && len(module.Rules) != 1 {
			t.Errorf("%q: got %v, %v", text, module, err)
		}
	}
}
