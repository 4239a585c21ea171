package builtins

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"acsd/internal/value"
)

var interpreterInput = term(`{"snapshot": {"timestamp": "1970-01-01T00:00:01Z"}, "nothing": null, "list": [1, [2]]}`)

// evaluate returns the outcome of a query that sets x.
func evaluate(ctx context.Context, query string, strict bool) string {
	results, err := rego.New(
		rego.Query(query), rego.ParsedInput(ToAST(interpreterInput).Value), rego.StrictBuiltinErrors(strict),
		rego.GenerateJSON(func(t *ast.Term, _ *rego.EvalContext) (any, error) { return t, nil }),
	).Eval(ctx)
	if len(results) == 0 {
		return outcome(value.Value{}, err)
	}
	x, _ := results[0].Bindings["x"].(*ast.Term)
	return x.String()
}

func TestInterpret(t *testing.T) {
	for _, c := range []struct{ query, strict, lenient string }{
		{`x := input.nothing > 1`, failed, "false"},
		{`x := lower(input.nothing)`, failed, "undefined"},
		{`x := upper("a")`, `"A"`, `"A"`},
		{`x := time.now_ns()`, "1000000000", "1000000000"},
		{`x := time.now_ns() with time.now_ns as 5`, "5", "5"},
		{`x := count(numbers.range(1, 1000000000))`, limited, limited},
		{`x := rand.intn("a", 2)`, halted, halted},
		{`x := [p | walk(input.list, [p, 2])]`, "[[1, 0]]", "[[1, 0]]"},
		{`x := [v | walk(input.list, [_, v]); count(numbers.range(1, 1000000000)) > 0]`, limited, limited},
		{`trace("note"); x := object.get(input, ["list", 1], 0)`, "[2]", "[2]"},
	} {
		for lenient, want := range map[bool]string{false: c.strict, true: c.lenient} {
			m := NewMeter(t.Context(), interpreterInput, testBudget)
			if got := evaluate(Interpret(t.Context(), &m, Options{Lenient: lenient}), c.query, !lenient); got != want {
				t.Errorf("%s (lenient: %t) = %s, want %s", c.query, lenient, got, want)
			}
		}
	}
}

func TestInterpretKeepsSharedStructure(t *testing.T) {
	var query strings.Builder
	for i := range 50 {
		fmt.Fprintf(&query, "a%d := array.concat([object.get({1: a%d}, 1, 0)], [a%[2]d]); ", i+1, i)
	}
	ctx := Interpret(t.Context(), newMeter(t), Options{})
	if got := evaluate(ctx, "x := [n | a0 := input.list; "+query.String()+"n := count(a50)]", true); got != "[2]" {
		t.Error(got)
	}
}

func TestOPAIsOtherwiseUnchanged(t *testing.T) {
	if got := evaluate(t.Context(), `x := [input.nothing > 1, time.now_ns() > 1000000000]`, true); got != "[false, true]" {
		t.Error(got)
	}
}
