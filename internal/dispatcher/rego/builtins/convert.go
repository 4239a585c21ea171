package builtins

import (
	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/value"
)

// ToAST returns v as one of OPA's values. It writes shared structure out in full.
func ToAST(v value.Value) *ast.Term { return toAST(v, ToAST) }

func toAST(v value.Value, child func(value.Value) *ast.Term) *ast.Term {
	switch v.Kind() {
	case value.BoolKind:
		return ast.BooleanTerm(v.True())
	case value.NumberKind:
		return ast.NewTerm(ast.Number(v.Text()))
	case value.StringKind:
		return ast.StringTerm(v.Str())
	case value.ArrayKind:
		return ast.ArrayTerm(toTerms(v.Items(), child)...)
	case value.SetKind:
		return ast.SetTerm(toTerms(v.Items(), child)...)
	case value.ObjectKind:
		pairs := make([][2]*ast.Term, v.Len())
		for i, m := range v.Members() {
			pairs[i] = ast.Item(child(m.Key), child(m.Value))
		}
		return ast.ObjectTerm(pairs...)
	default:
		return ast.NullTerm()
	}
}

func toTerms(items []value.Value, child func(value.Value) *ast.Term) []*ast.Term {
	terms := make([]*ast.Term, len(items))
	for i, item := range items {
		terms[i] = child(item)
	}
	return terms
}

// FromAST returns one of OPA's values, which must be ground, as acsd's.
func FromAST(v ast.Value) value.Value { return fromAST(v, FromAST) }

func fromAST(v ast.Value, child func(ast.Value) value.Value) value.Value {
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
		items := make([]value.Value, v.Len())
		for i := range items {
			items[i] = child(v.Elem(i).Value)
		}
		return value.Array(items...)
	case ast.Set:
		items := make([]value.Value, v.Len())
		for i, t := range v.Slice() {
			items[i] = child(t.Value)
		}
		return value.Set(items...)
	case ast.Object:
		members := make([]value.Member, 0, v.Len())
		v.Foreach(func(k, t *ast.Term) {
			members = append(members, value.Member{Key: child(k.Value), Value: child(t.Value)})
		})
		return value.Object(members...)
	default:
		return value.Value{}
	}
}
