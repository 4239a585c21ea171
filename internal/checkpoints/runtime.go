package checkpoints

import (
	"context"
	"math"
	"slices"

	"acsd/internal/annotator"
	"acsd/internal/dispatcher"
	"acsd/internal/manifest"
	"acsd/internal/source"
	"acsd/internal/value"
)

// Runtime is a compiled manifest. It is immutable and safe to share.
type Runtime struct {
	Version string
	points  map[string]*point
	tools   map[string]tool
}

// point is one bound checkpoint, with all that can be prepared before a request.
type point struct {
	manifest.Point
	name, targetPath value.Value
	annotators       []annotator.Annotator // one for each annotation; nil where the host runs it
	policy           dispatcher.Policy
}

type tool struct {
	projected value.Value
}

// Toolchain is what compiling a manifest needs from outside it.
type Toolchain struct {
	Files      *source.Tree
	Inline     bool
	Policies   map[string]dispatcher.Compiler // by policy type
	Annotators annotator.Builder
}

// Compile prepares every checkpoint of m, and checks the parts that none uses.
func Compile(ctx context.Context, m *manifest.Manifest, with Toolchain) (*Runtime, error) {
	c := compiler{Toolchain: with, manifest: m, usedPolicies: map[string]bool{}, usedAnnotators: map[string]bool{}}
	r := &Runtime{Version: m.Version, points: map[string]*point{}, tools: map[string]tool{}}
	for name, entry := range m.Tools {
		r.tools[name] = c.tool(name, entry)
	}
	for name, config := range m.Points {
		r.points[name] = c.point(ctx, name, config)
	}
	for id := range m.Policies {
		if !c.usedPolicies[id] {
			c.policy(ctx, id, source.Node{})
		}
	}
	for name := range m.Annotators {
		if !c.usedAnnotators[name] {
			c.annotator(ctx, name, source.Node{})
		}
	}
	if err := c.problems.Err(); err != nil {
		return nil, err
	}
	return r, nil
}

// Bound returns the checkpoints that the manifest binds, in the order of [Names].
func (r *Runtime) Bound() []string {
	return slices.DeleteFunc(slices.Clone(Names), func(name string) bool { return r.points[name] == nil })
}

// Policy returns the policy bound at a checkpoint, or nil.
func (r *Runtime) Policy(checkpoint string) dispatcher.Policy {
	if p := r.points[checkpoint]; p != nil {
		return p.policy
	}
	return nil
}

type compiler struct {
	Toolchain
	manifest                     *manifest.Manifest
	usedPolicies, usedAnnotators map[string]bool
	problems                     source.Problems
}

func (c *compiler) tool(name string, entry source.Node) tool {
	return tool{projected: entry.With(constant("name"), constant(name))}
}

func (c *compiler) point(ctx context.Context, name string, config manifest.Point) *point {
	if !slices.Contains(Names, name) {
		c.problems.Add(config.Node.Errorf("is not a checkpoint%s", source.Suggest(name, Names)))
	} else if config.ToolNameFrom != nil && name != PreToolCall && name != PostToolCall {
		c.problems.Add(config.Node.Member("tool_name_from").Errorf("is valid only at %s and %s", PreToolCall, PostToolCall))
	}
	p := &point{Point: config, name: constant(name), targetPath: constant(config.Target.String())}
	for _, annotation := range config.Annotations {
		p.annotators = append(p.annotators, c.annotator(ctx, annotation.Name, annotation.Binding))
	}
	p.policy = c.policy(ctx, config.Binding.Get("id").Str(), config.Binding)
	return p
}

func (c *compiler) policy(ctx context.Context, id string, binding source.Node) dispatcher.Policy {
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
	policy, err := compile(ctx, dispatcher.Spec{Definition: definition, Binding: binding, Files: c.Files, Inline: c.Inline})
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
