package executor

import (
	"context"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"
	"github.com/open-policy-agent/opa/v1/rego"
)

// FirstValue is the variable in which OPA's planner leaves the value of a query's first expression.
const FirstValue = "^term1"

// target is the only way to OPA's planner: a plugin, which hands the plan back through the context.
type target struct{}

const targetName = "acsd"

func init() { rego.RegisterPlugin(targetName, target{}) }

func (target) IsTarget(name string) bool { return name == targetName }

func (target) PrepareForEval(ctx context.Context, policy *ir.Policy, _ ...rego.PrepareOption) (rego.TargetPluginEval, error) {
	planned, _ := ctx.Value(target{}).(*ir.Policy)
	*planned = *policy
	return nil, nil
}

func plan(ctx context.Context, modules *ast.Compiler, query ast.Body) (_ *ir.Policy, err error) {
	defer func() {
		if failure := recover(); failure != nil { // a reload must not end the server
			err = fmt.Errorf("OPA's planner cannot express this policy: %v", failure)
		}
	}()
	view, fix := *modules, mender{modules}
	view.Modules = make(map[string]*ast.Module, len(modules.Modules))
	for name, module := range modules.Modules {
		view.Modules[name] = fix.module(module)
	}
	query = query.Copy()
	ast.WalkExprs(query, fix.expression)
	var policy ir.Policy
	_, err = rego.New(rego.Target(targetName), rego.Compiler(&view), rego.ParsedQuery(query)).
		PrepareForEval(context.WithValue(ctx, target{}, &policy))
	return &policy, err
}

// mender respells, in a copy, the few forms that the planner gets wrong as others that mean the same.
type mender struct{ *ast.Compiler }

func (fix mender) module(module *ast.Module) *ast.Module {
	if len(module.Rules) == 0 {
		// data.p[x] would miss an empty package. A function is no part of a package's document.
		module = module.Copy()
		module.Rules = []*ast.Rule{ast.MustParseRule("_nothing(x) if false")}
		module.Rules[0].Module = module
		return module
	}
	broken := false
	ast.WalkExprs(module, func(e *ast.Expr) bool {
		broken = broken || negatesSearch(e) || unifiesBackwards(e) || !slices.IsSortedFunc(e.With, fix.documentsFirst)
		return broken
	})
	if broken {
		module = module.Copy()
		ast.WalkExprs(module, fix.expression)
	}
	return module
}

func (fix mender) expression(e *ast.Expr) (skipChildren bool) {
	slices.SortStableFunc(e.With, fix.documentsFirst)
	if unifiesBackwards(e) {
		e.Terms = ast.Equality.Expr(e.Operand(1), e.Operand(0)).Terms
	}
	if negatesSearch(e) {
		e.Negated = false
		e.Terms = &ast.Not{Body: ast.NewBody(e.NoWith()), Location: e.Location}
	}
	return false
}

// negatesSearch finds `not data.p[x]` and `not walk(x, pair)`. The plan of
// each is a loop, and the planner takes the end of the loop for success.
func negatesSearch(e *ast.Expr) (found bool) {
	if e.Negated {
		found = e.IsCall() && e.Operator().Equal(ast.WalkBuiltin.Ref())
		ast.WalkRefs(e, func(ref ast.Ref) bool {
			found = found || ref.HasPrefix(ast.DefaultRootRef) && !ref.IsGround()
			return found
		})
	}
	return found
}

// unifiesBackwards finds `{"a": 1} == {k: v | ...}` and the like, which are planned only the other way round.
func unifiesBackwards(e *ast.Expr) bool {
	if !e.IsEquality() {
		return false
	}
	switch e.Operand(0).Value.(type) {
	case *ast.Array, ast.Object:
		_, isSet := e.Operand(1).Value.(ast.Set)
		return isSet || ast.IsScalar(e.Operand(1).Value) || ast.IsComprehension(e.Operand(1).Value)
	default:
		return false
	}
}

// documentsFirst orders the modifiers of with. The planner replaces the wrong document after a function.
func (fix mender) documentsFirst(a, b *ast.With) int {
	rank := func(w *ast.With) int {
		if ref, _ := w.Target.Value.(ast.Ref); ref.HasPrefix(ast.InputRootRef) || ref.HasPrefix(ast.DefaultRootRef) && fix.GetArity(ref) <= 0 {
			return 0
		}
		return 1
	}
	return rank(a) - rank(b)
}
