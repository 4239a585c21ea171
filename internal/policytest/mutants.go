package policytest

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/explain/trace"
	"acsd/internal/value"
)

// change is one way in which a host or a model garbles a field.
type change string

const (
	drop      change = "drop"
	null      change = "null"
	stringify change = "stringify"
	wrap      change = "wrap"
)

var changes = []change{drop, null, stringify, wrap}

// erases reports whether the change loses the field's value, where the others only disguise it.
func (c change) erases() bool { return c == drop || c == null }

// field is a place in a request, which is an object with a snapshot and annotations.
type field struct {
	name  string
	steps []value.Value
	value value.Value // undefined if the request does not have it
}

func (f field) child(step, v value.Value) field {
	return field{below(f.name, step), append(slices.Clip(f.steps), step), v}
}

func (f field) isElement() bool { return f.steps[len(f.steps)-1].Kind() == value.NumberKind }

// within reports whether f is other or lies below it.
func (f field) within(other []value.Value) bool {
	return len(f.steps) >= len(other) && slices.EqualFunc(f.steps[:len(other)], other, value.Equal)
}

// apply returns what the change makes of f, and false if it does not apply.
func (c change) apply(f field) (value.Value, bool) {
	switch c {
	case drop:
		return value.Value{}, f.value.Defined() && !f.isElement() // a shorter list is just another list
	case null:
		return value.Null(), f.value.Kind() != value.NullKind
	case stringify:
		return value.String(f.value.String()), f.value.Present() && f.value.Kind() != value.StringKind
	default:
		return value.Array(f.value), f.value.Present()
	}
}

// fields appends everything below f. To each object outside a list it adds the
// names that the policy reads and the object lacks: a rule that waits for an
// approval is fooled by "approval": null, which no denied case would have.
func (f field) fields(found []field, read []string) []field {
	for _, m := range f.value.Members() {
		child := f.child(m.Key, m.Value)
		found = child.fields(append(found, child), read)
	}
	for i, item := range f.value.Items() {
		child := f.child(value.Int(int64(i)), item)
		found = child.fields(append(found, child), nil)
	}
	for _, name := range read {
		if f.value.Kind() == value.ObjectKind && !f.value.Get(name).Defined() {
			found = append(found, f.child(value.String(name), value.Value{}))
		}
	}
	return found
}

// namesRead returns the member names that the operator's Rego spells out.
func namesRead(program *trace.Program) (names []string) {
	for file, module := range program.Modules {
		if (trace.Place{File: file}).InLibrary() {
			continue
		}
		add := func(t *ast.Term) bool {
			if name, ok := t.Value.(ast.String); ok {
				names = append(names, string(name))
			}
			return false
		}
		ast.NewGenericVisitor(func(node any) bool {
			var call []*ast.Term
			switch node := node.(type) {
			case ast.Ref:
				for _, step := range node {
					add(step)
				}
			case ast.Call:
				call = node
			case *ast.Expr:
				call, _ = node.Terms.([]*ast.Term)
			}
			if len(call) > 2 && call[0].Value.Compare(ast.ObjectGet.Ref()) == 0 {
				ast.WalkTerms(call[2], add)
			}
			return false
		}).Walk(module)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// put returns root with v at steps. An undefined v removes a member.
func put(root value.Value, steps []value.Value, v value.Value) value.Value {
	if len(steps) == 0 {
		return v
	}
	v = put(root.Lookup(steps[0]), steps[1:], v)
	if i, isElement := steps[0].Int64(); isElement {
		items := slices.Clone(root.Items())
		items[i] = v
		return value.Array(items...)
	}
	if v.Defined() {
		return root.With(steps[0], v)
	}
	return value.SortedObject(slices.DeleteFunc(slices.Clone(root.Members()), func(m value.Member) bool { return value.Equal(m.Key, steps[0]) }))
}

func get(root value.Value, steps []value.Value) value.Value {
	for _, step := range steps {
		root = root.Lookup(step)
	}
	return root
}

// emptied returns v with nothing left to object to. A number stays, since no amount is the same as no number.
func emptied(v value.Value) value.Value {
	switch v.Kind() {
	case value.StringKind:
		return value.String("")
	case value.BoolKind:
		return value.Bool(false)
	case value.ArrayKind:
		return value.Array()
	case value.ObjectKind:
		members := slices.Clone(v.Members())
		for i, m := range members {
			members[i].Value = emptied(m.Value)
		}
		return value.SortedObject(members)
	default:
		return v
	}
}
