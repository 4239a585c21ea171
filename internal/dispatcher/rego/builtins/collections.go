package builtins

import (
	"iter"
	"slices"

	"acsd/internal/value"
)

// entries yields the keys and values of any collection, as "some key, v in collection" does.
func entries(collection value.Value) iter.Seq2[value.Value, value.Value] {
	return func(yield func(key, v value.Value) bool) {
		for _, member := range collection.Members() {
			if !yield(member.Key, member.Value) {
				return
			}
		}
		for i, item := range collection.Items() {
			key := item
			if collection.Kind() == value.ArrayKind {
				key = value.Int(int64(i))
			}
			if !yield(key, item) {
				return
			}
		}
	}
}

// list collects values whose number is not known beforehand, and charges as it grows.
type list struct {
	meter *Meter
	items []value.Value
	err   error
}

// add reports whether there was room for v.
func (l *list) add(v value.Value) bool {
	if l.err == nil && len(l.items) == cap(l.items) {
		var larger []value.Value
		if larger, l.err = l.meter.slots(max(4, 2*len(l.items))); l.err == nil {
			l.items = append(larger, l.items...)
		}
	}
	if l.err == nil {
		l.items = append(l.items, v)
	}
	return l.err == nil
}

func (m *Meter) copied(items []value.Value) ([]value.Value, error) {
	room, err := m.slots(len(items))
	if err != nil {
		return nil, err
	}
	return append(room, items...), nil
}

// set is [value.Set] under the meter.
func (m *Meter) set(items []value.Value) value.Value {
	slices.SortStableFunc(items, m.Compare)
	return value.SortedSet(slices.CompactFunc(items, m.Equal))
}

// flatten joins values, of which those of that kind give their elements.
func (m *Meter) flatten(values []value.Value, kind value.Kind) ([]value.Value, error) {
	n := len(values)
	for _, v := range values {
		if v.Kind() == kind {
			n += v.Len() - 1
		}
	}
	m.tick(len(values))
	items, err := m.slots(n)
	if err != nil {
		return nil, err
	}
	for _, v := range values {
		if v.Kind() == kind {
			items = append(items, v.Items()...)
		} else {
			items = append(items, v)
		}
	}
	return items, nil
}

// ofElements returns f with the elements of its one operand, which must be of that kind, as the operands.
func ofElements(kind value.Kind, f Func) Func {
	return func(m *Meter, args []value.Value) (value.Value, error) {
		m.tick(args[0].Len())
		if err := all(args[0].Items(), kind); err != nil {
			return value.Value{}, err
		}
		return f(m, args[0].Items())
	}
}

func arrayConcat(m *Meter, args []value.Value) (value.Value, error) {
	items, err := m.flatten(args, value.ArrayKind)
	return value.Array(items...), err
}

func arrayFlatten(m *Meter, args []value.Value) (value.Value, error) {
	return arrayConcat(m, args[0].Items())
}

func arrayReverse(m *Meter, args []value.Value) (value.Value, error) {
	items, err := m.copied(args[0].Items())
	slices.Reverse(items)
	return value.Array(items...), err
}

func arraySlice(m *Meter, args []value.Value) (value.Value, error) {
	start, startOK := integer(args[1])
	stop, stopOK := integer(args[2])
	if !startOK || !stopOK {
		return value.Value{}, errFraction
	}
	stop = min(max(stop, 0), args[0].Len())
	start = min(max(start, 0), stop)
	m.tick((stop - start) / 4)
	return value.Array(args[0].Items()[start:stop]...), nil
}

func toSet(m *Meter, args []value.Value) (value.Value, error) {
	switch args[0].Kind() {
	case value.SetKind:
		return args[0], nil
	case value.ArrayKind:
		items, err := m.copied(args[0].Items())
		return m.set(items), err
	default:
		return value.Value{}, errNotNative
	}
}

func union(m *Meter, sets []value.Value) (value.Value, error) {
	items, err := m.flatten(sets, value.SetKind)
	return m.set(items), err
}

func intersection(m *Meter, sets []value.Value) (common value.Value, err error) {
	if len(sets) == 0 {
		return value.Set(), nil
	}
	common = sets[0]
	for _, other := range sets[1:] {
		if other.Len() < common.Len() {
			common, other = other, common
		}
		if common, err = m.sift(common, other, true); err != nil {
			break
		}
	}
	return common, err
}

func difference(m *Meter, args []value.Value) (value.Value, error) {
	return m.sift(args[0], args[1], false)
}

// sift returns the elements of set that are, or are not, in other.
func (m *Meter) sift(set, other value.Value, in bool) (value.Value, error) {
	m.tick(set.Len())
	kept := list{meter: m}
	for _, item := range set.Items() {
		if m.lookup(other, item).Defined() == in && !kept.add(item) {
			break
		}
	}
	return value.SortedSet(kept.items), kept.err
}
