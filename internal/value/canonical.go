package value

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"math/bits"
	"strconv"
	"sync"
)

// AppendJSON appends the canonical form of v (specification section 8), spelled
// as the reference runtime spells it. Values that a policy made go through
// [ToJSON] first, which bounds their size and respells their numbers.
func AppendJSON(dst []byte, v Value) []byte {
	e := encoder{buf: dst}
	e.value(v)
	return e.buf
}

// String returns the canonical form of v.
func (v Value) String() string { return borrow(AppendJSON(make([]byte, 0, v.shape.size()), v)) }

// MarshalJSON returns the canonical form of v.
func (v Value) MarshalJSON() ([]byte, error) { return AppendJSON(nil, v), nil }

// Identity returns "sha256:" and the digest of the canonical form of v.
func Identity(v Value) string {
	e, _ := hashers.Get().(*encoder)
	defer hashers.Put(e)
	e.buf = e.buf[:0]
	e.sink.Reset()
	e.value(v)
	e.flush()
	const prefix = "sha256:"
	id := append(make([]byte, 0, len(prefix)+2*sha256.Size), prefix...)
	return borrow(hex.AppendEncode(id, e.sink.Sum(e.buf)))
}

// chunk is how much canonical text collects before it is hashed.
const chunk = 8 << 10

var hashers = sync.Pool{New: func() any { return &encoder{buf: make([]byte, 0, 3*chunk), sink: sha256.New()} }}

type encoder struct {
	buf  []byte
	sink hash.Hash // if set, buf drains into it
}

func (e *encoder) flush() {
	e.sink.Write(e.buf)
	e.buf = e.buf[:0]
}

func (e *encoder) drain() {
	if len(e.buf) >= chunk && e.sink != nil {
		e.flush()
	}
}

func (e *encoder) value(v Value) {
	switch v.Kind() {
	case StringKind:
		e.string(v)
	case NumberKind:
		if n, ok := v.Int64(); ok {
			e.buf = strconv.AppendInt(e.buf, n, 10)
		} else {
			e.buf = append(e.buf, v.bytes()...)
		}
	case BoolKind:
		e.buf = strconv.AppendBool(e.buf, v.True())
	case ArrayKind, SetKind:
		e.buf = append(e.buf, '[')
		for i, item := range v.Items() {
			e.separate(i)
			e.value(item)
		}
		e.buf = append(e.buf, ']')
	case ObjectKind:
		e.buf = append(e.buf, '{')
		members := v.Members()
		for i := range members {
			e.separate(i)
			e.value(members[i].Key)
			e.buf = append(e.buf, ':')
			e.value(members[i].Value)
		}
		e.buf = append(e.buf, '}')
	case NullKind, UndefinedKind:
		e.buf = append(e.buf, "null"...)
	}
}

func (e *encoder) separate(i int) {
	if i > 0 {
		e.buf = append(e.buf, ',')
		e.drain()
	}
}

func (e *encoder) string(v Value) {
	s := v.bytes()
	plain := v.shape.exact() && v.shape.size() == len(s)+len(`""`)
	e.buf = append(e.buf, '"')
	for s != "" {
		piece := s[:min(len(s), chunk)]
		n := len(piece)
		if !plain {
			n = plainRun(piece)
		}
		e.buf = append(e.buf, piece[:n]...)
		if n < len(piece) {
			e.buf = append(e.buf, escapes[piece[n]]...)
			n++
		}
		s = s[n:]
		e.drain()
	}
	e.buf = append(e.buf, '"')
}

// escapes holds the canonical spelling of each byte that cannot stand for itself.
var escapes = func() (table [256]string) {
	for c := range 0x20 {
		table[c] = fmt.Sprintf(`\u%04x`, c)
	}
	for c, letter := range map[byte]string{'"': `"`, '\\': `\`, '\b': "b", '\f': "f", '\n': "n", '\r': "r", '\t': "t"} {
		table[c] = `\` + letter
	}
	return table
}()

// plainRun returns how many bytes at the start of s need no escape, testing eight at a time.
func plainRun(s string) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(s); i += 8 {
		b := s[i : i+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// A subtraction borrows from the high bit of each byte that is below
		// the subtrahend. The lowest such byte is always a true match.
		control, quote, backslash := w-ones*0x20, (w^ones*'"')-ones, (w^ones*'\\')-ones
		if found := (control | quote | backslash) &^ w & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(s) && escapes[s[i]] == "" {
		i++
	}
	return i
}
