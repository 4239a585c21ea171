package rego_test

import (
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/dispatcher/rego"
)

func TestParseTellsTheVersion(t *testing.T) {
	const refused = ast.RegoUndefined
	for text, want := range map[string]ast.RegoVersion{
		"r if { input.a }":                        ast.RegoV1,
		"r { input.a }":                           ast.RegoV0,
		"contains(xs, x) { xs[_] == x }":          ast.RegoV0,
		"in(x, xs) { xs[_] == x }":                ast.RegoV0,
		"r := 1 if { input.a }\ns { input.b }":    refused,
		"r := 1 if(a) { input.a }\ns { input.b }": refused,
	} {
		got := refused
		if module, err := (rego.Module{Name: "p.rego", Text: "package p\n" + text}).Parse(); err == nil {
			got = module.RegoVersion()
		}
		if got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
