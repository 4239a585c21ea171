// Package policytest runs the tests of a policy: YAML cases through the
// server's pipeline, and *_test.rego with the server's builtins.
package policytest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"acsd/internal/engine"
	"acsd/internal/explain"
	"acsd/internal/source"
)

// Options say which tests to run, and how hard.
type Options struct {
	Settings engine.Settings
	Only     *regexp.Regexp // matches the names of the tests to run; nil for all
	Mutate   bool

	MinCoverage int // percent
}

// Status is how a test ended.
type Status uint8

// The ways that a test can end.
const (
	Failed Status = iota
	Passed
	Skipped
)

// Result is the outcome of one test.
type Result struct {
	File    string
	Line    int
	Name    string
	Status  Status
	Details []string // why it failed, and what it printed
	Elapsed time.Duration
}

// Report is the outcome of a run.
type Report struct {
	Problems source.Problems // what fails the run apart from its tests, such as a policy that does not load
	Results  []Result
	Coverage Coverage
	Mutation *Mutation // nil unless it was asked for
}

// Count returns how many tests ended with status.
func (r *Report) Count(status Status) (n int) {
	for _, result := range r.Results {
		if result.Status == status {
			n++
		}
	}
	return n
}

// OK reports whether tests ran, all of them passed, and no hole was found.
func (r *Report) OK() bool {
	return len(r.Problems) == 0 && r.Count(Failed) == 0 && (r.Mutation == nil || len(r.Mutation.Holes) == 0)
}

type runner struct {
	Options
	engine    *engine.Engine
	explainer explain.Explainer
	roots     map[string]*root // by path
	report    Report
	decided   []decided // the cases that passed
}

// Run runs the tests in each path: a directory, a test file, or a manifest file, which stands for its directory.
func Run(ctx context.Context, paths []string, options Options) *Report {
	r := runner{Options: options, engine: engine.New(options.Settings), roots: map[string]*root{}}
	seen := map[string]bool{}
	for _, path := range paths {
		s, err := find(filepath.Clean(path), seen)
		if r.report.Problems.Add(err) {
			continue
		}
		for _, file := range s.cases {
			r.runCases(ctx, s, file)
		}
		r.runRego(ctx, s)
	}
	if options.Mutate {
		r.report.Mutation = r.mutate(ctx)
	}
	if !r.report.Problems.Add(ctx.Err()) && len(r.report.Problems) == 0 && r.report.Count(Passed)+r.report.Count(Failed) == 0 {
		r.report.Problems.Add(source.Problem{Message: "no test ran, which is not a pass"})
	}
	if percent := r.report.Coverage.Percent(); percent < options.MinCoverage {
		r.report.Problems.Add(fmt.Errorf("rule coverage is %d%%, below the %d%% that --min-coverage asks for", percent, options.MinCoverage))
	}
	r.report.Problems, _ = errors.AsType[source.Problems](r.report.Problems.Err()) // in order, and each once
	return &r.report
}

func (r *runner) selected(name string) bool { return r.Only == nil || r.Only.MatchString(name) }
