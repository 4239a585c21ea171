package rego

import (
	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/value"
)

// constantReasons returns what an operator wrote that could be a reason: every
// string in the Rego, and the members of data that are called reason or code.
func constantReasons(modules map[string]*ast.Module, data value.Value) map[string]bool {
	reasons := map[string]bool{}
	for _, module := range modules {
		ast.WalkTerms(module, func(t *ast.Term) bool {
			if s, ok := t.Value.(ast.String); ok {
				reasons[string(s)] = true
			}
			return false
		})
	}
	var visit func(v value.Value)
	visit = func(v value.Value) {
		for _, item := range v.Items() {
			visit(item)
		}
		for _, m := range v.Members() {
			if name := m.Key.Str(); name == "reason" || name == "code" {
				reasons[m.Value.Str()] = true
			}
			visit(m.Value)
		}
	}
	visit(data)
	return reasons
}
