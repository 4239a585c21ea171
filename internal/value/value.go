// Package value is the one JSON value type of a request, from the parser
// through the policy to the canonical form that identities are hashed from.
package value

import (
	"slices"
	"unsafe"
)

// Kind is the type of a [Value]. Kinds are listed in Rego's sort order.
type Kind uint8

// The kinds of JSON, with Rego's set and its undefined.
const (
	UndefinedKind Kind = iota
	NullKind
	BoolKind
	NumberKind
	StringKind
	ArrayKind
	ObjectKind
	SetKind
)

func (k Kind) String() string {
	return [...]string{"undefined", "null", "boolean", "number", "string", "array", "object", "set"}[k]
}

// Value is an immutable JSON or Rego value. The zero Value is undefined, and
// every accessor answers for the wrong kind as it would for an empty value.
//
// Like [log/slog.Value] it is a few words that live in registers, so making a
// scalar allocates nothing. Objects and sets are sorted slices: canonical
// order costs nothing, and there is no hash for hostile keys to collide in.
// All use of unsafe in acsd is in this file.
type Value struct {
	_     [0]func()      // == would compare addresses; use Equal
	data  unsafe.Pointer // bytes, items or members; nil for a bool or an int64
	n     int64          // the length of data, or the bool or int64 itself
	shape shape
}

// Member is one entry of an object. Keys are strings in JSON and any value in Rego.
type Member struct{ Key, Value Value }

// Null returns JSON's null.
func Null() Value { return Value{shape: measured(NullKind, len("null"), 0)} }

// Bool returns true or false.
func Bool(b bool) Value {
	if b {
		return Value{n: 1, shape: measured(BoolKind, len("true"), 0)}
	}
	return Value{shape: measured(BoolKind, len("false"), 0)}
}

// Int returns an integer.
func Int(n int64) Value { return Value{n: n, shape: estimated(NumberKind, 2, 0)} }

// String returns a string.
func String(s string) Value { return text(s, estimated(StringKind, len(s)+len(`""`), 0)) }

// Array returns an array that owns items.
func Array(items ...Value) Value {
	var extent tally
	for i := range items {
		extent.add(items[i].shape)
	}
	return list(items, extent.shape(ArrayKind))
}

// Set returns a set that owns items, which it sorts and rids of duplicates.
func Set(items ...Value) Value {
	slices.SortStableFunc(items, Compare)
	return SortedSet(slices.CompactFunc(items, Equal))
}

// SortedSet is [Set] for items that are already in strictly ascending order.
func SortedSet(items []Value) Value {
	array := Array(items...)
	return list(items, estimated(SetKind, array.Size(), array.Depth()))
}

// Object returns an object that owns members. Of two equal keys the later wins.
func Object(members ...Member) Value {
	sortMembers(members)
	unique := members[:0]
	for i, m := range members {
		if i+1 == len(members) || !Equal(m.Key, members[i+1].Key) {
			unique = append(unique, m)
		}
	}
	return SortedObject(unique)
}

// SortedObject is [Object] for members whose keys are in strictly ascending order.
func SortedObject(members []Member) Value {
	var extent tally
	for i := range members {
		extent.addMember(&members[i])
	}
	return Value{data: unsafe.Pointer(unsafe.SliceData(members)), n: int64(len(members)), shape: extent.shape(ObjectKind)}
}

// Field returns an object member with a string key.
func Field(name string, v Value) Member { return Member{Key: jsonString(name), Value: v} }

// Kind returns the type of v.
func (v Value) Kind() Kind { return v.shape.kind() }

// Defined reports whether v is anything but the zero Value.
func (v Value) Defined() bool { return v.shape != 0 }

// Present reports whether v is neither undefined nor null.
func (v Value) Present() bool { return v.Kind() > NullKind }

// True reports whether v is the boolean true.
func (v Value) True() bool { return v.Kind() == BoolKind && v.n == 1 }

// Str returns the content of a string.
func (v Value) Str() string {
	if v.Kind() != StringKind {
		return ""
	}
	return v.bytes()
}

// Items returns the elements of an array or set. The caller must not change them.
func (v Value) Items() []Value {
	if k := v.Kind(); k != ArrayKind && k != SetKind {
		return nil
	}
	return unsafe.Slice((*Value)(v.data), v.n)
}

// Members returns the members of an object in key order. The caller must not change them.
func (v Value) Members() []Member {
	if v.Kind() != ObjectKind {
		return nil
	}
	return unsafe.Slice((*Member)(v.data), v.n)
}

// Len returns the bytes in a string or the entries in a collection.
func (v Value) Len() int {
	if v.Kind() < StringKind {
		return 0
	}
	return int(v.n)
}

func text(s string, sh shape) Value {
	return Value{data: unsafe.Pointer(unsafe.StringData(s)), n: int64(len(s)), shape: sh}
}

func list(items []Value, sh shape) Value {
	return Value{data: unsafe.Pointer(unsafe.SliceData(items)), n: int64(len(items)), shape: sh}
}

func (v Value) bytes() string { return unsafe.String((*byte)(v.data), v.n) }

// borrow views bytes that will never change as a string.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
