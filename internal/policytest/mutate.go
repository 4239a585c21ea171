package policytest

import (
	"context"
	"slices"

	"acsd/internal/explain"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// maxFields bounds one case, since each of its mutants is as large as itself.
const maxFields = 5000

// Mutation is what came of garbling the cases that are denied or escalated.
type Mutation struct {
	Cases, Mutants int
	Holes          []Hole
	accepted       map[[3]string]bool // by file, verdict and field, as holes are counted
}

// Hole is the changes that get one case allowed.
type Hole struct {
	File     string
	Line     int
	Name     string
	Was      string   // the case's own verdict
	Findings []string // each as an entry of accept
}

// finding is one change to one field that gets a case allowed.
type finding struct {
	field
	change change
}

func stops(d verdict.Decision) bool { return d == verdict.Deny || d == verdict.Escalate }

func (r *runner) mutate(ctx context.Context) *Mutation {
	m := &Mutation{accepted: map[[3]string]bool{}}
	allowed := map[action][]value.Value{}
	for _, c := range r.decided {
		if !stops(c.decision.Verdict.Decision) {
			allowed[c.action()] = append(allowed[c.action()], c.document())
		}
	}
	read := map[any][]string{} // by policy
	for _, c := range r.decided {
		// A case that ends in an error is garbled already.
		if v := c.decision.Verdict; !stops(v.Decision) || verdict.IsReserved(v.Reason) {
			continue
		}
		policy, isRego := explain.Policy(c.decision)
		if _, done := read[policy]; isRego && !done {
			if program, err := r.explainer.Program(policy); err == nil { // otherwise it is already a problem
				read[policy] = namesRead(program)
			}
		}
		probe := prober{runner: r, decided: c, allowed: allowed[c.action()], tally: m}
		findings, err := probe.findings(ctx, read[policy])
		if !r.report.Problems.Add(err) {
			m.add(c, probe.fold(findings))
		}
	}
	if m.Cases == 0 && len(r.report.Problems) == 0 && r.report.Count(Failed) == 0 {
		r.report.Problems.Add(source.Problem{Message: "--mutate needs a YAML case that a rule denies or escalates, and there is none"})
	}
	return m
}

// action is what makes two cases comparable.
type action struct{ revision, manifest, checkpoint, tool string }

func (c decided) action() action {
	return action{c.revision.ID, c.decision.Manifest, c.request.Checkpoint, c.request.Snapshot.Get("tool_call").Get("name").Str()}
}

// document is the part of a case that is mutated.
func (c decided) document() value.Value {
	return value.Object(value.Field("snapshot", c.request.Snapshot), value.Field("annotations", value.Object(slices.Clone(c.request.Annotations.Members())...)))
}

// target returns the steps from the document to the policy target.
func (c decided) target() []value.Value {
	path, _ := value.ParsePath(c.decision.PolicyInput.Get("policy_target").Get("path").Str()) // the manifest's own, which parsed
	return append([]value.Value{value.String("snapshot")}, path.Steps...)
}

// prober tries the mutants of one case.
type prober struct {
	*runner
	decided
	allowed []value.Value // the documents of comparable cases that are expected to go ahead
	tally   *Mutation
}

func (p prober) findings(ctx context.Context, read []string) (findings []finding, err error) {
	document := p.document()
	var roots []field
	size := 0
	for _, m := range document.Members() {
		roots = append(roots, field{m.Key.Str(), []value.Value{m.Key}, m.Value})
		size += len(roots[len(roots)-1].fields(nil, nil))
	}
	if size > maxFields {
		return nil, p.Errorf("has %d fields, and --mutate takes %d; cut the snapshot down", size, maxFields)
	}
	p.tally.Cases++
	for _, root := range roots {
		for _, f := range root.fields(nil, read) {
			for _, c := range changes {
				if to, applies := c.apply(f); applies && ctx.Err() == nil {
					p.tally.Mutants++
					if mutant := put(document, f.steps, to); p.goesAhead(ctx, mutant) && !p.harmless(ctx, finding{f, c}, mutant) {
						findings = append(findings, finding{f, c})
					}
				}
			}
		}
	}
	return findings, nil
}

func (p prober) ask(ctx context.Context, document value.Value) verdict.Verdict {
	request := p.request
	request.Snapshot, request.Annotations = document.Get("snapshot"), document.Get("annotations")
	request.Annotated = p.decision.PolicyInput.Get("annotations") // or each mutant would be a call to a paid service
	return p.decide(ctx, p.revision, request).Verdict
}

func (p prober) goesAhead(ctx context.Context, document value.Value) bool {
	return !stops(p.ask(ctx, document).Decision)
}

// unwelcome reports whether a schema denied the case for having f at all, whatever its value.
func (p prober) unwelcome(ctx context.Context, f field) bool {
	return p.decision.Err != nil && p.ask(ctx, put(p.document(), f.steps, value.Array(f.value))).Message == p.decision.Verdict.Message
}

// harmless reports whether an allowed mutant is another request, rather than the same one in disguise.
//
// Beyond what the cases and schemas say outright, only taking something out of the policy target
// can be that. The rest of the snapshot is the host's word about the action, and losing it must not help.
func (p prober) harmless(ctx context.Context, f finding, mutant value.Value) bool {
	if slices.ContainsFunc(p.allowed, func(allowed value.Value) bool { return value.Equal(allowed, mutant) }) {
		return true
	}
	if f.change == drop && p.unwelcome(ctx, f.field) {
		return true
	}
	target := p.target()
	if !f.change.erases() || !f.value.Defined() || len(target) == 1 || !f.within(target) {
		return false
	}
	// What was objected to is gone: a command that is not sent does no more than an empty one.
	if p.goesAhead(ctx, put(p.document(), f.steps, emptied(f.value))) {
		return true
	}
	// The author has shown the action going ahead without this argument, so it is optional.
	optional := slices.ContainsFunc(p.allowed, func(allowed value.Value) bool { return !get(allowed, f.steps).Defined() })
	return optional && !f.isElement() && (f.change == drop || p.goesAhead(ctx, put(p.document(), f.steps, value.Value{})))
}

// fold leaves one finding for each cause. If a policy allows a field to go
// missing, it also allows any change to a parent, which hides that field.
// The target or the arguments as a string stay, because hosts do send them so.
func (p prober) fold(findings []finding) []finding {
	target := p.target()
	return slices.DeleteFunc(slices.Clone(findings), func(parent finding) bool {
		if parent.change == stringify && (slices.EqualFunc(parent.steps, target, value.Equal) || parent.name == "snapshot.tool_call.args") {
			return false
		}
		return slices.ContainsFunc(findings, func(f finding) bool {
			return len(f.steps) > len(parent.steps) && f.within(parent.steps) && (f.change == drop || f.change == parent.change)
		})
	})
}
