package builtins

import (
	"slices"
	"strings"
	"unicode/utf8"

	"acsd/internal/value"
)

func count(m *Meter, args []value.Value) (value.Value, error) {
	n := args[0].Len()
	if args[0].Kind() == value.StringKind {
		m.tick(n / 8)
		n = utf8.RuneCountInString(args[0].Str())
	}
	return value.Int(int64(n)), nil
}

// test returns a builtin that asks something of two strings in one pass.
func test(f func(s, t string) bool) Func {
	return func(m *Meter, args []value.Value) (value.Value, error) {
		m.scan(args[0].Len())
		return value.Bool(f(args[0].Str(), args[1].Str())), nil
	}
}

// trim returns a builtin whose result is part of its first operand, and so costs no memory.
func trim(f func(s, t string) string) Func {
	return func(m *Meter, args []value.Value) (value.Value, error) {
		s := f(args[0].Str(), args[len(args)-1].Str())
		m.tick(args[0].Len() - len(s))
		return value.String(s), nil
	}
}

// leading returns the start of s that has only those characters.
func leading(s, characters string) string { return s[:len(s)-len(strings.TrimLeft(s, characters))] }

func trimSpace(s, _ string) string { return strings.TrimSpace(s) }

// guardCutset counts a search of the cutset for each character, which only an ASCII one is spared.
func guardCutset(m *Meter, args []value.Value) error {
	return m.afford(args[0].Len(), args[1].Len()/bytesPerStep)
}

// recase returns lower or upper.
func recase(f func(string) string) Func {
	return func(m *Meter, args []value.Value) (value.Value, error) {
		if err := m.borrow(args[0].Len(), 3); err != nil { // an invalid byte becomes U+FFFD
			return value.Value{}, err
		}
		m.tick(args[0].Len() / 8)
		s := f(args[0].Str())
		if s == args[0].Str() {
			return args[0], nil
		}
		return value.String(s), m.Charge(len(s))
	}
}

// guardSearch bounds a search of the first operand for the second. Go falls back
// on a rolling hash with no seed, so a long needle can be made to nearly match everywhere.
func guardSearch(m *Meter, args []value.Value) error {
	const short = 256
	haystack, needle := args[0].Str(), args[1].Str()
	if len(needle) <= short || len(needle) > len(haystack) {
		return nil
	}
	return m.afford(strings.Count(haystack, needle[:short]), len(needle))
}

func countOccurrences(m *Meter, args []value.Value) (value.Value, error) {
	return value.Int(int64(m.occurrences(args[0].Str(), args[1].Str()))), nil
}

func (m *Meter) occurrences(s, sub string) int {
	n := strings.Count(s, sub)
	m.tick(n + len(s)/bytesPerStep)
	return n
}

// indexes yields the position in characters of each occurrence, overlapping or not, until yield returns false.
func indexes(m *Meter, args []value.Value, yield func(value.Value) bool) error {
	if args[1].Len() == 0 {
		return failf("the string to search for is empty")
	}
	args = []value.Value{asCharacters(args[0]), asCharacters(args[1])}
	if err := guardSearch(m, args); err != nil {
		return err
	}
	s, needle := args[0].Str(), args[1].Str()
	m.tick(len(s) / 8)
	for position := 0; m.Work(1+len(needle)/bytesPerStep) == nil; position++ {
		i := strings.Index(s, needle)
		if i < 0 {
			break
		}
		position += utf8.RuneCountInString(s[:i])
		if !yield(value.Int(int64(position))) {
			break
		}
		_, width := utf8.DecodeRuneInString(needle)
		s = s[i+width:]
	}
	return nil
}

// asCharacters makes each invalid byte U+FFFD, as OPA does before it counts positions.
func asCharacters(v value.Value) value.Value {
	if utf8.ValidString(v.Str()) {
		return v
	}
	return value.String(strings.Map(func(r rune) rune { return r }, v.Str()))
}

func indexOf(m *Meter, args []value.Value) (value.Value, error) {
	first := value.Int(-1)
	err := indexes(m, args, func(i value.Value) bool {
		first = i
		return false
	})
	return first, err
}

func indexOfAll(m *Meter, args []value.Value) (value.Value, error) {
	found := list{meter: m}
	if err := indexes(m, args, found.add); err != nil {
		return value.Value{}, err
	}
	return value.Array(found.items...), found.err
}

func substring(m *Meter, args []value.Value) (value.Value, error) {
	start, startOK := integer(args[1])
	length, lengthOK := integer(args[2])
	switch {
	case !startOK || !lengthOK:
		return value.Value{}, errFraction
	case start < 0:
		return value.Value{}, failf("the offset is negative")
	}
	s := args[0].Str()
	s = s[m.offset(s, start):]
	if length >= 0 {
		s = s[:m.offset(s, length)]
	}
	if m.scan(len(s)); !utf8.ValidString(s) {
		return value.Value{}, errNotNative
	}
	return value.String(s), nil
}

