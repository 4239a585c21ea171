package cedar

import (
	"math/big"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/eval"
)

// Cedar calls values of different types unequal, and rounding changes order, so
// either could make a forbid vanish. Here a number has exactly one form, which
// loses nothing: a Long if it is whole and fits, and otherwise an entity of this
// type whose id is the exact fraction.
const fractionType types.EntityType = "#number"

func number(text string) types.Value {
	exact, _ := new(big.Rat).SetString(text) // it is the spelling of a double, an integer or a decimal
	if exact.IsInt() && exact.Num().IsInt64() {
		return types.Long(exact.Num().Int64())
	}
	return types.NewEntityUID(fractionType, types.String(exact.RatString()))
}

// normalized returns v with each decimal in it as a number.
func normalized(v types.Value) types.Value {
	switch v := v.(type) {
	case types.Decimal:
		return number(v.String())
	case types.Set:
		items := v.Slice()
		for i, item := range items {
			items[i] = normalized(item)
		}
		return types.NewSet(items...)
	case types.Record:
		return normalizedRecord(v)
	}
	return v
}

func normalizedRecord(record types.Record) types.Record {
	members := types.RecordMap{}
	for name, member := range record.All() {
		members[name] = normalized(member)
	}
	return types.NewRecord(members)
}

// exactly returns the value of a number, or nil for anything else.
func exactly(v types.Value) (exact *big.Rat) {
	if long, ok := v.(types.Long); ok {
		exact = new(big.Rat).SetInt64(int64(long))
	} else if uid, ok := v.(types.EntityUID); ok && uid.Type == fractionType {
		exact, _ = new(big.Rat).SetString(string(uid.ID))
	}
	return exact
}

type operator = func(left, right ast.Node) ast.Node

func decimalOperator(method types.Path) operator {
	return map[types.Path]operator{
		"lessThan": ast.Node.LessThan, "lessThanOrEqual": ast.Node.LessThanOrEqual,
		"greaterThan": ast.Node.GreaterThan, "greaterThanOrEqual": ast.Node.GreaterThanOrEqual,
	}[method]
}

// ordering compares any two numbers exactly, and leaves other operands to Cedar, which orders times and fails on the rest.
func ordering(left, right ast.IsNode, compare operator) step {
	return func(env eval.Env) (types.Value, error) {
		a, err := eval.Eval(left, env)
		if err != nil {
			return nil, err
		}
		b, err := eval.Eval(right, env)
		if err != nil {
			return nil, err
		}
		if x, y := exactly(a), exactly(b); x != nil && y != nil {
			a, b = types.Long(x.Cmp(y)), types.Long(0)
		}
		return eval.Eval(compare(ast.Value(a), ast.Value(b)).AsIsNode(), env)
	}
}
