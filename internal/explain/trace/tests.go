package trace

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/topdown"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/value"
)

// Test is the result of one test rule.
type Test struct {
	*tester.Result
	Place
	Stop *Stop // where it failed, if that is known
}

// RunTests runs the program's test rules, as opa test does, and returns them in the order written.
// Each has the time and the memory of one evaluation.
func (r *Recording) RunTests(ctx context.Context, only *regexp.Regexp, timeout time.Duration) ([]Test, error) {
	ctx, stop := r.start(ctx, value.Value{})
	defer stop()
	renew := func(input value.Value) { r.meter = builtins.NewMeter(ctx, input, r.program.options.MemoryBudget) }
	r.onEvent = func(event topdown.Event) {
		r.steps = 0 // the timeout ends one test, where the limit on steps would end them all
		if expr, ok := event.Node.(*ast.Expr); event.ParentID == event.QueryID && event.Op == topdown.EnterOp {
			renew(value.Value{})
		} else if ok && event.Op == topdown.EvalOp && event.Input() != nil && expr.Operator().Equal(ast.NowNanos.Ref()) {
			renew(builtins.FromAST(event.Input().Value)) // the clock is in the input, which a test sets by with
		}
	}
	modules := map[string]*ast.Module{}
	for name, module := range r.program.Modules {
		modules[name] = withOnly(module, only)
	}
	results, err := tester.NewRunner().
		SetModules(modules).SetStore(r.program.store).SetCoverageQueryTracer(r).
		SetParallel(1).SetTimeout(timeout).CapturePrintOutput(true).RaiseBuiltinErrors(!r.program.options.Lenient).
		RunTests(ctx, nil)
	if err != nil {
		return nil, err
	}
	var tests []Test
	for result := range results {
		tests = append(tests, Test{Result: result, Place: placeOf(result.Location)})
	}
	for i, test := range tests {
		if o := r.outcomes[r.program.byPlace[test.Place]]; o != nil && test.Fail {
			tests[i].Stop = o.Stop
		}
	}
	slices.SortFunc(tests, func(a, b Test) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	return tests, ctx.Err()
}

// withOnly drops the tests whose names do not match. OPA's own filter reads a pattern as a path of several.
func withOnly(module *ast.Module, only *regexp.Regexp) *ast.Module {
	kept := *module
	kept.Rules = slices.DeleteFunc(slices.Clone(module.Rules), func(rule *ast.Rule) bool {
		name := rule.Head.Ref().String()
		return only != nil && strings.HasPrefix(strings.TrimPrefix(name, "todo_"), tester.TestPrefix) && !only.MatchString(name)
	})
	return &kept
}
