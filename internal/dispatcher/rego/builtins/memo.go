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
