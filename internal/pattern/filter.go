package pattern

import (
	"cmp"
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// Costs are in bytes that one bank scans in the same time.
	hitCost = 200 // of running the automaton at a hit
	keyCost = 48  // of stopping at a key
	maxCost = 20  // of filtering a byte. It is above the automaton's, because chances are guesses and a search adapts.

	maxBanks = 3
	// stretch is how much the banks scan at once. What one reads past another's hit is wasted.
	stretch = 256
	// maxKeys is how many passes of strings.Index are still faster than one scan.
	maxKeys = 6
	// Past this many instructions or clues, the lanes would be too crowded to repay the time to fill them.
	maxFiltered, maxClues = 20_000, 500
)

// filter finds the clues of a pattern far faster than an automaton reads. It may see one that is not there, and misses none.
type filter struct {
	banks []*bank
	keys  []string // rare strings, one of which is in every clue; nil if there are none
	leads [2]lead
}

// newFilter returns nil if the pattern's clues are too common to help.
func newFilter(re *syntax.Regexp, size size) *filter {
	if size.instructions > maxFiltered {
		return nil
	}
	found := findEvidence(re)
	if len(found.clues) == 0 || len(found.clues) > maxClues {
		return nil
	}
	f := &filter{leads: found.leads}
	if f.leads[0].folds || f.leads[1].folds {
		found.clues = append(found.clues, f.foldClue(longS), f.foldClue(kelvin))
	}
	shared, cost := cheapestSharing(found.clues)
	if cost > maxCost {
		return nil
	}
	for clues := range slices.Chunk(shared, lanes) {
		f.banks = append(f.banks, newBank(clues))
	}
	f.keys = keys(found.clues)
	return f
}

// foldClue returns the clue for r, and allows for r in the leads.
func (f *filter) foldClue(r rune) clue {
	c := blankClue()
	for _, b := range utf8.AppendRune(nil, r) {
		var only byteSet
		only.add(b)
		c.push(only)
		f.leads[0].bytes.add(b)
		f.leads[1].bytes.add(b)
	}
	return c
}

// cheapestSharing adds banks while they save more in false hits than they take to scan.
func cheapestSharing(clues []clue) (best []clue, least float64) {
	slices.SortStableFunc(clues, func(a, b clue) int { return cmp.Compare(b.chance(), a.chance()) })
	least = math.Inf(1)
	for banks := 1; banks <= maxBanks && float64(banks) < least; banks++ {
		shared, cost := share(clues, banks*lanes), float64(banks)
		for i := range shared {
			cost += shared[i].chance() * hitCost
		}
		if cost < least {
			best, least = shared, cost
		}
	}
	return best, least
}

// share merges clues into n lanes, each in turn where it adds the fewest false hits.
func share(clues []clue, n int) []clue {
	shared := make([]clue, n)
	for i := range clues {
		best, least := 0, math.Inf(1)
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

// scan returns where the first clue in text ends, or -1.
func (f *filter) scan(text string) int {
	first := -1
	for _, bank := range f.banks {
		if end := bank.scan(text); end >= 0 {
			first, text = end, text[:end]
		}
	}
	return first
}

// rewind returns the earliest start, at or after from, of a match whose clue ends at end or later.
func (f *filter) rewind(text string, from, end int) int {
	start := end
	for i := range f.leads {
		at, lead := end, &f.leads[i]
		for limit := max(from, end-lead.length); at > limit && lead.bytes.has(text[at-1]); {
			at--
		}
		start = min(start, at)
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
		low, high := at, at+stretch
		if c.filter.keys != nil && c.debt < 4*keyCost {
			low = c.nextKey(text, at)
			high = low + 1
			c.debt = max(c.debt+keyCost-(low-at), -16*keyCost)
		} else {
			c.debt -= keyCost / 8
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
