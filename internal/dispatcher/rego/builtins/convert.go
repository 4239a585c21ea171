// Package builtins decides which of OPA's builtins a policy may call, and calls them on acsd's values.
package builtins

import (
	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/value"
)

// ToAST returns v as one of OPA's values.
func ToAST(v value.Value) *ast.Term {
	switch v.Kind() {
	case value.BoolKind:
		return ast.BooleanTerm(v.True())
	case value.NumberKind:
		return ast.NewTerm(ast.Number(v.Text()))
	case value.StringKind:
		return ast.StringTerm(v.Str())
	case value.ArrayKind:
		return ast.ArrayTerm(toTerms(v.Items())...)
	case value.SetKind:
		return ast.SetTerm(toTerms(v.Items())...)
	case value.ObjectKind:
		pairs := make([][2]*ast.Term, v.Len())
		for i, m := range v.Members() {
			pairs[i] = ast.Item(ToAST(m.Key), ToAST(m.Value))
		}
		return ast.ObjectTerm(pairs...)
	default:
		return ast.NullTerm()
	}
}

func toTerms(items []value.Value) []*ast.Term {
	terms := make([]*ast.Term, len(items))
	for i, item := range items {
		terms[i] = ToAST(item)
	}
	return terms
}

// FromAST returns one of OPA's values, which must be ground, as acsd's.
func FromAST(v ast.Value) value.Value {
	var items []value.Value
	collect := func(t *ast.Term) { items = append(items, FromAST(t.Value)) }
	switch v := v.(type) {
	case ast.Null:
		return value.Null()
	case ast.Boolean:
		return value.Bool(bool(v))
	case ast.Number:
		return value.Number(string(v))
	case ast.String:
		return value.String(string(v))
	case *ast.Array:
		v.Foreach(collect)
		return value.Array(items...)
	case ast.Set:
		v.Foreach(collect)
		return value.Set(items...)
	case ast.Object:
		members := make([]value.Member, 0, v.Len())
		v.Foreach(func(k, t *ast.Term) {
			members = append(members, value.Member{Key: FromAST(k.Value), Value: FromAST(t.Value)})
		})
		return value.Object(members...)
	default:
		return value.Value{}
	}
}
