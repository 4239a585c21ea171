// Package explain says why a decision came out as it did.
//
// It runs the policy again on OPA's interpreter, and shows what it saw there
// only if that run reaches the verdict that was given.
package explain

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"acsd/internal/dispatcher/rego"
	"acsd/internal/engine"
	"acsd/internal/explain/trace"
	"acsd/internal/terminal"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// Bounds on one explanation.
const (
	timeLimit      = 5 * time.Second
	mostFired      = 20
	mostNearMisses = 10
	longestValue   = 120
)

// Explanation holds values from the snapshot, so it is only for whoever sent that.
type Explanation struct {
	Lines      []string `json:"lines"` // the rest in brief, safe to print on a terminal
	Fired      []Fired  `json:"fired"` // those that carry the verdict come first
	NearMisses []Miss   `json:"near_misses"`
	Prints     []Print  `json:"prints"`
}

// Fired is a rule that succeeded.
type Fired struct {
	Rule  string `json:"rule"`
	File  string `json:"file"`
	Line  int    `json:"line"`
	Value string `json:"value"`
}

// Miss is a rule that did not succeed, at the expression that stopped it.
type Miss struct {
	Rule       string   `json:"rule"`
	File       string   `json:"file"`
	Line       int      `json:"line"`
	Expression string   `json:"expression"`
	Values     []string `json:"values"`
}

// Print is the output of one call to print.
type Print struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Decision explains one decision. It compiles the policy afresh, and keeps nothing.
func Decision(ctx context.Context, d engine.Decision) Explanation {
	return new(Explainer).Decision(ctx, d)
}

// Explainer explains many decisions, and keeps what it compiles for them. It is not safe to share.
type Explainer struct {
	programs map[any]*trace.Program
}

// mostPrograms bounds what is kept when every request brings its own manifest.
const mostPrograms = 64

// Decision explains one decision.
func (e *Explainer) Decision(ctx context.Context, d engine.Decision) Explanation {
	x := Explanation{Lines: []string{}, Fired: []Fired{}, NearMisses: []Miss{}, Prints: []Print{}}
	policy, isRego := Policy(d)
	switch {
	case !policyRan(d):
		x.say("No rule gave this verdict. %s", advice(d))
	case !isRego && d.Err == nil:
		x.say("The policy at %s gave this verdict. It is not Rego, so there are no rules to follow.", checkpoint(d))
	case !isRego:
		x.say("%s", advice(d))
	default:
		ctx, cancel := context.WithTimeout(ctx, timeLimit)
		defer cancel()
		if err := e.follow(ctx, &x, policy, d); err != nil {
			x.say("The verdict stands, but no rules can be shown: %v.", err)
		}
	}
	return x
}

// Policy returns the Rego that a decision was put to, if there was any.
func Policy(d engine.Decision) (*rego.Policy, bool) {
	if d.Runtime == nil {
		return nil, false
	}
	policy, ok := d.Runtime.Policy(checkpoint(d)).(*rego.Policy)
	return policy, ok && policyRan(d)
}

func checkpoint(d engine.Decision) string { return d.PolicyInput.Get("intervention_point").Str() }

// policyRan reports whether the policy had its say, even if what it said was of no use.
func policyRan(d engine.Decision) bool {
	faults := []verdict.Reason{verdict.PolicyInvocationFailed, verdict.PolicyOutputInvalid, verdict.TransformInvalid, verdict.TransformTargetForbidden}
	return d.Runtime != nil && d.PolicyInput.Defined() && (d.Err == nil || slices.Contains(faults, verdict.Reason(d.Verdict.Reason)))
}

// Program returns policy as the interpreter runs it.
func (e *Explainer) Program(policy *rego.Policy) (*trace.Program, error) {
	var key any = policy
	if modules := policy.Sources.Modules; len(modules) > 0 {
		key = &modules[0] // the checkpoints that bind one bundle share it
	}
	if program := e.programs[key]; program != nil {
		return program, nil
	}
	if e.programs == nil || len(e.programs) == mostPrograms {
		e.programs = map[any]*trace.Program{}
	}
	program, err := trace.Parse(policy.Sources, policy.Options)
	e.programs[key] = program
	return program, err
}

var (
	errDisagrees = errors.New("following the policy rule by rule reached another result")
	errTooSlow   = errors.New("following the policy rule by rule takes too long")
)

