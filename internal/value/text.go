package value

import (
	"encoding/binary"
	"math/bits"
)

// Text is most of a snapshot, so the loops over it take eight bytes at a time.

// escapes holds the canonical spelling of each byte that cannot stand for itself.
var escapes = func() (table [256]string) {
	const hex = "0123456789abcdef"
	for c := range 0x20 {
		table[c] = `\u00` + hex[c/16:][:1] + hex[c%16:][:1]
	}
	for c, letter := range map[byte]string{'"': `"`, '\\': `\`, '\b': "b", '\f': "f", '\n': "n", '\r': "r", '\t': "t"} {
		table[c] = `\` + letter
	}
	return table
}()

const ones, highs = 0x0101010101010101, 0x8080808080808080

func word(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

// special sets the high bit of the first byte of w that needs an escape, and perhaps of later ones.
// A subtraction borrows from the high bit of each byte that is below the subtrahend.
func special(w uint64) uint64 {
	controlOrQuote, backslash := (w^ones*2)-ones*0x21, (w^ones*'\\')-ones
	return (controlOrQuote | backslash) &^ w & highs
}

// plainRun returns how many bytes at the start of s need no escape. If ascii is true, so are they.
func plainRun(s string) (n int, ascii bool) {
	var seen uint64
	for ; n+8 <= len(s); n += 8 {
		w := word(s[n:])
		if seen |= w; special(w) != 0 {
			return n + bits.TrailingZeros64(special(w))/8, seen&highs == 0
		}
	}
	for ; n < len(s) && escapes[s[n]] == ""; n++ {
		seen |= uint64(s[n])
	}
	return n, seen&highs == 0
}

// appendPlain appends the [plainRun] of s. It copies as it looks, and may overwrite buf's spare capacity.
func appendPlain(buf []byte, s string) []byte {
	room, n := buf[len(buf):cap(buf)], 0
	for end := min(len(s), len(room)) - 8; n <= end; n += 8 {
		w := word(s[n:])
		binary.LittleEndian.PutUint64(room[n:n+8], w)
		if found := special(w); found != 0 {
			return buf[:len(buf)+n+bits.TrailingZeros64(found)/8]
		}
	}
	rest, _ := plainRun(s[n:])
	return append(buf[:len(buf)+n], s[n:n+rest]...)
}
