// Package fixed runs policies of type test, which return a verdict written in the manifest.
package fixed

import (
	"context"

	"acsd/internal/dispatcher"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

type policy struct{ output value.Value }

// Compiler compiles the test policies of a manifest.
type Compiler struct{ Version string }

// Compile returns a policy that answers with the verdict member of the binding or, failing that, of the definition.
func (c Compiler) Compile(_ context.Context, spec dispatcher.Spec) (dispatcher.Policy, error) {
	var problems source.Problems
	problems.Add(spec.Definition.Open("type", "verdict"))
	problems.Add(spec.Binding.Open("id", "verdict"))
	output := spec.Member("verdict")
	if spec.Binding.Defined() && !problems.Add(output.Required(value.ObjectKind)) {
		if _, err := verdict.NormalizeAs(c.Version, output.Value); err != nil {
			problems.Add(output.Errorf("%v", err))
		}
	}
	return policy{output.Value}, problems.Err()
}

func (p policy) Evaluate(context.Context, value.Value) (value.Value, error) { return p.output, nil }

func (p policy) Spells(reason string) bool {
	return reason == p.output.Get("reason").Str() || reason == p.output.Get("warnings").Lookup(value.Int(0)).Get("reason").Str()
}
