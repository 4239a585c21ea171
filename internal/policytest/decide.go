package policytest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/engine"
	"acsd/internal/explain"
	"acsd/internal/source"
	"acsd/internal/store"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// decided is a case with its decision.
type decided struct {
	testCase
	revision *store.Revision
	decision engine.Decision
}

func (r *runner) runCases(ctx context.Context, s *suite, file string) {
	cases, err := readCases(file)
	r.report.Problems.Add(err)
	for _, c := range cases {
		if !r.selected(c.name) || ctx.Err() != nil {
			continue
		}
		if revision := r.revisionFor(ctx, s, &c); revision != nil {
			r.report.Results = append(r.report.Results, r.runCase(ctx, decided{testCase: c, revision: revision}))
		}
	}
}

// revisionFor loads the root that a case is about. If there is none, the report says why.
func (r *runner) revisionFor(ctx context.Context, s *suite, c *testCase) *store.Revision {
	path, name := s.manifestAbove(c.file), c.request.Manifest.Str()
	switch dir := filepath.Dir(c.file); {
	case name != "" && s.manifestFile == "" && hasManifest(filepath.Join(dir, name)):
		path = dir
	case path == "":
		r.report.Problems.Add(source.Problem{File: c.file, Message: "there is no manifest.yaml beside or above these cases; " +
			"give acsd test the manifest file, or name a NAME/manifest.yaml in each case's manifest member"})
		return nil
	case name != "" && !hasManifest(filepath.Join(path, name)) && hasManifest(filepath.Join(path, "..", name)):
		path = filepath.Join(path, "..") // the case lies beside one manifest of a root that has several
	}
	return r.load(ctx, path).Revision
}

func (r *runner) runCase(ctx context.Context, c decided) Result {
	start := time.Now()
	c.decision = r.decide(ctx, c.revision, c.request)
	result := Result{File: c.file, Line: c.Line(), Name: c.name, Status: Passed, Elapsed: time.Since(start)}
	result.Details = r.cover(ctx, c.decision)
	if differences := compare(c.Get("expect"), c.decision); len(differences) > 0 {
		result.Status, result.Details = Failed, append(differences, r.explainer.Decision(ctx, c.decision).Lines...)
	} else {
		r.decided = append(r.decided, c)
	}
	return result
}

// decide takes its own copy of the request, in which the engine starts the clock.
func (r *runner) decide(ctx context.Context, revision *store.Revision, request engine.Request) engine.Decision {
	return r.engine.Decide(ctx, revision, &request)
}

// cover notes the rules that a decision fires, and returns what they print.
func (r *runner) cover(ctx context.Context, d engine.Decision) (printed []string) {
	policy, ok := explain.Policy(d)
	if !ok {
		return nil
	}
	program, err := r.explainer.Program(policy)
	if r.report.Problems.Add(err) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.Settings.Timeout)
	defer cancel()
	run := program.Record()
	_, err = run.Evaluate(ctx, policy.Query, d.PolicyInput)
	// The engine has judged any other error. This one is in a call to print, which the server never compiles.
	if _, uncompiled := errors.AsType[ast.Errors](err); uncompiled {
		r.report.Problems.Add(err)
	}
	r.report.Coverage.add(run)
	for _, p := range run.Prints {
		printed = append(printed, fmt.Sprintf("print %s  %s", p.Place, p.Text))
	}
	return printed
}

// compare returns how a decision differs from what was expected. A member that is left out is not compared.
func compare(expect value.Value, d engine.Decision) (differences []string) {
	text := func(s string) value.Value {
		if s == "" {
			return value.Null()
		}
		return value.String(s)
	}
	got := map[string]value.Value{
		"decision": text(d.Verdict.Decision.String()), "reason": text(d.Verdict.Reason), "message": text(d.Verdict.Message),
		"transformed_policy_target": d.Transformed, "result_labels": value.Array(d.Verdict.ResultLabels.Items()...),
	}
	for _, name := range expectable {
		want := expect.Get(name)
		if want.Defined() && (want.Present() || got[name].Present() && got[name].String() != "[]") {
			differences = diff(differences, name, want, got[name])
		}
	}
	// Otherwise a slip in the snapshot would pass for the deny that was meant.
	if verdict.IsReserved(d.Verdict.Reason) && len(differences) == 0 && !expect.Get("reason").Present() {
		differences = append(differences, "the deny is an error, not a rule's; if that is meant, expect its reason")
	}
	if len(differences) == 0 {
		return nil
	}
	return append(differences, "verdict   "+explain.Headline(d.Verdict))
}
