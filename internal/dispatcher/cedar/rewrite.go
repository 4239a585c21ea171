package cedar

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/cedar-policy/cedar-go/ast"
	"github.com/cedar-policy/cedar-go/types"
	xast "github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/eval"
)

// cedar-go can be neither interrupted nor extended, but it asks its caller for
// every entity. So a policy is rewritten to get two things from entities whose
// types no Cedar text can spell: the context, which an evaluation withholds
// once its deadline has passed, and the result of each step that involves
// numbers that Cedar does not have.
const (
	contextType types.EntityType = "#context"
	stepType    types.EntityType = "#step"
	attribute   types.String     = "value"
)

// step computes what the rewritten policy reads from an entity of stepType.
type step func(env eval.Env) (types.Value, error)

// need is what policies read of a value: all of it, or some of its members. No more is converted for them.
type need struct {
	whole   bool
	members map[string]*need
}

func (n *need) member(name types.String) *need {
	if n == nil {
		return nil
	}
	if n.members == nil {
		n.members = map[string]*need{}
	}
	if n.members[string(name)] == nil {
		n.members[string(name)] = &need{}
	}
	return n.members[string(name)]
}

func (n *need) readsInside() bool { return n != nil && (n.whole || len(n.members) > 0) }

const (
	// The parser copies the left side of "has a.b", so a short text can stand for a tree of any size.
	nodesPerByte = 4
	maxTreeDepth = 10_000
	// A set or record hashes all of its entries, which may be long strings, with no pause for the deadline.
	maxUntrustedEntries = 64
)

type rewriter struct {
	parser
	nodesLeft, depth int
	err              error
}

func (p parser) rewrite(policy ast.Policy, textBytes int) (*ast.Policy, error) {
	r := rewriter{parser: p, nodesLeft: nodesPerByte * textBytes}
	policy.Conditions = slices.Clone(policy.Conditions)
	for i := range policy.Conditions {
		policy.Conditions[i].Body = r.whole(policy.Conditions[i].Body)
	}
	return &policy, r.err
}

// whole rewrites an expression all of whose value is used.
func (r *rewriter) whole(node xast.IsNode) xast.IsNode {
	node, needed := r.visit(node)
	if needed != nil {
		needed.whole = true
	}
	return node
}

// visit rewrites an expression and, if it is a part of the context, returns what is needed of that.
func (r *rewriter) visit(node xast.IsNode) (xast.IsNode, *need) {
	r.nodesLeft, r.depth = r.nodesLeft-1, r.depth+1
	defer func() { r.depth-- }()
	if r.nodesLeft < 0 || r.depth > maxTreeDepth {
		r.err = errors.New("is too complex; split it, or use a set in place of a long chain")
	}
	if r.err != nil {
		return node, nil
	}
	var needed *need
	switch n := node.(type) {
	case xast.NodeTypeVariable:
		if n.Name == "context" {
			return readEntity(contextType, ""), &r.needs
		}
	case xast.NodeTypeAccess:
		n.Arg, needed = r.visit(n.Arg)
		return n, needed.member(n.Value)
	case xast.NodeTypeHas:
		n.Arg, needed = r.visit(n.Arg)
		needed.member(n.Value)
		return n, nil
	}
	copied := reflect.New(reflect.TypeOf(node)).Elem()
	copied.Set(reflect.ValueOf(node))
	r.operands(copied)
	node, _ = copied.Interface().(xast.IsNode)
	return r.extend(node), nil
}

// operands rewrites the expressions in a copy of a node. Reflection spares listing thirty kinds of node, and missing a new one.
func (r *rewriter) operands(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[xast.IsNode]():
		operand, _ := v.Interface().(xast.IsNode)
		v.Set(reflect.ValueOf(r.whole(operand)))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			r.operands(v.Field(i))
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			r.operands(v.Index(i))
		}
	}
}

// extend replaces the nodes that order numbers or make decimals.
func (r *rewriter) extend(node xast.IsNode) xast.IsNode {
	switch n := node.(type) {
	case xast.NodeTypeLessThan:
		return r.step(ordering(n.Left, n.Right, less))
	case xast.NodeTypeLessThanOrEqual:
		return r.step(ordering(n.Left, n.Right, lessOrEqual))
	case xast.NodeTypeGreaterThan:
		return r.step(ordering(n.Left, n.Right, greater))
	case xast.NodeTypeGreaterThanOrEqual:
		return r.step(ordering(n.Left, n.Right, greaterOrEqual))
	case xast.NodeTypeExtensionCall:
		return r.call(n)
	case xast.NodeTypeSet:
		r.limitEntries(len(slices.DeleteFunc(slices.Clone(n.Elements), isConstant)))
	case xast.NodeTypeRecord:
		r.limitEntries(len(n.Elements))
	}
	return node
}

func (r *rewriter) call(n xast.NodeTypeExtensionCall) xast.IsNode {
	if operator, found := decimalMethods[n.Name]; found && len(n.Args) == 2 {
		return r.step(ordering(n.Args[0], n.Args[1], operator))
	}
	if n.Name != "decimal" {
		return n
	}
	decimal := func(env eval.Env) (types.Value, error) {
		v, err := eval.Eval(n, env)
		return normalized(v), err
	}
	if len(n.Args) != 1 || !isConstant(n.Args[0]) {
		return r.step(decimal)
	}
	constant, err := decimal(eval.Env{})
	if err != nil {
		r.err = fmt.Errorf("has an invalid decimal: %w", err)
	}
	return xast.NodeValue{Value: constant}
}

func (r *rewriter) step(s step) xast.IsNode {
	r.steps = append(r.steps, s)
	return readEntity(stepType, strconv.Itoa(len(r.steps)-1))
}

func (r *rewriter) limitEntries(computed int) {
	if r.untrusted && computed > maxUntrustedEntries {
		r.err = fmt.Errorf("has a set or record of more than %d computed entries, which is the limit in an inline manifest", maxUntrustedEntries)
	}
}

func isConstant(node xast.IsNode) bool {
	_, constant := node.(xast.NodeValue)
	return constant
}

func readEntity(kind types.EntityType, id string) xast.IsNode {
	return xast.EntityUID(kind, types.String(id)).Access(attribute).AsIsNode()
}
