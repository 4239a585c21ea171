package cedar

import (
	"cmp"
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

// order compares two numbers exactly. It is false if either is not a number.
func order(a, b types.Value) (int, bool) {
	if x, ok := a.(types.Long); ok {
		if y, ok := b.(types.Long); ok {
			return cmp.Compare(x, y), true
		}
	}
	if x, y := exactly(a), exactly(b); x != nil && y != nil {
		return x.Cmp(y), true
	}
	return 0, false
}

// operator is a comparison: its outcomes for less, equal and greater, and Cedar's own form of it.
type operator struct {
	holds [3]bool
	cedar func(left, right ast.Node) ast.Node
}

var (
	less           = operator{[3]bool{true, false, false}, ast.Node.LessThan}
	lessOrEqual    = operator{[3]bool{true, true, false}, ast.Node.LessThanOrEqual}
	greater        = operator{[3]bool{false, false, true}, ast.Node.GreaterThan}
	greaterOrEqual = operator{[3]bool{false, true, true}, ast.Node.GreaterThanOrEqual}

	decimalMethods = map[types.Path]operator{
		"lessThan": less, "lessThanOrEqual": lessOrEqual, "greaterThan": greater, "greaterThanOrEqual": greaterOrEqual,
	}
)

// ordering compares any two numbers, and leaves other operands to Cedar, which orders times and fails on the rest.
func ordering(left, right ast.IsNode, compare operator) step {
	first, second := operand(left), operand(right)
	return func(env eval.Env) (types.Value, error) {
		a, err := first(env)
		if err != nil {
			return nil, err
		}
		b, err := second(env)
		if err != nil {
			return nil, err
		}
		if sign, numbers := order(a, b); numbers {
			return types.Boolean(compare.holds[sign+1]), nil
		}
		return eval.Eval(compare.cedar(ast.Value(a), ast.Value(b)).AsIsNode(), env)
	}
}

// operand evaluates the usual operands, a constant or a chain of attributes, itself. [eval.Eval] would compile them on every call.
func operand(node ast.IsNode) step {
	switch n := node.(type) {
	case ast.NodeValue:
		return func(eval.Env) (types.Value, error) { return n.Value, nil }
	case ast.NodeTypeAccess:
		parent := operand(n.Arg)
		return func(env eval.Env) (types.Value, error) {
			v, err := parent(env)
			record, _ := v.(types.Record)
			if uid, ok := v.(types.EntityUID); ok {
				if entity, found := env.Entities.Get(uid); found {
					record = entity.Attributes
				}
			}
			if member, found := record.Get(n.Value); found && err == nil {
				return member, nil
			}
			return nil, eval.ErrType
		}
	}
	return func(env eval.Env) (types.Value, error) { return eval.Eval(node, env) }
}
