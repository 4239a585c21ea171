package builtins

import (
	"cmp"
	"slices"

	"acsd/internal/value"
)

// Compare is [value.Compare] under the meter, for values whose shared structure
// can make a comparison far longer than they are large. Once the deadline has
// passed its answer is arbitrary, and the next [Meter.Work] fails.
func (m *Meter) Compare(a, b value.Value) int {
	switch kind := a.Kind(); {
	case kind != b.Kind():
		return cmp.Compare(kind, b.Kind())
	case m.Work(compareSteps(a, b)) != nil:
		return 0
	case kind < value.ArrayKind:
		return value.Compare(a, b)
	case value.Identical(a, b):
		return 0
	case kind != value.ObjectKind:
		return slices.CompareFunc(a.Items(), b.Items(), m.Compare)
	}
	return slices.CompareFunc(a.Members(), b.Members(), func(x, y value.Member) int {
		if order := m.Compare(x.Key, y.Key); order != 0 {
			return order
		}
		return m.Compare(x.Value, y.Value)
	})
}

func compareSteps(a, b value.Value) int { return 1 + min(a.Len(), b.Len())/bytesPerStep }

// Equal is [value.Equal] as [Meter.Compare] is [value.Compare].
func (m *Meter) Equal(a, b value.Value) bool {
	return a.Kind() == b.Kind() && a.Len() == b.Len() && m.Compare(a, b) == 0
}

// lookup is Rego's collection[key].
func (m *Meter) lookup(collection, key value.Value) value.Value {
	switch collection.Kind() {
	case value.ArrayKind:
		if i, ok := integer(key); ok && 0 <= i && i < collection.Len() {
			return collection.Items()[i]
		}
	case value.SetKind:
		if _, found := slices.BinarySearchFunc(collection.Items(), key, m.Compare); found {
			return key
		}
	case value.ObjectKind:
		if key.Kind() == value.StringKind {
			m.scan(key.Len())
			return collection.Get(key.Str())
		}
		if i, found := m.findMember(collection.Members(), key); found {
			return collection.Members()[i].Value
		}
	default:
	}
	return value.Value{}
}

func (m *Meter) findMember(members []value.Member, key value.Value) (int, bool) {
	return slices.BinarySearchFunc(members, key, func(member value.Member, key value.Value) int {
		return m.Compare(member.Key, key)
	})
}

func equal(m *Meter, args []value.Value) (value.Value, error) {
	return value.Bool(m.Equal(args[0], args[1])), nil
}

func notEqual(m *Meter, args []value.Value) (value.Value, error) {
	return value.Bool(!m.Equal(args[0], args[1])), nil
}

// ordering returns the comparison that has those answers when its left operand is less, the same and greater.
func ordering(answers ...bool) preparer {
	return func(_ []value.Value, options Options) (Func, error) {
		return func(m *Meter, args []value.Value) (value.Value, error) {
			if a, b := args[0].Kind(), args[1].Kind(); a != b && !options.Lenient {
				return value.Value{}, failf("cannot order %v and %v", a, b)
			}
			return value.Bool(answers[1+m.Compare(args[0], args[1])]), nil
		}, nil
	}
}

// member is "x in collection".
func member(m *Meter, args []value.Value) (value.Value, error) {
	x, collection := args[0], m.searchable(args[1])
	if collection.Kind() == value.SetKind {
		return value.Bool(m.lookup(collection, x).Defined()), nil
	}
	m.tick(collection.Len())
	for _, v := range entries(collection) {
		if m.Equal(x, v) {
			return value.Bool(true), nil
		}
	}
	return value.Bool(false), nil
}

// memberWithKey is "key, x in collection".
func memberWithKey(m *Meter, args []value.Value) (value.Value, error) {
	return value.Bool(m.Equal(args[1], m.lookup(args[2], args[0]))), nil
}

// extreme returns max for a sign of 1 and min for -1. Of equal elements the last wins.
func extreme(sign int) Func {
	return func(m *Meter, args []value.Value) (best value.Value, _ error) {
		m.tick(args[0].Len())
		for _, v := range args[0].Items() {
			if !best.Defined() || sign*m.Compare(v, best) >= 0 {
				best = v
			}
		}
		return best, nil
	}
}

func sorted(m *Meter, args []value.Value) (value.Value, error) {
	if args[0].Kind() == value.SetKind {
		m.tick(args[0].Len())
		return value.Array(args[0].Items()...), nil
	}
	items, err := m.copied(args[0].Items())
	slices.SortFunc(items, m.Compare)
	return value.Array(items...), err
}

func isKind(kind value.Kind) Func {
	return func(_ *Meter, args []value.Value) (value.Value, error) {
		return value.Bool(args[0].Kind() == kind), nil
	}
}

func typeName(_ *Meter, args []value.Value) (value.Value, error) {
	return value.String(args[0].Kind().String()), nil
}
