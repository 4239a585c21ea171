package value

import (
	"cmp"
	"slices"
	"strings"
)

// Compare orders any two values as Rego does: by kind, then by content.
func Compare(a, b Value) int {
	if a.Kind() != b.Kind() {
		return cmp.Compare(a.Kind(), b.Kind())
	}
	if a.data == b.data && a.n == b.n {
		return 0
	}
	switch a.Kind() {
	case StringKind:
		return strings.Compare(a.bytes(), b.bytes())
	case NumberKind:
		return compareNumbers(a, b)
	case ArrayKind, SetKind:
		return slices.CompareFunc(a.Items(), b.Items(), Compare)
	case ObjectKind:
		return slices.CompareFunc(a.Members(), b.Members(), compareMembers)
	default:
		return cmp.Compare(a.n, b.n)
	}
}

// Equal reports whether a and b are the same value. 1 equals 1.0.
func Equal(a, b Value) bool {
	switch {
	case a.Kind() != b.Kind() || a.Len() != b.Len():
		return false
	case a.Kind() == StringKind:
		return a.bytes() == b.bytes()
	default:
		return Compare(a, b) == 0
	}
}

// Identical reports whether a and b are one value in memory, which takes no walk. Equal values need not be.
func Identical(a, b Value) bool { return a.data == b.data && a.n == b.n && a.shape == b.shape }

func compareMembers(a, b Member) int {
	if order := Compare(a.Key, b.Key); order != 0 {
		return order
	}
	return Compare(a.Value, b.Value)
}

// compareKeys is [Compare], quicker for strings that differ in their first byte, as most keys do.
func compareKeys(a, b *Value) int {
	if a.Kind() != StringKind || b.Kind() != StringKind {
		return Compare(*a, *b)
	}
	s, t := a.bytes(), b.bytes()
	if s != "" && t != "" && s[0] != t[0] {
		return int(s[0]) - int(t[0])
	}
	return strings.Compare(s, t)
}

// sortMembers is stable. It sorts small objects itself because nearly all
// objects are small, and a call through a comparison function dominates them.
func sortMembers(members []Member) {
	if len(members) > 12 {
		slices.SortStableFunc(members, func(a, b Member) int { return Compare(a.Key, b.Key) })
		return
	}
	for i := 1; i < len(members); i++ {
		m, j := members[i], i
		for ; j > 0 && compareKeys(&members[j-1].Key, &m.Key) > 0; j-- {
			members[j] = members[j-1]
		}
		members[j] = m
	}
}
