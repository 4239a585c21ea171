package rego

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	opa "github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// Policy is one query of a [Program], ready to evaluate.
type Policy struct {
	// Sources, Query and Options are enough to compile the policy again, as an explanation does.
	Sources Sources
	Query   string
	Options Options

	reasons  map[string]bool
	prepared opa.PreparedEvalQuery
}

// Prepare compiles a query, which must be one expression.
func (p *Program) Prepare(ctx context.Context, query source.Node) (*Policy, error) {
	body, err := ast.ParseBody(query.Str())
	if err != nil || len(body) != 1 {
		return nil, query.Errorf("must be one Rego expression, such as data.support.verdict")
	}
	if err := p.checkReachable(query, body); err != nil {
		return nil, err
	}
	data, err := ast.JSON(builtins.ToAST(p.Sources.Data).Value)
	if err != nil {
		return nil, err
	}
	document, _ := data.(map[string]any)
	prepared, err := opa.New(
		opa.Compiler(p.Compiler), opa.ParsedQuery(body), opa.Store(inmem.NewFromObject(document)),
		opa.StrictBuiltinErrors(!p.options.Lenient), opa.GenerateJSON(func(t *ast.Term, _ *opa.EvalContext) (any, error) { return t, nil }),
	).PrepareForEval(ctx)
	if err != nil {
		return nil, query.Errorf("%v", located(err))
	}
	return &Policy{Sources: p.Sources, Query: query.Str(), Options: p.options, reasons: p.reasons, prepared: prepared}, nil
}

// Evaluate returns the query's one result.
func (p *Policy) Evaluate(ctx context.Context, input value.Value) (value.Value, error) {
	results, err := p.prepared.Eval(ctx, opa.EvalParsedInput(builtins.ToAST(input).Value))
	if failure, ok := errors.AsType[*topdown.Error](err); ok && ctx.Err() == nil {
		return value.Value{}, verdict.PolicyInvocationFailed.Errorf("%v", problemAt(failure.Location, failure.Code))
	}
	switch {
	case err != nil:
		return value.Value{}, err
	case len(results) == 0:
		return value.Value{}, verdict.PolicyInvocationFailed.Errorf("the query %s is undefined; give the rule a default", p.Query)
	case len(results) > 1:
		return value.Value{}, verdict.PolicyInvocationFailed.Errorf("the query %s has more than one result", p.Query)
	}
	result, _ := results[0].Expressions[0].Value.(*ast.Term)
	return builtins.FromAST(result.Value), nil
}

// Spells reports whether reason is a constant in the policy's Rego, data or query.
func (p *Policy) Spells(reason string) bool {
	return p.reasons[reason] || strings.Contains(p.Query, strconv.Quote(reason))
}
