// Package trace runs Rego on OPA's interpreter, with acsd's builtins, and
// records what became of each rule. Verdicts never come from here: the
// executor reaches them, and has no time to keep notes.
package trace

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	opa "github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"acsd/internal/dispatcher/rego"
	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/value"
)

// Program is parsed Rego with its data. It is not safe to share.
type Program struct {
	Modules map[string]*ast.Module
	Rules   []*Rule // in the order written

	options  rego.Options
	store    storage.Store
	byPlace  map[Place]*Rule
	compiler *ast.Compiler // nil until a query needs it
	queries  map[question]opa.PreparedEvalQuery
}

// Place is where something starts in a file.
type Place struct {
	File         string
	Line, Column int
}

func placeOf(at *ast.Location) Place {
	if at == nil {
		return Place{}
	}
	return Place{at.File, at.Row, at.Col}
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// InLibrary reports whether the file is part of the library that acsd embeds.
func (p Place) InLibrary() bool { return strings.HasPrefix(p.File, "(library)/") }

// Rule is one definition as it was written. Each else is a Rule of its own.
type Rule struct {
	Place
	Name              string
	Default, Function bool
	conditions        []*ast.Expr
}

// Conditions returns how many expressions the rule's body has.
func (r *Rule) Conditions() int { return len(r.conditions) }

// Constant reports whether the rule only gives a name to a value.
func (r *Rule) Constant() bool {
	return len(r.conditions) == 0 && !r.Default && !strings.HasSuffix(r.Name, elseSuffix)
}

const elseSuffix = " (else)"

// Parse reads sources, which must hold the library modules that they import.
func Parse(sources rego.Sources, options rego.Options) (*Program, error) {
	data, err := ast.JSON(builtins.ToAST(sources.Data).Value)
	if err != nil {
		return nil, err
	}
	document, _ := data.(map[string]any)
	p := &Program{
		Modules: map[string]*ast.Module{}, options: options, byPlace: map[Place]*Rule{}, queries: map[question]opa.PreparedEvalQuery{},
		store: inmem.NewFromObjectWithOpts(document, inmem.OptRoundTripOnWrite(false), inmem.OptReturnASTValuesOnRead(true)),
	}
	for _, m := range sources.Modules {
		if p.Modules[m.Name], err = m.Parse(); err != nil {
			return nil, err
		}
		for _, rule := range p.Modules[m.Name].Rules {
			p.outline(rule)
		}
	}
	return p, nil
}

func (p *Program) outline(first *ast.Rule) {
	name := first.Head.Ref().GroundPrefix().String()
	for branch := first; branch != nil; branch = branch.Else {
		rule := &Rule{Place: placeOf(branch.Location), Name: name, Default: branch.Default, Function: len(first.Head.Args) > 0}
		if branch.Default {
			rule.Name = "default " + name
		} else if branch != first {
			rule.Name += elseSuffix
		}
		for _, expr := range branch.Body {
			// The parser gives a rule without a body the body "true".
			if term, ok := expr.Terms.(*ast.Term); !ok || expr.Negated || !term.Equal(ast.InternedTerm(true)) {
				rule.conditions = append(rule.conditions, expr)
			}
		}
		p.Rules = append(p.Rules, rule)
		p.byPlace[rule.Place] = rule
	}
}

// ErrNoResult is a query that is undefined, or has several results.
var ErrNoResult = errors.New("the query has no single result")

// Evaluate runs a query and returns its one result. Whatever the error, r holds what happened up to then.
func (r *Recording) Evaluate(ctx context.Context, query string, input value.Value) (value.Value, error) {
	if countValues(input) > maxInputValues {
		return value.Value{}, ErrTooLarge
	}
	prepared, err := r.program.prepare(ctx, question{query, !r.TryAll && !r.program.options.Lenient})
	if err != nil {
		return value.Value{}, err
	}
	ctx, stop := r.start(ctx, input)
	defer stop()
	results, err := prepared.Eval(ctx,
		opa.EvalParsedInput(builtins.ToAST(input).Value), opa.EvalRuleIndexing(!r.TryAll), opa.EvalQueryTracer(r), opa.EvalPrintHook(r))
	switch {
	case ctx.Err() != nil:
		return value.Value{}, context.Cause(ctx)
	case err != nil:
		return value.Value{}, err
	case len(results) != 1:
		return value.Value{}, ErrNoResult
	}
	result, _ := results[0].Expressions[0].Value.(*ast.Term)
	return builtins.FromAST(result.Value), nil
}

func countValues(v value.Value) int {
	n := 1
	for _, item := range v.Items() {
		n += countValues(item)
	}
	for _, m := range v.Members() {
		n += countValues(m.Value)
	}
	return n
}

type question struct {
	query  string
	strict bool
}

func (p *Program) prepare(ctx context.Context, q question) (opa.PreparedEvalQuery, error) {
	if prepared, ok := p.queries[q]; ok {
		return prepared, nil
	}
	if p.compiler == nil {
		p.compiler = ast.NewCompiler().WithEnablePrintStatements(true)
		p.compiler.Compile(p.Modules)
	}
	if p.compiler.Failed() {
		return opa.PreparedEvalQuery{}, p.compiler.Errors
	}
	prepared, err := opa.New(
		opa.Compiler(p.compiler), opa.Query(q.query), opa.Store(p.store), opa.StrictBuiltinErrors(q.strict),
		opa.GenerateJSON(func(t *ast.Term, _ *opa.EvalContext) (any, error) { return t, nil }),
	).PrepareForEval(ctx)
	if err == nil {
		p.queries[q] = prepared
	}
	return prepared, err
}
