package pattern

import (
	"math"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	clueLength = 7
	shortLead  = 64
	unbounded  = math.MaxInt / 2

	// Under (?i), s and k also match these two. Their widths would blur every clue with an s or a k,
	// so clues leave them out, and the filter looks for them besides.
	longS, kelvin = '\u017f', '\u212a'
)

// clue is a run of bytes, each from a set. A short one is padded at the front with anyByte.
type clue [clueLength]place

type place struct {
	bytes  byteSet
	chance float64
}

func blankClue() (c clue) {
	for i := range c {
		c[i] = place{anyByte, 1}
	}
	return c
}

func (c *clue) push(bytes byteSet) {
	copy(c[:], c[1:])
	c[clueLength-1] = place{bytes, bytes.chance()}
}

// merge widens c to admit all that other does.
func (c *clue) merge(other *clue) {
	for i := range c {
		if both := c[i].bytes.union(other[i].bytes); both != c[i].bytes {
			c[i] = place{both, both.chance()}
		}
	}
}

func (c *clue) chance() float64 {
	product := 1.0
	for i := range c {
		product *= c[i].chance
	}
	return product
}

func (c *clue) rarest() int {
	rarest := 0
	for i := range c {
		if c[i].chance < c[rarest].chance {
			rarest = i
		}
	}
	return rarest
}

// lead describes a match from its start up to some point in the pattern.
type lead struct {
	bytes  byteSet // that it may contain
	length int     // at most
	folds  bool    // it may contain longS or kelvin
}

func (l *lead) merge(other lead) {
	*l = lead{l.bytes.union(other.bytes), max(l.length, other.length), l.folds || other.folds}
}

// evidence is a set of clues, one of which is in every match.
type evidence struct {
	clues []clue
	leads [2]lead // up to the end of a clue: the short leads and the long, kept apart so that neither widens the other
	cost  float64 // of looking for them, roughly in nanoseconds a byte
}

// trail is what is known of every match at some point in the pattern.
type trail struct {
	last clue // the bytes just before the point
	lead lead
	best evidence // the cheapest so far
}

func findEvidence(re *syntax.Regexp) evidence {
	t := trail{last: blankClue(), best: evidence{cost: math.Inf(1)}}
	t.walk(re)
	return t.best
}

// walk moves the point past re.
func (t *trail) walk(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			t.read(literalSet(r, re.Flags&syntax.FoldCase != 0))
		}
	case syntax.OpCharClass:
		t.read(re.Rune)
	case syntax.OpAnyChar:
		t.read([]rune{0, unicode.MaxRune})
	case syntax.OpAnyCharNotNL:
		t.read([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune})
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			t.walk(sub)
		}
	case syntax.OpAlternate:
		t.branch(re.Sub)
	case syntax.OpPlus:
		t.walk(re.Sub[0])
		t.repeat()
	case syntax.OpQuest, syntax.OpStar:
		taken := *t
		taken.walk(re.Sub[0])
		if re.Op == syntax.OpStar {
			taken.repeat()
		}
		t.last.merge(&taken.last)
		t.lead.merge(taken.lead)
	default: // it reads nothing
	}
}

// branch moves the point past alternatives. A clue from each of them is evidence too.
func (t *trail) branch(alternatives []*syntax.Regexp) {
	fork := trail{last: t.last, lead: t.lead, best: evidence{cost: math.Inf(1)}}
	fork.consider()
	var each evidence
	for i, alternative := range alternatives {
		taken := fork
		taken.walk(alternative)
		if i == 0 {
			t.last = taken.last
		}
		t.last.merge(&taken.last)
		t.lead.merge(taken.lead)
		each.clues = append(each.clues, taken.best.clues...)
		each.leads[0].merge(taken.best.leads[0])
		each.leads[1].merge(taken.best.leads[1])
		each.cost += taken.best.cost
	}
	if each.cost < t.best.cost {
		t.best = each
	}
	t.consider()
}

// repeat allows for more rounds of what was just walked, after which only the last byte is still known.
func (t *trail) repeat() {
	final := t.last[clueLength-1]
	t.last, t.lead.length = blankClue(), unbounded
	t.last[clueLength-1] = final
}

// read moves the point past one rune of set, which is pairs of first and last.
func (t *trail) read(set []rune) {
	encoding, width, folds := encode(set)
	if width == 0 {
		t.last, width = blankClue(), 1
		t.lead.length += utf8.UTFMax - 1
	}
	for _, bytes := range encoding[:width] {
		t.last.push(bytes)
		t.lead.bytes = t.lead.bytes.union(bytes)
	}
	if t.lead.length += width; folds {
		t.lead.length += utf8.RuneLen(kelvin) - 1
		t.lead.folds = true
	}
	t.consider()
}

// consider takes the bytes just before the point as the evidence, if they are cheaper than the best so far.
func (t *trail) consider() {
	// Each hit costs a run of the automaton. Between clues that seldom hit, the rarest byte decides.
	cost, kind := t.last.chance()*40+min(t.last[t.last.rarest()].chance, 0.02)/50, 0
	if t.lead.length > shortLead {
		cost, kind = cost+0.05, 1 // any other clue's hit has to allow for this lead too
	}
	if cost < t.best.cost {
		t.best = evidence{clues: []clue{t.last}, cost: cost}
		t.best.leads[kind] = t.lead
	}
}

// encode returns the bytes that can stand at each place in the UTF-8 of a rune in set, leaving out longS and kelvin.
// If the runes differ in width or are too many to list, width is 0 and encoding[0] has every byte that they use.
func encode(set []rune) (encoding [utf8.UTFMax]byteSet, width int, folds bool) {
	const maxListed = 256
	listed, regular := 0, true
	for pair := range slices.Chunk(set, 2) {
		if pair[0] == pair[1] && (pair[0] == longS || pair[0] == kelvin) {
			folds = true
			continue
		}
		for r := pair[0]; r <= pair[1] && (regular || r < utf8.RuneSelf); r++ {
			var buffer [utf8.UTFMax]byte
			n := utf8.EncodeRune(buffer[:], r)
			for i, b := range buffer[:n] {
				encoding[i].add(b)
			}
			// RuneError also stands for any one invalid byte.
			regular = regular && listed < maxListed && r != utf8.RuneError && (width == 0 || width == n)
			listed, width = listed+1, n
		}
		if !regular && len(set) > maxListed && pair[0] >= utf8.RuneSelf {
			break // a class this long is sorted, so it has no more ASCII
		}
	}
	if !regular || width == 0 {
		return [utf8.UTFMax]byteSet{encoding[0].union(highBytes)}, 0, false
	}
	return encoding, width, folds
}
