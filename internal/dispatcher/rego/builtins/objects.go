package builtins

import (
	"slices"

	"acsd/internal/value"
)

func objectGet(m *Meter, args []value.Value) (value.Value, error) {
	found, path := args[0], args[1:2]
	if args[1].Kind() == value.ArrayKind {
		path = args[1].Items()
	}
	for _, key := range path {
		if found = m.lookup(found, key); !found.Defined() {
			return args[2], nil
		}
	}
	return found, nil
}

func objectKeys(m *Meter, args []value.Value) (value.Value, error) {
	keys, err := m.slots(args[0].Len())
	for _, member := range args[0].Members()[:cap(keys)] {
		keys = append(keys, member.Key)
	}
	return value.SortedSet(keys), err
}

// objectSelect returns object.filter, which keeps the listed keys, or object.remove, which keeps the others.
func objectSelect(listed bool) Func {
	return func(m *Meter, args []value.Value) (_ value.Value, err error) {
		keys := args[1]
		if keys.Kind() == value.ArrayKind {
			if keys, err = toSet(m, args[1:]); err != nil {
				return value.Value{}, err
			}
		}
		most := args[0].Len()
		if m.tick(most); listed {
			most = min(most, keys.Len())
		}
		if err := m.allocate(most * 2 * valueSize); err != nil {
			return value.Value{}, err
		}
		kept := make([]value.Member, 0, most)
		for _, member := range args[0].Members() {
			if m.lookup(keys, member.Key).Defined() == listed {
				kept = append(kept, member)
			}
		}
		return value.SortedObject(kept), nil
	}
}

// objectUnion merges objects. For each key the last value wins, merged with the objects just before it if it is one.
func objectUnion(m *Meter, objects []value.Value) (value.Value, error) {
	n := 0
	for _, object := range objects {
		n += object.Len()
	}
	if err := m.allocate(n * 2 * valueSize); err != nil {
		return value.Value{}, err
	}
	members := make([]value.Member, 0, n)
	for _, object := range objects {
		members = append(members, object.Members()...)
	}
	slices.SortStableFunc(members, func(a, b value.Member) int { return m.Compare(a.Key, b.Key) })

	merged := members[:0]
	var nested []value.Value
	for i, member := range members {
		if nested = append(nested, member.Value); member.Value.Kind() != value.ObjectKind {
			nested = nested[:0]
		}
		if i+1 < n && m.Equal(member.Key, members[i+1].Key) {
			continue
		}
		if len(nested) > 1 && m.stopped == nil {
			var err error
			if member.Value, err = objectUnion(m, nested); err != nil {
				return value.Value{}, err
			}
		}
		merged, nested = append(merged, member), nested[:0]
	}
	return value.SortedObject(merged), nil
}

// guardSubset counts OPA's search for one array in another, which starts again at each element.
func guardSubset(m *Meter, args []value.Value) error {
	super, err := m.weigh(args[0])
	if err != nil {
		return err
	}
	sub, err := m.weigh(args[1])
	if err != nil || sub.longest == 0 {
		return err
	}
	return m.afford(super.longest, sub.values+sub.bytes/bytesPerStep)
}
