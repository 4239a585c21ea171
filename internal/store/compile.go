package store

import (
	"context"

	"acsd/internal/annotator"
	"acsd/internal/checkpoints"
	"acsd/internal/dispatcher"
	"acsd/internal/dispatcher/fixed"
	"acsd/internal/dispatcher/rego"
	"acsd/internal/manifest"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/policies"
)

// Options are the server's settings for compiling any manifest.
type Options struct {
	Rego rego.Options
}

func compileFile(ctx context.Context, files *source.Tree, name string, options Options) (*checkpoints.Runtime, error) {
	m, err := manifest.Load(ctx, files, name)
	return compile(ctx, m, err, toolchain(files, options))
}

// CompileInline compiles a manifest that a caller sent, against the files of r and nothing else.
func (r *Revision) CompileInline(ctx context.Context, document value.Value) (*checkpoints.Runtime, error) {
	m, err := manifest.Inline(document)
	if err != nil {
		return nil, err
	}
	with := toolchain(r.files, r.options)
	with.Inline = true
	return compile(ctx, m, nil, with)
}

// compile goes on past the manifest's own problems, so that one run reports those of its policies too.
func compile(ctx context.Context, m *manifest.Manifest, manifestErr error, with checkpoints.Toolchain) (*checkpoints.Runtime, error) {
	if m == nil {
		return nil, manifestErr
	}
	var problems source.Problems
	problems.Add(manifestErr)
	runtime, err := checkpoints.Compile(ctx, m, with)
	if problems.Add(err); len(problems) > 0 {
		return nil, problems.Err()
	}
	return runtime, nil
}

func toolchain(files *source.Tree, options Options) checkpoints.Toolchain {
	options.Rego.Library = policies.Library
	return checkpoints.Toolchain{
		Files: files,
		Policies: map[string]dispatcher.Compiler{
			"rego": rego.NewCompiler(options.Rego).Compile,
			"test": fixed.Compile,
		},
		Annotators: annotator.Build,
	}
}
