package value

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// shape packs a value's kind with its nesting depth and the length of its
// canonical form, so that a limit is checked without a walk. The length is exact
// only for pure JSON in canonical spelling, and an estimate for anything else.
type shape uint64

const (
	exact        shape = 1 << 8
	depthShift         = 9
	sizeShift          = 24
	depthCeiling       = 1<<(sizeShift-depthShift) - 1
	sizeCeiling        = 1<<31 - 1
)

func estimated(k Kind, size, depth int) shape {
	return shape(k) | shape(min(depth, depthCeiling))<<depthShift | shape(min(size, sizeCeiling))<<sizeShift //nolint:gosec // never negative
}

func measured(k Kind, size, depth int) shape { return estimated(k, size, depth) | exact }

func (s shape) kind() Kind  { return Kind(s & 0xff) }
func (s shape) exact() bool { return s&exact != 0 }
func (s shape) depth() int  { return int(s >> depthShift & depthCeiling) }
func (s shape) size() int   { return int(s >> sizeShift) }

// Size returns about how many bytes v takes as JSON, up to 2 GiB. A part that
// v holds twice counts twice, so it bounds the work of a walk, at no cost.
func (v Value) Size() int { return v.shape.size() }

// Depth returns how many collections deep v nests, at no cost.
func (v Value) Depth() int { return v.shape.depth() }

// tally sums the shapes of a collection's entries.
type tally struct {
	size, depth int
	inexact     shape
}

func (t *tally) add(s shape) {
	t.size += s.size() + 1 // and the comma, colon or bracket after it
	t.depth = max(t.depth, s.depth())
	t.inexact |= ^s
}

func (t *tally) addMember(m *Member) {
	t.add(m.Key.shape)
	t.add(m.Value.shape)
	if m.Key.Kind() != StringKind {
		t.inexact = exact
	}
}

func (t *tally) shape(k Kind) shape {
	return estimated(k, max(t.size+1, len("[]")), t.depth+1) | exact&^t.inexact
}

// MaxDepth is how deep a snapshot, policy input or policy output may nest.
const MaxDepth = 64

// ErrLimit marks a value that is too large or too deep, rather than malformed.
var ErrLimit = errors.New("over the limit")

// ToJSON returns v as pure JSON, as OPA would print it: sets become arrays and
// keys become strings. It fails with [ErrLimit] if the canonical form is longer
// than maxBytes or nests deeper than [MaxDepth], having done no more than
// maxBytes of work however much of v is shared. For a parsed value it is free.
func ToJSON(v Value, maxBytes int) (Value, error) {
	c := converter{limit: maxBytes, left: maxBytes}
	v = c.convert(v, 0)
	if c.err != nil {
		return Value{}, c.err
	}
	return v, nil
}

type converter struct {
	limit, left int
	err         error
}

func (c *converter) convert(v Value, depth int) Value {
	if c.err != nil {
		return v
	}
	if !v.shape.exact() {
		switch v.Kind() {
		case ArrayKind, SetKind, ObjectKind:
			return c.collection(v, depth+1)
		case StringKind:
			v = jsonString(v.Str())
		case NumberKind:
			v, c.err = canonicalNumber(v.Text())
		default:
			c.err = errors.New("a value is undefined")
		}
	}
	c.spend(v.shape.size(), depth+v.shape.depth())
	return v
}

func (c *converter) collection(v Value, depth int) Value {
	if v.Kind() != ObjectKind {
		if c.spend(max(v.Len()+1, 2), depth); c.err != nil {
			return v
		}
		items := make([]Value, v.Len())
		for i, item := range v.Items() {
			items[i] = c.convert(item, depth)
		}
		return Array(items...)
	}
	if c.spend(max(2*v.Len()+1, 2), depth); c.err != nil {
		return v
	}
	members := make([]Member, v.Len())
	for i, m := range v.Members() {
		key := c.convert(m.Key, depth)
		if c.err == nil && key.Kind() != StringKind {
			c.left += key.shape.size()
			key = c.convert(String(key.String()), depth)
		}
		members[i] = Member{key, c.convert(m.Value, depth)}
	}
	if c.err != nil {
		return v
	}
	object := Object(members...)
	if object.Len() != v.Len() {
		c.err = errors.New("two keys of an object are the same in JSON")
	}
	return object
}

func (c *converter) spend(size, depth int) {
	c.left -= size
	switch {
	case c.err != nil:
	case depth > MaxDepth:
		c.err = errTooDeep
	case c.left < 0:
		c.err = fmt.Errorf("size is %w of %d bytes", ErrLimit, c.limit)
	}
}

var errTooDeep = fmt.Errorf("nesting is %w of %d levels", ErrLimit, MaxDepth)

// jsonString returns s measured, with U+FFFD in place of bytes that are not UTF-8.
func jsonString(s string) Value {
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\uFFFD")
	}
	size := len(s) + len(`""`)
	for i := 0; i < len(s); i++ {
		n, _ := plainRun(s[i:])
		if i += n; i < len(s) {
			size += len(escapes[s[i]]) - 1
		}
	}
	return text(s, measured(StringKind, size, 0))
}
