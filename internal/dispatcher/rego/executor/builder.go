package executor

import (
	"slices"

	"acsd/internal/value"
)

// builder gathers a comprehension or a rule with many values. It is empty between uses.
type builder struct {
	items  []value.Value
	sorted int // of a set, how many of the first items are in order and distinct
	rows   []row
}

// row is one contribution to an object.
type row struct {
	key    value.Value
	deeper []value.Value // the keys below key, for a head such as p[x][y]
	value  value.Value
	member bool // value belongs to a set
	at     *position
}

const (
	rowValues = 4   // the memory of a row, in values
	maxKept   = 256 // entries of scratch space worth keeping between uses
)

func (b *builder) append(m *machine, v value.Value) {
	if len(b.items) == cap(b.items) {
		m.allocate(max(2*len(b.items), 4))
		b.items = slices.Grow(b.items, max(len(b.items), 4))
	}
	b.items = append(b.items, v)
}

// include adds to a set. It sorts each time the set has doubled, so n items
// cost n log n, and the same item added again and again takes no memory.
func (b *builder) include(m *machine, v value.Value) {
	if _, found := slices.BinarySearchFunc(b.items[:b.sorted], v, m.compare); found {
		return
	}
	if b.append(m, v); len(b.items) > 2*b.sorted {
		b.items = m.distinct(b.items)
		b.sorted = len(b.items)
	}
}

func (b *builder) finish(m *machine, kind value.Kind) value.Value {
	items, rows := b.items, b.rows
	ordered := b.sorted == len(items)
	if *b = (builder{}); kind == value.ObjectKind {
		return m.nest(rows)
	}
	if cap(items) <= maxKept {
		b.items = items[:0]
		items = append([]value.Value(nil), items...)
		clear(b.items[:len(items)])
	}
	if ordered && kind == value.SetKind {
		m.allocate(len(items))
		return bounded(value.SortedSet(items))
	}
	return m.collect(kind, items)
}

// collect makes an array or a set that owns items.
func (m *machine) collect(kind value.Kind, items []value.Value) value.Value {
	if m.allocate(len(items)); kind == value.SetKind {
		return bounded(value.SortedSet(m.distinct(items)))
	}
	return bounded(value.Array(items...))
}

// literal makes a collection that is written out. An object's values are its keys and values in turn.
func (m *machine) literal(kind value.Kind, values []value.Value, at position) value.Value {
	if kind != value.ObjectKind {
		return m.collect(kind, values)
	}
	m.allocate(len(values))
	members := make([]value.Member, len(values)/2)
	for i := range members {
		members[i] = value.Member{Key: values[2*i], Value: values[2*i+1]}
	}
	object := m.object(members)
	for i := 0; object.Len() < len(members) && i < len(values); i += 2 {
		// OPA keeps either value, by how the object is used.
		if !m.equal(m.lookup(object, values[i]), values[i+1]) {
			at.fail("two keys of an object literal turn out to be equal")
		}
	}
	return object
}

// distinct sorts items and keeps the first of those that are equal, as 1 and 1.0 are.
func (m *machine) distinct(items []value.Value) []value.Value {
	slices.SortStableFunc(items, m.compare)
	return slices.CompactFunc(items, m.equal)
}

// object is [value.Object], metered.
func (m *machine) object(members []value.Member) value.Value {
	slices.SortStableFunc(members, func(a, b value.Member) int { return m.compare(a.Key, b.Key) })
	unique := members[:0]
	for _, member := range members {
		if last := len(unique) - 1; last >= 0 && m.equal(unique[last].Key, member.Key) {
			unique[last].Value = member.Value
		} else {
			unique = append(unique, member)
		}
	}
	return bounded(value.SortedObject(unique))
}

// nest makes the object that rows describe.
func (m *machine) nest(rows []row) value.Value {
	m.allocate(2 * len(rows))
	slices.SortStableFunc(rows, func(a, b row) int { return m.compare(a.key, b.key) })
	members := make([]value.Member, 0, len(rows))
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && m.equal(rows[0].key, rows[n].key) {
			n++
		}
		members = append(members, value.Member{Key: rows[0].key})
		members[len(members)-1].Value = m.agreed(rows[:n])
		rows = rows[n:]
	}
	return bounded(value.SortedObject(members))
}

// agreed returns the value of the key that rows share.
func (m *machine) agreed(rows []row) value.Value {
	first := rows[0]
	leaf := len(first.deeper) == 0
	for _, r := range rows[1:] {
		if leaf != (len(r.deeper) == 0) || leaf && (r.member != first.member || !r.member && !m.equal(r.value, first.value)) {
			r.at.fail("one key of an object is given two different values")
		}
	}
	switch {
	case !leaf:
		for i := range rows {
			rows[i].key, rows[i].deeper = rows[i].deeper[0], rows[i].deeper[1:]
		}
		return m.nest(rows)
	case first.member:
		items := make([]value.Value, len(rows))
		for i, r := range rows {
			items[i] = r.value
		}
		return m.collect(value.SetKind, items)
	default:
		return first.value
	}
}
