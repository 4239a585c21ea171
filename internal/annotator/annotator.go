// Package annotator runs the annotators of specification section 10.
package annotator

import (
	"context"

	"acsd/internal/source"
	"acsd/internal/value"
)

// Annotator is one that the server runs. It applies its own timeout.
type Annotator interface {
	// Annotate returns the annotation for subject, which the from path selected
	// out of the preliminary policy input. The caller sees the text of an error
	// only if it is a [verdict.Error].
	Annotate(ctx context.Context, subject, preliminary value.Value) (value.Value, error)
}

// Spec is what a manifest says about one annotator at one checkpoint.
type Spec struct {
	Name        string
	Declaration source.Node
	Binding     source.Node // its members override the declaration's; undefined if no checkpoint uses the annotator
	Files       *source.Tree
	Inline      bool // the manifest came from a caller, and is untrusted
}

// Builder checks and prepares an annotator. It returns nil for one that names
// no endpoint or provider, which the host runs and sends with its request.
type Builder func(ctx context.Context, spec Spec) (Annotator, error)
