package builtins

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"acsd/internal/value"
)

// jsonUnmarshal reads text as a snapshot is read, so that a policy and a tool cannot see different documents in it.
func jsonUnmarshal(m *Meter, args []value.Value) (value.Value, error) {
	s := args[0].Str()
	m.tick(len(s) / 8)
	// Every value but the first follows one of these, and the parser stops at its own limit.
	most := min(1+countAny(s, ",:[{"), 2*value.MaxValues)
	if err := m.borrow(1, 2*len(s)+most*valueSize); err != nil {
		return value.Value{}, err
	}
	data := []byte(s)
	v, err := value.Parse(data)
	switch {
	case errors.Is(err, value.ErrLimit):
		return value.Value{}, limitf("%w", err)
	case err != nil && json.Valid(data):
		return value.Value{}, haltf("parsers disagree on this JSON: %w", err)
	case err != nil:
		return value.Value{}, failf("%v", err)
	}
	size, err := m.weigh(v)
	if err != nil {
		return value.Value{}, err
	}
	return v, m.Charge(len(s) + size.values*valueSize)
}

func countAny(s, characters string) (n int) {
	for i := range len(characters) {
		n += strings.Count(s, characters[i:i+1])
	}
	return n
}

// validity turns a parser into its is_valid. Only an [Error] is false: were
// a duplicate key or a breached limit, a rule that checks before it parses would vanish.
func validity(parse Func) Func {
	return func(m *Meter, args []value.Value) (value.Value, error) {
		if args[0].Kind() != value.StringKind {
			return value.Bool(false), nil
		}
		left := m.left
		_, err := parse(m, args)
		m.left = left
		if mild(err) {
			return value.Bool(false), nil
		}
		return value.Bool(true), err
	}
}

// escapedSize is the most that one byte of a string takes in JSON.
const escapedSize = len(`\u0000`)

// weighEncoded fails unless v fits the budget as JSON. A key that is not a string is
// written as JSON inside a string, so each level of keys within keys doubles the backslashes.
func (m *Meter) weighEncoded(v value.Value) (extent, error) {
	size, err := m.weigh(v)
	if err != nil {
		return size, err
	}
	return size, m.borrow(size.values*valueSize+size.bytes*escapedSize, 1<<min(size.keyDepth, 30))
}

// guardEncodable is for a builtin that writes its operands as JSON.
func guardEncodable(m *Meter, args []value.Value) error {
	_, err := m.weighEncoded(value.Array(args...))
	return err
}

// jsonMarshal is the canonical form with Go's escapes for HTML.
func jsonMarshal(m *Meter, args []value.Value) (value.Value, error) {
	size, err := m.weighEncoded(args[0])
	if err != nil {
		return value.Value{}, err
	}
	if size.keyDepth > 0 {
		return value.Value{}, errNotNative
	}
	encoded := value.AppendJSON(make([]byte, 0, size.bytes+size.values*4), args[0])
	if !utf8.Valid(encoded) {
		return value.Value{}, errNotNative
	}
	if bytes.ContainsAny(encoded, "<>&") || bytes.Contains(encoded, []byte("\u2028")[:2]) {
		var escaped bytes.Buffer
		json.HTMLEscape(&escaped, encoded)
		encoded = escaped.Bytes()
	}
	m.tick(len(encoded) / 8)
	return value.String(string(encoded)), m.Charge(len(encoded))
}

// guardJSONOptions counts the prefix and indentation, which a collection has on two lines.
func guardJSONOptions(m *Meter, args []value.Value) error {
	size, err := m.weighEncoded(args[0])
	if err != nil {
		return err
	}
	margin := args[1].Get("prefix").Len() + size.depth*max(1, args[1].Get("indent").Len())
	return m.borrow(2*size.values, textExpansion*margin)
}

// guardQuery counts the key that urlquery.encode_object writes again before each of its values.
func guardQuery(m *Meter, args []value.Value) error {
	if _, err := m.weighEncoded(args[0]); err != nil {
		return err
	}
	repeated := 0
	for key, values := range entries(args[0]) {
		size, err := m.weigh(key)
		if err != nil {
			return err
		}
		repeated += (size.bytes + size.values) * len(values.Items())
	}
	return m.borrow(repeated, 2*textExpansion)
}

// guardPaths bounds the tree that json.filter and json.remove make of their
// paths. OPA hashes an object afresh for each key that it is given twice.
func guardPaths(m *Meter, args []value.Value) error {
	size, err := m.weigh(args[1])
	if err != nil {
		return err
	}
	segments := size.values
	for _, path := range args[1].Items() {
		segments += strings.Count(path.Str(), "/")
	}
	if err := m.borrow(segments, 4*termSize); err != nil {
		return err
	}
	return m.afford(args[1].Len(), args[1].Len())
}
