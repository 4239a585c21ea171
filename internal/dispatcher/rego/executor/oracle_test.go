package executor_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/value"
)

// oracle is OPA's interpreter.
type oracle struct {
	compiler *ast.Compiler
	data     value.Value
	lenient  bool
	prepared map[string]rego.PreparedEvalQuery
}

func (o *oracle) leniently() *oracle {
	return &oracle{compiler: o.compiler, data: o.data, lenient: true, prepared: map[string]rego.PreparedEvalQuery{}}
}

func (o *oracle) prepare(ctx context.Context, query string) (rego.PreparedEvalQuery, error) {
	if prepared, done := o.prepared[query]; done {
		return prepared, nil
	}
	data, _ := ast.JSON(builtins.ToAST(o.data).Value)
	prepared, err := rego.New(
		rego.Compiler(o.compiler), rego.Query(query), rego.Store(inmem.NewFromObject(data.(map[string]any))), rego.StrictBuiltinErrors(!o.lenient),
		rego.GenerateJSON(func(t *ast.Term, _ *rego.EvalContext) (any, error) { return t, nil }),
	).PrepareForEval(ctx)
	if err == nil {
		o.prepared[query] = prepared
	}
	return prepared, err
}

var errInterpreterPanicked = errors.New("the interpreter panicked")

func (o *oracle) eval(ctx context.Context, query string, input value.Value, options ...rego.EvalOption) (result outcome) {
	defer func() {
		if o.lenient && recover() != nil { // then no code of acsd's has run
			result.err = errInterpreterPanicked
		}
	}()
	prepared, err := o.prepare(ctx, query)
	if err != nil {
		return outcome{err: err}
	}
	if !o.lenient { // otherwise the builtins are OPA's own, too
		meter := builtins.NewMeter(ctx, input, budget)
		ctx = builtins.Interpret(ctx, &meter, builtins.Options{})
	}
	results, err := prepared.Eval(ctx, append(options, rego.EvalParsedInput(builtins.ToAST(input).Value))...)
	if len(results) == 0 {
		return outcome{err: err}
	}
	return outcome{result: builtins.FromAST(results[0].Expressions[0].Value.(*ast.Term).Value)}
}

func (o *oracle) anyFails(ctx context.Context, queries []string, input value.Value) bool {
	return slices.ContainsFunc(queries, func(query string) bool { return o.eval(ctx, query, input, exhaustively...).err != nil })
}

// beforeFailing returns the constant that the queried rule had given, if the interpreter failed in trying the same body again.
func (o *oracle) beforeFailing(ctx context.Context, query string, input value.Value) outcome {
	for _, event := range slices.Backward(o.trace(ctx, query, input)) {
		if rule, ok := event.Node.(*ast.Rule); ok && strings.HasPrefix(query, rule.Ref().String()) {
			if event.Op == topdown.RedoOp && rule.Head.DocKind() == ast.CompleteDoc && rule.Head.Value.IsGround() {
				return outcome{result: builtins.FromAST(rule.Head.Value.Value)}
			}
			break
		}
	}
	return outcome{err: errors.ErrUnsupported}
}

func (o *oracle) trace(ctx context.Context, query string, input value.Value) []*topdown.Event {
	events := topdown.NewBufferTracer()
	o.eval(ctx, query, input, rego.EvalQueryTracer(events))
	return *events
}

// calls returns each call to a function that succeeded in a query, as a query of its own.
func (o *oracle) calls(ctx context.Context, query string, input value.Value) (queries []string) {
	for _, event := range o.trace(ctx, query, input) {
		if rule, ok := event.Node.(*ast.Rule); ok && event.Op == topdown.ExitOp && len(rule.Head.Args) > 0 {
			call := append(ast.Call{ast.NewTerm(rule.Ref())}, rule.Head.Args.Copy()...)
			plugged, _ := ast.TransformVars(call, func(v ast.Var) (ast.Value, error) { return cmp.Or(event.Locals.Get(v), ast.Value(v)), nil })
			queries = append(queries, fmt.Sprint(plugged))
		}
	}
	return slices.DeleteFunc(queries, func(call string) bool { _, err := o.prepare(ctx, call); return err != nil })
}
