package checkpoints

import (
	"context"
	"math"
	"slices"

	"acsd/internal/annotator"
	"acsd/internal/dispatcher"
	"acsd/internal/grant"
	"acsd/internal/manifest"
	"acsd/internal/schema"
	"acsd/internal/source"
	"acsd/internal/value"
)

// Toolchain is what compiling a manifest needs from outside it.
type Toolchain struct {
	Files      *source.Tree
	Inline     bool
	Policies   map[string]dispatcher.Compiler // by policy type
	Annotators annotator.Builder
}

// Compile prepares every checkpoint of m, and checks the parts that none uses.
func Compile(ctx context.Context, m *manifest.Manifest, with Toolchain) (*Runtime, error) {
	r := &Runtime{Version: m.Version, points: map[string]*point{}, tools: map[string]tool{}}
	c := compiler{
		Toolchain: with, manifest: m, runtime: r, schemas: schema.NewCompiler(with.Files, with.Inline),
		usedPolicies: map[string]bool{}, usedAnnotators: map[string]bool{}, reads: map[fieldRead]string{},
	}
	for name, entry := range m.Tools {
		r.tools[name] = c.tool(name, entry)
	}
	// Schemas come first, since each policy is checked against all of them.
	for name, config := range m.Points {
		r.points[name] = c.point(name, config)
	}
	for _, p := range r.points {
		c.bind(ctx, p)
	}
	c.checkUnused(ctx)
	for read, problem := range c.reads {
		if problem != "" {
			c.problems.Add(source.Problem{File: read.file, Line: read.line, Message: problem})
		}
	}
	var err error
	r.Approvers, err = grant.NewVerifier(m.Approval, with.Files, with.Inline)
	if c.problems.Add(err); len(c.problems) > 0 {
		return nil, c.problems.Err()
	}
	return r, nil
}

type compiler struct {
	Toolchain
	manifest                     *manifest.Manifest
	runtime                      *Runtime
	schemas                      *schema.Compiler
	usedPolicies, usedAnnotators map[string]bool
	hasSchemas                   bool
	reads                        map[fieldRead]string // what is wrong with each, if anything
	problems                     source.Problems
}

func (c *compiler) tool(name string, entry source.Node) tool {
	t := tool{projected: entry.With(constant("name"), constant(name)), arguments: c.schema(entry, "args_schema")}
	if calls, bound := c.manifest.Points[PreToolCall]; t.arguments != nil && bound && calls.ToolNameFrom == nil {
		c.problems.Add(calls.Node.Errorf("needs tool_name_from, or no tool's args_schema would ever be checked"))
	}
	return t
}

func (c *compiler) point(name string, config manifest.Point) *point {
	if !slices.Contains(Names, name) {
		c.problems.Add(config.Node.Errorf("is not a checkpoint%s", source.Suggest(name, Names)))
	} else if config.ToolNameFrom != nil && name != PreToolCall && name != PostToolCall {
		c.problems.Add(config.Node.Member("tool_name_from").Errorf("is valid only at %s and %s", PreToolCall, PostToolCall))
	}
	return &point{
		Point: config, name: constant(name), targetPath: constant(config.Target.String()),
		arguments: argumentsPath(config.Target), snapshotSchema: c.schema(config.Binding, "snapshot_schema"),
	}
}

func (c *compiler) bind(ctx context.Context, p *point) {
	for _, annotation := range p.Annotations {
		p.annotators = append(p.annotators, c.annotator(ctx, annotation.Name, annotation.Binding))
	}
	spec := dispatcher.Spec{Binding: p.Binding}
	if c.hasSchemas || len(c.manifest.Annotators) > 0 {
		spec.Reads = func(path []string, file string, line int) { c.noteRead(p, path, file, line) }
	}
	p.policy = c.policy(ctx, p.Binding.Get("id").Str(), spec)
}

func (c *compiler) checkUnused(ctx context.Context) {
	for id, definition := range c.manifest.Policies {
		if misplaced := definition.Member("snapshot_schema"); misplaced.Present() {
			c.problems.Add(misplaced.Errorf("belongs in a checkpoint's binding, beside the policy's id"))
		}
		if !c.usedPolicies[id] {
			c.policy(ctx, id, dispatcher.Spec{})
		}
	}
	for name := range c.manifest.Annotators {
		if !c.usedAnnotators[name] {
			c.annotator(ctx, name, source.Node{})
		}
	}
}

func (c *compiler) policy(ctx context.Context, id string, spec dispatcher.Spec) dispatcher.Policy {
	definition, sound := c.manifest.Policies[id]
	if !sound || c.problems.Add(ctx.Err()) {
		return nil // the problem is already on record
	}
	c.usedPolicies[id] = true
	compile := c.Policies[definition.Get("type").Str()]
	if compile == nil {
		c.problems.Add(definition.Member("type").Errorf("policies of this type are not supported here"))
		return nil
	}
	spec.Definition, spec.Files, spec.Inline = definition, c.Files, c.Inline
	policy, err := compile(ctx, spec)
	c.problems.Add(err)
	return policy
}

func (c *compiler) annotator(ctx context.Context, name string, binding source.Node) annotator.Annotator {
	c.usedAnnotators[name] = true
	built, err := c.Annotators(ctx, annotator.Spec{
		Name: name, Declaration: c.manifest.Annotators[name], Binding: binding, Files: c.Files, Inline: c.Inline,
	})
	c.problems.Add(err)
	return built
}

// constant returns s measured once, so that no request has to measure it.
func constant(s string) value.Value {
	v, _ := value.ToJSON(value.String(s), math.MaxInt) // a string is always JSON
	return v
}