func (e *Explainer) follow(ctx context.Context, x *Explanation, policy *rego.Policy, d engine.Decision) error {
	program, err := e.Program(policy)
	if err != nil {
		return err
	}
	run := program.Record()
	run.Prefer = func(t *ast.Term) bool { return carries(t, d.Verdict) }
	output, err := run.Evaluate(ctx, policy.Query, d.PolicyInput)
	switch _, uncompiled := errors.AsType[ast.Errors](err); {
	case ctx.Err() != nil:
		return errTooSlow
	case errors.Is(err, trace.ErrTooLarge), uncompiled: // the server drops calls to print before it checks them
		return err
	case !agrees(d, output, err):
		return errDisagrees
	}

	// The index skips most near misses, so they take a second run. So do the operands of an expression that failed.
	again := program.Record()
	again.Prefer = run.Prefer
	if failure, ok := errors.AsType[*topdown.Error](err); ok {
		again.Watch = failure.Location
	} else {
		again.TryAll = true
	}
	_, _ = again.Evaluate(ctx, policy.Query, d.PolicyInput) // what it saw before any error is still true
	if again.Watched != nil {
		if !strings.Contains(d.Verdict.Message, again.Watched.String()) {
			return errDisagrees
		}
		run = again
	}
	if d.Err != nil {
		x.addFault(d, again.Watched)
	}
	if len(run.Fired) == 0 && d.Err == nil {
		x.say("No rule fired. The verdict is the value of the query %s.", terminal.Shorten(policy.Query, longestValue))
	}
	x.addFired(fired(run, d.Verdict, output))
	if again.TryAll {
		x.addMisses(nearMisses(program, run, again))
	}
	x.addPrints(run)
	return nil
}

// agrees reports whether the interpreter's result leads to the decision that the executor reached.
func agrees(d engine.Decision, output value.Value, err error) bool {
	reason := verdict.Reason(d.Verdict.Reason)
	if err != nil || reason == verdict.PolicyInvocationFailed {
		return err != nil && reason == verdict.PolicyInvocationFailed
	}
	const largestOutput = 1 << 30
	var v verdict.Verdict
	if output, err = value.ToJSON(output, largestOutput); err == nil {
		v, err = verdict.Normalize(output)
	}
	if d.Err != nil {
		return err != nil || v.Decision == verdict.Transform
	}
	return err == nil && slices.Equal(v.AppendJSON(nil), d.Verdict.AppendJSON(nil))
}

// carries reports whether a rule's value is the verdict, or the reason for it.
func carries(t *ast.Term, v verdict.Verdict) bool {
	object, ok := t.Value.(ast.Object)
	if !ok {
		return v.Reason != "" && t.Equal(ast.StringTerm(v.Reason))
	}
	if v.Reason != "" {
		return ast.StringTerm(v.Reason).Equal(object.Get(ast.InternedTerm("reason")))
	}
	return ast.StringTerm(v.Decision.String()).Equal(object.Get(ast.InternedTerm("decision")))
}

// fired leaves out what says little: constants, helper functions and the library, unless nothing else gave the verdict.
func fired(run *trace.Recording, v verdict.Verdict, output value.Value) []*trace.Outcome {
	var decisive, others, library []*trace.Outcome
	for i, o := range run.Fired {
		gaveOutput := i == len(run.Fired)-1 && output.Defined()
		switch carried := gaveOutput || carries(o.Value, v); {
		case o.InLibrary():
			if carried && !o.Function {
				library = append(library, o)
			}
		case carried && (!o.Function || !o.Constant()):
			decisive = append(decisive, o)
		case !o.Constant() && !o.Function:
			others = append(others, o)
		}
	}
	if len(decisive) == 0 {
		decisive = library
	}
	slices.Reverse(others) // a rule succeeds after those that it depends on, so the last are nearest to the verdict
	return append(decisive, others...)
}

// nearMisses ranks the rules that never succeeded by how few of their conditions were left.
func nearMisses(program *trace.Program, runs ...*trace.Recording) (misses []*trace.Outcome) {
	for _, rule := range program.Rules {
		var furthest *trace.Outcome
		succeeded := false
		for _, run := range runs {
			o := run.Outcome(rule)
			succeeded = succeeded || o != nil && o.Times > 0
			if o != nil && o.Stop != nil && (furthest == nil || o.Stop.Passed > furthest.Stop.Passed) {
				furthest = o
			}
		}
		// A rule that fails at the first of several conditions is about something else.
		if !succeeded && furthest != nil && !rule.InLibrary() && (furthest.Stop.Passed > 0 || rule.Conditions() <= 1 || furthest.Stop.Undefined()) {
			misses = append(misses, furthest)
		}
	}
	slices.SortStableFunc(misses, func(a, b *trace.Outcome) int {
		return cmp.Or(cmp.Compare(min(b.Stop.Passed, 1), min(a.Stop.Passed, 1)), cmp.Compare(a.Conditions()-a.Stop.Passed, b.Conditions()-b.Stop.Passed))
	})
	return misses
}

// Headline returns a verdict in one line, as in "deny (over_limit): The most is 500."
func Headline(v verdict.Verdict) string {
	line := v.Decision.String()
	if v.Reason != "" {
		line += " (" + v.Reason + ")"
	}
	return strings.TrimSuffix(line+": "+v.Message, ": ")
}
