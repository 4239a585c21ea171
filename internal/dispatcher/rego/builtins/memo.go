package builtins

import (
	"slices"

	"acsd/internal/value"
)

// The budget counts all that an evaluation allocates, garbage included. So that
// lower(text) inside a loop over a thousand words is not charged a thousand times,
// an evaluation that has spent a part of its budget starts to remember costly results.
const (
	memoShare   = 32      // the part, as a divisor
	memoMinCost = 128     // bytes that a call must have been charged
	memoEntries = 1 << 15 // for each builtin
)

type memo map[string]map[memoKey]memoEntry

// memoKey tells most calls of one builtin apart without a walk.
type memoKey struct {
	text string
	size int
}

type memoEntry struct {
	args   []value.Value
	result value.Value
}

func keyOf(args []value.Value) (key memoKey) {
	for _, arg := range args {
		key.size += arg.Size()
		if arg.Len() > len(key.text) && arg.Kind() == value.StringKind {
			key.text = arg.Str()
		}
	}
	return key
}

func sameOperand(a, b value.Value) bool {
	return value.Identical(a, b) || a.Str() != "" && a.Str() == b.Str()
}

// recallOrRun is [site.run] through the evaluation's memo.
func (s *site) recallOrRun(m *Meter, args []value.Value) (value.Value, error) {
	known := m.memo[s.name]
	if known != nil {
		key := keyOf(args)
		m.scan(len(key.text))
		if entry, ok := known[key]; ok && slices.EqualFunc(entry.args, args, sameOperand) {
			return entry.result, nil
		}
	}
	before := m.left
	result, err := s.run(m, args)
	if err != nil || before-m.left < memoMinCost || len(known) >= memoEntries {
		return result, err
	}
	if known == nil {
		if m.memo == nil {
			m.memo = memo{}
		}
		known = map[memoKey]memoEntry{}
		m.memo[s.name] = known
	}
	known[keyOf(args)] = memoEntry{slices.Clone(args), result}
	return result, nil
}

// `word in data.blocklist` inside a loop is quadratic, so an array that is searched again and again becomes a set.
const (
	minSearchedLen = 64
	minSearches    = 32 // after which sorting is likely to pay
	maxSearched    = 16 // arrays that are remembered
)

type searched struct {
	array, set value.Value
	times      int
}

// searchable returns collection, or a set with the same elements.
func (m *Meter) searchable(collection value.Value) value.Value {
	if collection.Kind() != value.ArrayKind || collection.Len() < minSearchedLen {
		return collection
	}
	i := slices.IndexFunc(m.searched, func(s searched) bool { return value.Identical(s.array, collection) })
	if i < 0 {
		if len(m.searched) < maxSearched {
			m.searched = append(m.searched, searched{})
		}
		i = len(m.searched) - 1
		m.searched[i] = searched{array: collection}
	}
	s := &m.searched[i]
	// Only while half of the budget stays free, so that saving time is not what exhausts it.
	if s.times++; s.times == minSearches && collection.Len()*valueSize < m.left-m.budget/2 {
		s.set, _ = toSet(m, []value.Value{collection})
	}
	if s.set.Defined() {
		return s.set
	}
	return collection
}
