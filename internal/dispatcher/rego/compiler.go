// Package rego runs policies of type rego. OPA parses and checks them at load.
package rego

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"acsd/internal/dispatcher"
	"acsd/internal/fetch"
	"acsd/internal/source"
	"acsd/internal/value"
)

// Options are the server's settings for all Rego. No manifest can change them (section 21).
type Options struct {
	// Library holds the modules of data.acsd, which any policy may import.
	Library fs.FS
	// Client downloads each bundle_url.
	Client fetch.Client
	// MemoryBudget is how many bytes one evaluation may allocate.
	MemoryBudget int
	// Lenient restores OPA's behaviour: a failing builtin is undefined, and any two values can be ordered.
	Lenient bool
	// Swallowed, if set, is called for each error that Lenient hides.
	Swallowed func()
}

// Compiler compiles the Rego policies of one manifest. Bindings that name the same files share the work.
type Compiler struct {
	options  Options
	programs map[string]loaded
}

type loaded struct {
	program *Program
	err     error
}

// NewCompiler returns a Compiler for one manifest.
func NewCompiler(options Options) *Compiler {
	return &Compiler{options: options, programs: map[string]loaded{}}
}

var plainReference = regexp.MustCompile(`^data(\.[A-Za-z_]\w*|\["[\w .:/-]*"\])+$`)

// Compile is a [dispatcher.Compiler].
func (c *Compiler) Compile(ctx context.Context, spec dispatcher.Spec) (dispatcher.Policy, error) {
	var problems source.Problems
	problems.Add(checkMembers(spec))
	query := spec.Member("query")
	if spec.Binding.Defined() || query.Present() {
		if !problems.Add(query.Required(value.StringKind)) && spec.Inline && !plainReference.MatchString(query.Str()) {
			problems.Add(query.Errorf("in an inline manifest a query must be a plain reference, such as data.support.verdict"))
		}
	}
	if spec.Inline && len(problems) > 0 {
		return nil, problems.Err()
	}
	program, err := c.program(ctx, spec)
	if problems.Add(err) || query.Kind() != value.StringKind {
		return nil, problems.Err()
	}
	policy, err := program.Prepare(ctx, query)
	if problems.Add(err); len(problems) > 0 {
		return nil, problems.Err()
	}
	if spec.Reads != nil {
		program.reportReads(query.Str(), spec.Reads)
	}
	return policy, nil
}

func checkMembers(spec dispatcher.Spec) error {
	var problems source.Problems
	problems.Add(spec.Definition.Open("type", "query", "bundle", "bundle_url", "data", "data_paths"))
	problems.Add(spec.Binding.Open("id", "query", "data", "data_paths"))
	refuse := func(in source.Node, why string, names ...string) {
		for _, name := range names {
			if member := in.Member(name); member.Present() {
				problems.Add(member.Errorf("%s", why))
			}
		}
	}
	refuse(spec.Definition, "belongs to a policy of type cedar", "policy_set", "policy_path", "entities_path", "schema_path")
	refuse(spec.Binding, "belongs in the policy's definition, not in a binding", "bundle", "bundle_url")
	if spec.Definition.Get("bundle").Present() {
		refuse(spec.Definition, "a policy has a bundle or a bundle_url, not both", "bundle_url")
	}
	if spec.Inline {
		refuse(spec.Definition, "an inline manifest cannot name a URL", "bundle_url")
		for _, in := range []source.Node{spec.Definition, spec.Binding} {
			refuse(in, "an inline manifest cannot name a file; put the data in its bundle", "data", "data_paths")
		}
		if bundle := spec.Definition.Member("bundle"); !fs.ValidPath(bundle.Path()) {
			problems.Add(bundle.Errorf("in an inline manifest a bundle must be inside the policy root"))
		}
	}
	return problems.Err()
}

func (c *Compiler) program(ctx context.Context, spec dispatcher.Spec) (*Program, error) {
	bundle, remote := spec.Definition.Member("bundle"), spec.Definition.Member("bundle_url")
	// As in the reference runtime, a binding that names any data replaces all of the definition's.
	owner := spec.Definition
	if spec.Binding.Get("data").Present() || spec.Binding.Get("data_paths").Present() {
		owner = spec.Binding
	}
	paths := slices.Concat(owner.Member("data").Elements(), owner.Member("data_paths").Elements())

	var problems source.Problems
	problems.Add(bundle.Optional(value.StringKind))
	key := fmt.Sprintf("%t %q %s", bundle.Present(), bundle.Path(), remote.Value)
	for _, p := range paths {
		problems.Add(p.Required(value.StringKind))
		key += fmt.Sprintf(" %q", p.Path())
	}
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	if _, done := c.programs[key]; !done {
		program, err := c.load(ctx, spec.Files, bundle, remote, paths)
		c.programs[key] = loaded{program, err}
	}
	return c.programs[key].program, c.programs[key].err
}

func (c *Compiler) load(ctx context.Context, files *source.Tree, bundle, remote source.Node, paths []source.Node) (*Program, error) {
	g := gatherer{Sources: Sources{Data: value.Object()}}
	if bundle.Present() {
		g.problems.Add(bundle.Locate(g.addBundle(files, bundle.Path())))
	} else if remote.Present() {
		g.problems.Add(g.addRemoteBundle(ctx, files, c.options.Client, remote))
	}
	for _, p := range paths {
		g.problems.Add(p.Locate(g.addPath(files, p.Path())))
	}
	if len(g.problems) > 0 {
		for _, module := range g.Modules {
			_, err := module.Parse()
			g.problems.Add(located(err))
		}
		return nil, g.problems.Err()
	}
	return NewProgram(g.Sources, c.options)
}
