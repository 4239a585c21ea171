package executor

import (
	"context"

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

func plan(ctx context.Context, modules *ast.Compiler, query ast.Body) (*ir.Policy, error) {
	var policy ir.Policy
	_, err := rego.New(rego.Target(targetName), rego.Compiler(modules), rego.ParsedQuery(query)).
		PrepareForEval(context.WithValue(ctx, target{}, &policy))
	return &policy, err
}
