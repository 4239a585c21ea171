package rego

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/dispatcher/rego/executor"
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
	compiled *executor.Program
}

// Prepare compiles a query, which must be one expression.
func (p *Program) Prepare(ctx context.Context, query source.Node) (*Policy, error) {
	if policy := p.policies[query.Str()]; policy != nil {
		return policy, nil
	}
	body, err := ast.ParseBody(query.Str())
	if err != nil || len(body) != 1 {
		return nil, query.Errorf("must be one Rego expression, such as data.support.verdict")
	}
	if err := p.checkReachable(query, body); err != nil {
		return nil, err
	}
	options := executor.Options{MemoryBudget: p.options.MemoryBudget, Lenient: p.options.Lenient, Swallowed: p.options.Swallowed}
	compiled, err := executor.Compile(ctx, p.Compiler, body, p.Sources.Data, options)
	if _, placed := errors.AsType[source.Problems](err); placed {
		return nil, err
	} else if err != nil {
		return nil, query.Errorf("%v", located(err))
	}
	policy := &Policy{Sources: p.Sources, Query: query.Str(), Options: p.options, reasons: p.reasons, compiled: compiled}
	p.policies[policy.Query] = policy
	return policy, nil
}

// Evaluate returns the query's one result.
func (p *Policy) Evaluate(ctx context.Context, input value.Value) (value.Value, error) {
	results, err := p.compiled.Run(ctx, input)
	switch {
	case err != nil:
		return value.Value{}, err
	case len(results) == 0:
		return value.Value{}, verdict.PolicyInvocationFailed.Errorf("the query %s is undefined; give the rule a default", p.Query)
	case len(results) > 1:
		return value.Value{}, verdict.PolicyInvocationFailed.Errorf("the query %s has more than one result", p.Query)
	}
	if result := results[0].Get(executor.FirstValue); result.Defined() {
		return result, nil
	}
	return value.Bool(true), nil // an expression with no value of its own, such as an assignment, has held
}

// Spells reports whether reason is a constant in the policy's Rego, data or query.
func (p *Policy) Spells(reason string) bool {
	return p.reasons[reason] || strings.Contains(p.Query, strconv.Quote(reason))
}
