package store

import (
	"cmp"
	"context"
	"embed"
	"time"

	"acsd/internal/annotator"
	"acsd/internal/checkpoints"
	"acsd/internal/dispatcher"
	"acsd/internal/dispatcher/cedar"
	"acsd/internal/dispatcher/custom"
	"acsd/internal/dispatcher/fixed"
	"acsd/internal/dispatcher/rego"
	"acsd/internal/fetch"
	"acsd/internal/manifest"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/policies"
)

// Options are the server's settings for compiling any manifest.
type Options struct {
	Rego rego.Options
	// Client makes every download, and every call to an annotator or a custom policy.
	Client fetch.Client
	// MaxOutputBytes is how much of a custom policy's answer is read; zero means as much as of a file.
	MaxOutputBytes int
	// ObserveAnnotator, if set, is told of each call to an annotator that the server runs. Its error is a [verdict.Error].
	ObserveAnnotator func(name string, took time.Duration, err error)
}

func compileFile(ctx context.Context, files *source.Tree, name string, options Options) (*checkpoints.Runtime, error) {
	m, err := manifest.Load(ctx, files, options.Client, name)
	return compile(ctx, m, err, checkpoints.Toolchain{Files: files}, options)
}

// LoadURL is [Load] for one manifest on the network, which is the default one (section 2.3).
func LoadURL(ctx context.Context, reference fetch.Reference, options Options) (*Revision, error) {
	label := fetch.Display(reference.URL)
	files := source.NewTree(label, embed.FS{})
	m, err := manifest.LoadURL(ctx, files, options.Client, reference)
	runtime, err := compile(ctx, m, err, checkpoints.Toolchain{Files: files}, options)
	files.Seal()
	r := &Revision{ID: files.Digest(), files: files, options: options}
	r.Manifests = map[string]*Manifest{DefaultName: {Name: DefaultName, File: label, Revision: r.ID, Runtime: runtime, Err: err}}
	return r, r.Err()
}

// CompileInline compiles a manifest that a caller sent, against the files of r and nothing else.
func (r *Revision) CompileInline(ctx context.Context, document value.Value) (*checkpoints.Runtime, error) {
	m, err := manifest.Inline(document)
	if err != nil {
		return nil, err
	}
	return compile(ctx, m, nil, checkpoints.Toolchain{Files: r.files, Inline: true}, r.options)
}

// compile goes on past the manifest's own problems, so that one run reports those of its policies too.
func compile(ctx context.Context, m *manifest.Manifest, manifestErr error, with checkpoints.Toolchain, options Options) (*checkpoints.Runtime, error) {
	if m == nil {
		return nil, manifestErr
	}
	with.Policies = options.compilers(m.Version)
	with.Annotators = annotator.Options{Client: options.Client, Observe: options.ObserveAnnotator}.Build
	var problems source.Problems
	problems.Add(manifestErr)
	runtime, err := checkpoints.Compile(ctx, m, with)
	if problems.Add(err); len(problems) > 0 {
		return nil, problems.Err()
	}
	return runtime, nil
}

// compilers returns a compiler for each policy type, to be used for one manifest.
func (o Options) compilers(version string) map[string]dispatcher.Compiler {
	o.Rego.Library, o.Rego.Client = policies.Library, o.Client
	return map[string]dispatcher.Compiler{
		"rego":   rego.NewCompiler(o.Rego).Compile,
		"cedar":  cedar.NewCompiler(checkpoints.Names).Compile,
		"custom": custom.Options{Client: o.Client, MaxOutputBytes: cmp.Or(o.MaxOutputBytes, source.MaxFileBytes)}.Compile,
		"test":   fixed.Compiler{Version: version}.Compile,
	}
}
