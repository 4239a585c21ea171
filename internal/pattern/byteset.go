package pattern

import (
	"iter"
	"math/bits"
)

type byteSet [4]uint64

var (
	anyByte   = byteSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}
	highBytes = byteSet{2: ^uint64(0), 3: ^uint64(0)}
)

func (s *byteSet) add(b byte)      { s[b/64] |= 1 << (b % 64) }
func (s *byteSet) has(b byte) bool { return s[b/64]&(1<<(b%64)) != 0 }

func (s byteSet) union(t byteSet) byteSet {
	return byteSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

func (s byteSet) all() iter.Seq[byte] {
	return func(yield func(byte) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(byte(i*64 + bits.TrailingZeros64(word))) { //nolint:gosec // below 256
					return
				}
			}
		}
	}
}

// chance guesses how often a byte of text is in s. A wrong guess costs speed and nothing else.
func (s byteSet) chance() float64 {
	if s == anyByte {
		return 1
	}
	sum := 0.0
	for b := range s.all() {
		sum += frequency[b]
	}
	return min(sum, 1)
}

// frequency is each byte's rough share of a mix of English, code and JSON.
var frequency = func() (shares [256]float64) {
	for b := range shares {
		shares[b] = 0.001
	}
	for share, members := range map[float64]string{
		0.12:  " ",
		0.06:  "etaoinsr",
		0.025: "lhdcum",
		0.012: "pfgywb\n.,\"",
		0.005: "vk012-_/:()",
		0.003: "x3456789=\\'ETAISRC",
	} {
		for _, b := range []byte(members) {
			shares[b] = share
		}
	}
	return shares
}()
