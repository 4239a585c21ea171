package value

import (
	"slices"
	"strings"
)

// Get returns the member of an object with the given name, or undefined.
func (v Value) Get(name string) Value {
	members := v.Members()
	if len(members) > 12 {
		return v.member(String(name))
	}
	for i := range members {
		if key := &members[i].Key; key.Kind() == StringKind && key.bytes() == name {
			return members[i].Value
		}
	}
	return Value{}
}

// Lookup is Rego's v[key]: a member, an element by index, or an element of a set.
func (v Value) Lookup(key Value) Value {
	switch v.Kind() {
	case ObjectKind:
		if key.Kind() == StringKind {
			return v.Get(key.bytes())
		}
		return v.member(key)
	case ArrayKind:
		if i, ok := key.index(); ok && 0 <= i && i < v.n {
			return v.Items()[i]
		}
	case SetKind:
		if i, found := slices.BinarySearchFunc(v.Items(), key, Compare); found {
			return v.Items()[i]
		}
	default:
	}
	return Value{}
}

// index reads a number as OPA reads an index: 1.0 is 1, but 1e0 is not.
func (v Value) index() (int64, bool) {
	if i, ok := v.Int64(); ok {
		return i, true
	}
	whole, fraction, _ := strings.Cut(v.Text(), ".")
	if whole == "-0" {
		whole = "0"
	}
	i, ok := smallInt(whole)
	return i, ok && strings.Trim(fraction, "0") == ""
}

// With returns a copy of an object in which key has the given value.
func (v Value) With(key, to Value) Value {
	members := append(make([]Member, 0, v.Len()+1), v.Members()...)
	i, found := v.search(key)
	if found {
		members[i].Value = to
		return SortedObject(members)
	}
	return SortedObject(slices.Insert(members, i, Member{key, to}))
}

func (v Value) member(key Value) Value {
	if i, found := v.search(key); found {
		return v.Members()[i].Value
	}
	return Value{}
}

// search is [slices.BinarySearchFunc] without a copy of each member that it passes.
func (v Value) search(key Value) (int, bool) {
	members := v.Members()
	low, high := 0, len(members)
	for low < high {
		middle := (low + high) / 2
		switch order := compareKeys(&members[middle].Key, &key); {
		case order == 0:
			return middle, true
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return low, false
}