// offset returns where character n of s starts, or the end of s.
func (m *Meter) offset(s string, n int) int {
	if n < len(s) {
		m.tick(n / 8)
		for i := range s {
			if n--; n < 0 {
				return i
			}
		}
	}
	return len(s)
}

func concat(m *Meter, args []value.Value) (value.Value, error) {
	separator, items := args[0].Str(), args[1].Items()
	if err := all(items, value.StringKind); err != nil {
		return value.Value{}, err
	}
	size := len(separator) * max(len(items)-1, 0)
	for _, item := range items {
		size += item.Len()
	}
	m.tick(len(items))
	if err := m.allocate(size); err != nil {
		return value.Value{}, err
	}
	var out strings.Builder
	out.Grow(size)
	for i, item := range items {
		if i > 0 {
			out.WriteString(separator)
		}
		out.WriteString(item.Str())
	}
	return value.String(out.String()), nil
}

func split(m *Meter, args []value.Value) (value.Value, error) {
	s, separator := args[0].Str(), args[1].Str()
	parts, err := m.slots(m.occurrences(s, separator) + 1)
	if err != nil {
		return value.Value{}, err
	}
	for part := range strings.SplitSeq(s, separator) {
		parts = append(parts, value.String(part))
	}
	return value.Array(parts...), nil
}

// splitN keeps the first n parts, or for a negative n the last.
func splitN(m *Meter, args []value.Value) (value.Value, error) {
	n, ok := integer(args[2])
	if !ok {
		return value.Value{}, errFraction
	}
	whole, err := split(m, args)
	parts := whole.Items()
	if n < 0 {
		return value.Array(parts[max(len(parts)+n, 0):]...), err
	}
	return value.Array(parts[:min(n, len(parts))]...), err
}

func replace(m *Meter, args []value.Value) (value.Value, error) {
	s, old, with := args[0].Str(), args[1].Str(), args[2].Str()
	if old == "" { // where OPA inserts between bytes, and strings.ReplaceAll between characters
		return m.replaceAll(s, old, with)
	}
	n := m.occurrences(s, old)
	if n == 0 {
		return args[0], nil
	}
	if err := m.allocate(len(s) + n*(len(with)-len(old))); err != nil {
		return value.Value{}, err
	}
	return value.String(strings.ReplaceAll(s, old, with)), nil
}

func replaceMany(m *Meter, args []value.Value) (value.Value, error) {
	const trieNodeSize = 2 << 10
	if err := m.borrow(args[0].Len(), 2*trieNodeSize); err != nil {
		return value.Value{}, err
	}
	pairs, longest := make([]string, 0, 2*args[0].Len()), 0
	for old, with := range entries(args[0]) {
		if err := all([]value.Value{old, with}, value.StringKind); err != nil {
			return value.Value{}, err
		}
		pairs, longest = append(pairs, old.Str(), with.Str()), max(longest, old.Len())
		m.tick(64 + old.Len())
	}
	if err := m.afford(args[1].Len()+longest, longest/bytesPerStep); err != nil {
		return value.Value{}, err
	}
	return m.replaceAll(args[1].Str(), pairs...)
}

func (m *Meter) replaceAll(s string, pairs ...string) (value.Value, error) {
	m.tick(len(s))
	out := text{meter: m}
	_, err := strings.NewReplacer(pairs...).WriteString(&out, s)
	return value.String(out.built.String()), err
}

// text is a string under construction that charges as it grows.
type text struct {
	meter *Meter
	built strings.Builder
}

func (t *text) Write(b []byte) (int, error) { return t.WriteString(string(b)) }

func (t *text) WriteString(s string) (int, error) {
	if err := t.meter.Work(1 + len(s)/bytesPerStep); err != nil {
		return 0, err
	}
	if room := t.built.Cap(); t.built.Len()+len(s) > room {
		if err := t.meter.Charge(room + len(s)); err != nil { // what Grow adds
			return 0, err
		}
		t.built.Grow(len(s))
	}
	return t.built.WriteString(s)
}

// anyAffix returns strings.any_prefix_match or strings.any_suffix_match.
func anyAffix(has func(s, affix string) bool) Func {
	return func(m *Meter, args []value.Value) (value.Value, error) {
		var operands [2][]value.Value
		for i := range operands {
			if operands[i] = args[i].Items(); args[i].Kind() == value.StringKind {
				operands[i] = args[i : i+1]
			}
			m.tick(len(operands[i]))
			if err := all(operands[i], value.StringKind); err != nil {
				return value.Value{}, err
			}
		}
		if min(len(operands[0]), len(operands[1])) > 64 {
			return value.Value{}, errNotNative // OPA sorts, which beats trying every pair
		}
		return value.Bool(slices.ContainsFunc(operands[0], func(s value.Value) bool {
			return slices.ContainsFunc(operands[1], func(affix value.Value) bool {
				return m.Work(compareSteps(s, affix)) != nil || has(s.Str(), affix.Str())
			})
		})), nil
	}
}
