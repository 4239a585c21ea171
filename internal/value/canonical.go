package value

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"math"
	"slices"
	"strconv"
	"sync"
)

// AppendJSON appends the canonical form of v (specification section 8), spelled
// as the reference runtime spells it. Values that a policy made go through
// [ToJSON] first, which bounds their size and respells their numbers.
func AppendJSON(dst []byte, v Value) []byte {
	e := encoder{drainAt: math.MaxInt, large: largeIn(v)}
	return e.value(slices.Grow(dst, v.Size()), &v)
}

// String returns the canonical form of v.
func (v Value) String() string { return borrow(AppendJSON(nil, v)) }

// MarshalJSON returns the canonical form of v.
func (v Value) MarshalJSON() ([]byte, error) { return AppendJSON(nil, v), nil }

// Identity returns "sha256:" and the digest of the canonical form of v.
func Identity(v Value) string {
	h, _ := hashers.Get().(*hasher)
	defer hashers.Put(h)
	h.sink.Reset()
	e := encoder{drainAt: math.MaxInt, large: largeIn(v)}
	if !v.shape.exact() || v.Size() > maxUnstreamed {
		e = encoder{sink: h.sink, drainAt: chunk, large: math.MaxInt}
	}
	h.buf = e.value(h.buf[:0], &v)
	h.sink.Write(h.buf)
	const prefix = "sha256:"
	id := append(make([]byte, 0, len(prefix)+2*sha256.Size), prefix...)
	return borrow(hex.AppendEncode(id, h.sink.Sum(h.buf[:0])))
}

const (
	// maxUnstreamed is the longest canonical form that is hashed in one piece.
	maxUnstreamed = 256 << 10
	// chunk is how much of a longer one collects before it is hashed.
	chunk = 8 << 10
)

type hasher struct {
	buf  []byte
	sink hash.Hash
}

var hashers = sync.Pool{New: func() any { return &hasher{sink: sha256.New()} }}

// encoder writes the canonical form. A policy input holds its target twice,
// so it remembers where it wrote each large value, and copies it the second time.
type encoder struct {
	sink    hash.Hash
	drainAt int // the length at which the buffer drains into sink
	large   int // the size from which a value is remembered
	written []span
}

type span struct {
	value    Value
	from, to int
}

// largeIn is so large a share of v that few values have it.
func largeIn(v Value) int { return max(v.Size()/4, 512) }

func (e *encoder) drain(buf []byte) []byte {
	if len(buf) < e.drainAt {
		return buf
	}
	e.sink.Write(buf)
	return buf[:0]
}

func (e *encoder) value(buf []byte, v *Value) []byte {
	if v.shape.size() < e.large {
		return e.spell(buf, v)
	}
	for _, s := range e.written {
		if Identical(s.value, *v) {
			return append(buf, buf[s.from:s.to]...)
		}
	}
	from := len(buf)
	buf = e.spell(buf, v)
	e.written = append(e.written, span{*v, from, len(buf)})
	return buf
}

func (e *encoder) spell(buf []byte, v *Value) []byte {
	switch v.Kind() {
	case StringKind:
		return e.string(buf, v)
	case NumberKind:
		if n, ok := v.Int64(); ok {
			return strconv.AppendInt(buf, n, 10)
		}
		return append(buf, v.bytes()...)
	case BoolKind:
		return strconv.AppendBool(buf, v.True())
	case ArrayKind, SetKind:
		buf = append(buf, '[')
		items := v.Items()
		for i := range items {
			if i > 0 {
				buf = append(e.drain(buf), ',')
			}
			buf = e.value(buf, &items[i])
		}
		return append(buf, ']')
	case ObjectKind:
		buf = append(buf, '{')
		members := v.Members()
		for i := range members {
			if i > 0 {
				buf = append(e.drain(buf), ',')
			}
			buf = e.value(append(e.spell(buf, &members[i].Key), ':'), &members[i].Value)
		}
		return append(buf, '}')
	default:
		return append(buf, "null"...)
	}
}

func (e *encoder) string(buf []byte, v *Value) []byte {
	s := v.bytes()
	plain := v.shape == measured(StringKind, len(s)+len(`""`), 0)
	buf = append(buf, '"')
	if plain && len(s) <= chunk {
		return append(append(buf, s...), '"')
	}
	for s != "" {
		piece := s[:min(len(s), chunk)]
		if s = s[len(piece):]; plain {
			buf = append(buf, piece...)
		} else {
			buf = appendEscaped(buf, piece)
		}
		buf = e.drain(buf)
	}
	return append(buf, '"')
}

func appendEscaped(buf []byte, s string) []byte {
	for {
		before := len(buf)
		buf = appendPlain(buf, s)
		if s = s[len(buf)-before:]; s == "" {
			return buf
		}
		if escape := escapes[s[0]]; len(escape) == 2 {
			buf = append(buf, '\\', escape[1])
		} else {
			buf = append(buf, escape...)
		}
		s = s[1:]
	}
}
