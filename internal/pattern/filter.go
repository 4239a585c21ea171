package pattern

import (
	"cmp"
	"math/bits"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// lanes is how many clues the filter tracks at once. Any more have to share.
	lanes = 6
	// maxKeys is how many passes of strings.Index are still faster than one scan.
	maxKeys = 6
	// keyCost is how many bytes a scan covers in the time it takes to stop at a key.
	keyCost = 48
)

// filter finds the clues of a pattern far faster than an automaton reads. It may see one that is not there, and misses none.
type filter struct {
	// In misfits[b], bit place*lanes+lane is set if that lane's clue cannot have b at that place.
	misfits [256]uint64
	initial uint64   // the scan's state before any text, in which only padding fits
	keys    []string // rare strings, one of which is in every clue; nil if there are none
	lead    lead
}

// newFilter returns nil if the pattern's clues are too common to help.
func newFilter(re *syntax.Regexp) *filter {
	found := findEvidence(re)
	if len(found.clues) == 0 {
		return nil
	}
	f := &filter{lead: found.lead, initial: ^uint64(0)}
	if f.lead.folds {
		found.clues = append(found.clues, f.foldClue(longS), f.foldClue(kelvin))
	}
	chance, padding := 0.0, uint64(0)
	for lane, c := range share(found.clues) {
		chance += c.chance()
		for i := range c {
			for b := range f.misfits {
				if !c[i].bytes.has(byte(b)) {
					f.misfits[b] |= 1 << (i*lanes + lane)
					padding |= 1 << (i*lanes + lane)
				}
			}
		}
	}
	if chance > 0.2 {
		return nil
	}
	for range 64 / lanes {
		f.initial = f.initial<<lanes | padding
	}
	f.initial |= ^uint64(0) >> ((clueLength - 1) * lanes) << ((clueLength - 1) * lanes)
	f.keys = keys(found.clues)
	return f
}

// foldClue returns the clue for r, and allows for r in the lead.
func (f *filter) foldClue(r rune) clue {
	c := blankClue()
	for _, b := range utf8.AppendRune(nil, r) {
		var only byteSet
		only.add(b)
		c.push(only)
		f.lead.bytes.add(b)
	}
	return c
}

// share merges clues into the lanes, each where it adds the fewest false hits. The commonest choose first.
func share(clues []clue) (shared [lanes]clue) {
	slices.SortStableFunc(clues, func(a, b clue) int { return cmp.Compare(b.chance(), a.chance()) })
	for i := range clues {
		best, least := 0, 2.0
		for lane, trial := range shared {
			trial.merge(&clues[i])
			if added := trial.chance() - shared[lane].chance(); added < least {
				best, least = lane, added
			}
		}
		shared[best].merge(&clues[i])
	}
	return shared
}

// keys returns the rarest bytes of the clues, or nil if a scan would be faster than looking for them.
func keys(clues []clue) []string {
	var rare byteSet
	for i := range clues {
		rare = rare.union(clues[i][clues[i].rarest()].bytes)
	}
	var keys []string
	for b := range rare.all() {
		keys = append(keys, string([]byte{b}))
	}
	if len(keys) > maxKeys || len(keys) > 1 && rare.chance() > 0.03 {
		return nil
	}
	if only := clues[0]; len(clues) == 1 && len(keys) == 1 {
		// strings.Index is quick to check the fixed bytes that follow.
		for _, next := range only[only.rarest()+1:] {
			bytes := slices.Collect(next.bytes.all())
			if len(bytes) != 1 {
				break
			}
			keys[0] += string(bytes)
		}
	}
	return keys
}

// scan returns where the first clue in text ends, or -1. This is shift-or: a clear bit in the state is
// a clue that fits so far. Finished clues stay in view for three more bytes, so four are read for each test.
func (f *filter) scan(text string) int {
	const finished = (1<<(4*lanes) - 1) << ((clueLength - 1) * lanes)
	state, misfits, at := f.initial, &f.misfits, 0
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

// rewind returns the earliest start, at or after from, of a match whose clue ends at end or later.
func (f *filter) rewind(text string, from, end int) int {
	start := end
	for limit := max(from, end-f.lead.length); start > limit && f.lead.bytes.has(text[start-1]); {
		start--
	}
	for start > from && start < len(text) && !utf8.RuneStart(text[start]) {
		start--
	}
	return start
}

// cursor is a filter's progress through one text.
type cursor struct {
	filter *filter
	clear  [maxKeys]int // for each key, one past the next place where it may be
	debt   int          // what stopping at keys has cost lately, less what it has saved, in bytes scanned
}

// next returns where the first clue at or after from ends, or -1 with no clue or an error.
func (c *cursor) next(text string, from int, work func(int) error) (int, error) {
	for at := from; at < len(text); {
		// Look for the clues that have their key in text[low:high].
		low, high := at, at+block/8
		if c.filter.keys != nil && c.debt < 4*keyCost {
			low = c.nextKey(text, at)
			high = low + 1
			c.debt = max(c.debt+keyCost-(low-at), -16*keyCost)
		} else {
			c.debt -= keyCost
		}
		first, end := max(from, low-clueLength+1), -1
		if low < len(text) {
			end = c.filter.scan(text[first:min(len(text), high+clueLength-1)])
		}
		if end >= 0 {
			return first + end, nil // the automaton is about to report
		}
		if err := work(1 + (min(high, len(text))-at)/32); err != nil {
			return -1, err
		}
		at = high
	}
	return -1, nil
}

// nextKey returns a place at or after at with no key in between: the next key, unless that is far off.
func (c *cursor) nextKey(text string, at int) int {
	nearest := len(text)
	for i, key := range c.filter.keys {
		if c.clear[i] <= at {
			n := strings.Index(text[at:min(len(text), at+block+len(key))], key)
			if n < 0 {
				n = block
			}
			c.clear[i] = at + n + 1
		}
		nearest = min(nearest, c.clear[i]-1)
	}
	return nearest
}
