package pattern

import "math/bits"

// lanes is how many clues fit in a bank's 64 bits, with three places to spare.
const lanes = 64 / (clueLength + 3)

// bank looks for several clues in one pass over a text.
type bank struct {
	// In misfits[b], bit place*lanes+lane is set if that lane's clue cannot have b at that place.
	misfits [256]uint64
	initial uint64 // the state before any text, in which only padding fits
}

func newBank(clues []clue) *bank {
	var fixed uint64 // the places that are not padding
	k := new(bank)
	for lane := range clues {
		for i, place := range clues[lane] {
			if place.bytes == anyByte {
				continue
			}
			bit := uint64(1) << (i*lanes + lane)
			fixed |= bit
			for b := range place.bytes.all() {
				k.misfits[b] |= bit
			}
		}
	}
	for b := range k.misfits {
		k.misfits[b] ^= fixed
	}
	for range clueLength {
		k.initial = k.initial<<lanes | fixed
	}
	k.initial |= finished
	return k
}

// finished has the bits for clues that ended in the last four bytes.
const finished = (1<<(4*lanes) - 1) << ((clueLength - 1) * lanes)

// scan returns where the first clue in text ends, or -1. This is shift-or: a clear bit in the state is
// a clue that fits so far. Finished clues stay in view for three more bytes, so four are read for each test.
func (k *bank) scan(text string) int {
	state, misfits, at := k.initial, &k.misfits, 0
	for ; at < len(text)-3 && state&finished == finished; at += 4 {
		four := (misfits[text[at]]<<lanes|misfits[text[at+1]])<<(2*lanes) | (misfits[text[at+2]]<<lanes | misfits[text[at+3]])
		state = state<<(4*lanes) | four
	}
	for ; at < len(text) && state&finished == finished; at++ {
		state = state<<lanes | misfits[text[at]]
	}
	if state&finished == finished {
		return -1
	}
	ago := (bits.Len64(^state&finished)-1)/lanes - (clueLength - 1)
	return at - ago
}
