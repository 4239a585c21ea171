// Package cedar runs policies of type cedar (specification section 12.4) on cedar-go.
package cedar

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/schema/resolved"
	"github.com/cedar-policy/cedar-go/x/exp/schema/validate"

	"acsd/internal/dispatcher"
	"acsd/internal/source"
	"acsd/internal/value"
)

// Compiler compiles the Cedar policies of one manifest. The bindings of a policy share the work.
type Compiler struct {
	checkpoints []string
	programs    map[string]*program
}

// NewCompiler returns a Compiler for one manifest. The names of the checkpoints are the default mapping's actions.
func NewCompiler(checkpoints []string) *Compiler {
	return &Compiler{checkpoints: checkpoints, programs: map[string]*program{}}
}

// program is a policy definition, compiled.
type program struct {
	rules    []*rule // in the order written
	byID     map[types.PolicyID]*rule
	steps    []step
	needs    need // what the rules read of the context
	entities types.EntityMap
	schema   *resolved.Schema // or nil
	reasons  map[string]bool
	problems source.Problems
}

var fileMembers = []string{"policy_path", "entities_path", "schema_path"}

// Compile is a [dispatcher.Compiler].
func (c *Compiler) Compile(ctx context.Context, spec dispatcher.Spec) (dispatcher.Policy, error) {
	if err := checkMembers(spec); err != nil {
		return nil, err
	}
	key := spec.Definition.File() + spec.Definition.String()
	if c.programs[key] == nil {
		c.programs[key] = load(ctx, spec)
	}
	p := &policy{program: c.programs[key]}
	problems := append(source.Problems(nil), p.problems...)
	p.mapping = readMapping(spec, &problems)
	// Such a policy would never apply, and a forbid that never applies permits.
	if envelope := p.needs.members["envelope"]; spec.Binding.Defined() && p.mapping.context == nil && envelope.readsInside() {
		problems.Add(spec.Binding.Errorf(
			"the policy reads context.envelope, which the default mapping leaves out; add context: $snap to the binding or to the policy's query"))
	}
	if action := p.mapping.action; spec.Binding.Defined() && action.kind == "" && action.id == nil {
		problems.Add(p.checkActions(c.checkpoints))
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	if spec.Reads != nil {
		for _, name := range p.annotationsRead() {
			spec.Reads([]string{"annotations", name}, spec.Definition.File(), 0)
		}
	}
	return p, nil
}

func (p *program) annotationsRead() (names []string) {
	for member, needed := range p.needs.members {
		if name, flat := strings.CutPrefix(member, "annotations."); flat {
			names = append(names, name)
		} else if member == "annotations" {
			names = slices.AppendSeq(names, maps.Keys(needed.members))
		}
	}
	return names
}

// checkActions refuses the first action that is a misspelled checkpoint. Any other may be meant for another binding's mapping.
func (p *program) checkActions(checkpoints []string) error {
	for _, r := range p.rules {
		for _, action := range r.actions {
			name := string(action.ID)
			if _, declared := p.entities[action]; action.Type == "Action" && !declared && !slices.Contains(checkpoints, name) && source.Nearest(name, checkpoints) != "" {
				return r.errorf("names %s, which is no checkpoint%s", action, source.Suggest(name, checkpoints))
			}
		}
	}
	return nil
}

func checkMembers(spec dispatcher.Spec) error {
	var problems source.Problems
	definition := spec.Definition
	problems.Add(definition.Closed(append([]string{"type", "policy_set", "query"}, fileMembers...)...))
	problems.Add(spec.Binding.Open(append([]string{"id", "query"}, accessors...)...))
	if definition.Get("policy_set").Present() == definition.Get("policy_path").Present() {
		problems.Add(definition.Errorf("needs exactly one of policy_set and policy_path"))
	}
	for _, name := range append([]string{"policy_set"}, fileMembers...) {
		problems.Add(definition.Member(name).Optional(value.StringKind))
		if member := spec.Binding.Member(name); member.Present() {
			problems.Add(member.Errorf("belongs in the policy's definition, not in a binding"))
		}
		if member := definition.Member(name); spec.Inline && name != "policy_set" && member.Present() {
			problems.Add(member.Errorf("an inline manifest cannot name a file"))
		}
	}
	return problems.Err()
}

func load(ctx context.Context, spec dispatcher.Spec) *program {
	p := &program{byID: map[types.PolicyID]*rule{}, reasons: map[string]bool{noMatch: true}}
	p.loadSchema(spec.Files, spec.Definition.Member("schema_path"))
	p.loadEntities(spec.Files, spec.Definition.Member("entities_path"))
	parser := parser{program: p, untrusted: spec.Inline}
	if p.schema != nil {
		parser.validator = validate.New(p.schema)
	}
	written := spec.Definition.Member("policy_set").Or(spec.Definition.Member("policy_path"))
	if spec.Definition.Get("policy_set").Present() {
		parser.parse(ctx, written.Str(), func(line int, message string) error { return written.Errorf("line %d: %s", line, message) })
	} else {
		p.problems.Add(written.Locate(parser.parseFiles(ctx, spec.Files, written.Path())))
	}
	if len(p.rules) == 0 && len(p.problems) == 0 {
		p.problems.Add(written.Errorf("holds no Cedar policy, so it would deny everything"))
	}
	return p
}

// parseFiles reads one file, or the .cedar files below a directory in name order.
func (p parser) parseFiles(ctx context.Context, files *source.Tree, root string) error {
	names, err := files.Under(root)
	if err != nil {
		return err
	}
	for _, name := range names {
		if name != root && path.Ext(name) != ".cedar" {
			continue
		}
		data, err := files.Read(name)
		if err != nil {
			return err
		}
		display := files.Display(name)
		p.parse(ctx, string(source.Text(data)), func(line int, message string) error {
			return source.Problem{File: display, Line: line, Message: message}
		})
	}
	return nil
}

// locator places a message at a line of some Cedar text.
type locator func(line int, message string) error

func (at locator) errorf(line int, format string, args ...any) error {
	return at(line, fmt.Sprintf(format, args...))
}
