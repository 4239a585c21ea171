// Package dispatcher is the boundary between the pipeline and the policy
// engines (specification section 12.3). Each policy type is a subpackage.
package dispatcher

import (
	"context"

	"acsd/internal/source"
	"acsd/internal/value"
)

// Policy is a compiled policy bound to one checkpoint. It is immutable, and
// nothing that one evaluation sees may affect the result of another.
type Policy interface {
	// Evaluate returns the policy's output for a policy input. The caller sees
	// the text of an error only if it is a [verdict.Error].
	Evaluate(ctx context.Context, input value.Value) (value.Value, error)

	// Spells reports whether the policy's own files hold reason as a constant.
	// Any other reason may have come from a snapshot, and stays out of telemetry.
	Spells(reason string) bool
}

// Remote marks a [Policy] that waits on the network instead of computing, and so holds no slot.
type Remote interface{ Remote() }

// Spec is what a manifest says about one policy at one checkpoint.
type Spec struct {
	Definition source.Node
	Binding    source.Node // undefined for a policy that nothing binds, which is compiled only to check it
	Files      *source.Tree
	Inline     bool // the manifest came from a caller, and is untrusted

	// Reads, if set, is told of each field of the policy input that the policy
	// is known to read, so that it can be checked against the manifest's schemas and annotators.
	Reads func(path []string, file string, line int)
}

// Member returns a member of the binding or, failing that, of the definition.
func (s Spec) Member(name string) source.Node {
	return s.Binding.Member(name).Or(s.Definition.Member(name))
}

// Compiler checks and compiles the policies of one type. Its errors are [source.Problems].
type Compiler func(ctx context.Context, spec Spec) (Policy, error)
