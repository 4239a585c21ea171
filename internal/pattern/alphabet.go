package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// endOfText is the class of the position past either end of the text.
	endOfText = 0
	// nearClasses is how many classes have their edge inside the state itself, one load away.
	nearClasses = 63
	// maxMergeEffort bounds the sets times the intervals that newAlphabet will compare.
	maxMergeEffort = 1 << 22
)

// alphabet sorts runes into classes whose members a program cannot tell apart, so that a state needs one edge for each.
type alphabet struct {
	near    [256]uint8 // the class of an ASCII byte if it is below nearClasses, and otherwise nearClasses
	starts  []rune     // where each interval of runes begins; an ASCII rune is an interval of its own
	classes []int      // by interval
	samples []rune     // a member of each class
}

func newAlphabet(prog *syntax.Prog) alphabet {
	sets := runeSets(prog)
	var a alphabet
	for r := range rune(utf8.RuneSelf + 1) {
		a.starts = append(a.starts, r)
	}
	for _, set := range sets {
		for pair := range slices.Chunk(set, 2) {
			a.starts = append(a.starts, pair[0], pair[1]+1)
		}
	}
	slices.Sort(a.starts)
	a.starts = slices.Clone(slices.Compact(a.starts))

	a.classes, a.samples = a.label(sets), []rune{endOfText: -1}
	numbers := map[int]int{}
	for i := range a.classes {
		if i < utf8.RuneSelf {
			i = utf8.RuneSelf - 1 - i // from the top, so that lower case letters are sure to be near
		}
		label := a.classes[i]
		if numbers[label] == 0 {
			numbers[label] = len(a.samples)
			a.samples = append(a.samples, a.starts[i])
		}
		a.classes[i] = numbers[label]
	}
	for b := range a.near {
		a.near[b] = nearClasses
		if b < utf8.RuneSelf && a.classes[b] < nearClasses {
			a.near[b] = uint8(a.classes[b]) //nolint:gosec // below nearClasses
		}
	}
	return a
}

// label gives two intervals the same number only if every set has both or neither.
func (a *alphabet) label(sets [][]rune) []int {
	labels := make([]int, len(a.starts))
	if len(sets)*len(labels) > maxMergeEffort {
		for i := range labels {
			labels[i] = i
		}
		return labels
	}
	successor := []int{0} // by label: what the latest set that split it called its own part
	for _, set := range sets {
		fresh := len(successor)
		for pair := range slices.Chunk(set, 2) {
			for i := a.interval(pair[0]); a.starts[i] <= pair[1]; i++ {
				if successor[labels[i]] < fresh {
					successor[labels[i]] = len(successor)
					successor = append(successor, 0)
				}
				labels[i] = successor[labels[i]]
			}
		}
	}
	return labels
}

// first returns the class and width of the first rune in text. The end of the text counts as one byte.
func (a *alphabet) first(text string) (class, width int) {
	if text == "" {
		return endOfText, 1
	}
	r, width := utf8.DecodeRuneInString(text)
	return a.classes[a.interval(r)], width
}

// last is first from the other end.
func (a *alphabet) last(text string) (class, width int) {
	if text == "" {
		return endOfText, 1
	}
	r, width := utf8.DecodeLastRuneInString(text)
	return a.classes[a.interval(r)], width
}

func (a *alphabet) interval(r rune) int {
	if r < utf8.RuneSelf {
		return int(r)
	}
	above, _ := slices.BinarySearch(a.starts[utf8.RuneSelf:], r+1)
	return utf8.RuneSelf + above - 1
}

// runeSets lists the sets of runes that prog tests for, with those behind \b and (?m)^, as pairs of first and last.
func runeSets(prog *syntax.Prog) [][]rune {
	sets := [][]rune{{'\n', '\n'}, {'0', '9', 'A', 'Z', '_', '_', 'a', 'z'}}
	type identity struct {
		literal rune
		flags   uint32
		class   *rune // the copies of a repeated class share their memory
	}
	seen := map[identity]bool{}
	for _, inst := range prog.Inst {
		switch {
		case len(inst.Rune) == 1:
			if id := (identity{literal: inst.Rune[0], flags: inst.Arg}); !seen[id] {
				seen[id] = true
				sets = append(sets, literalSet(inst.Rune[0], inst.Arg&uint32(syntax.FoldCase) != 0))
			}
		case len(inst.Rune) > 1:
			if id := (identity{class: &inst.Rune[0]}); !seen[id] {
				seen[id] = true
				sets = append(sets, inst.Rune)
			}
		}
	}
	slices.SortFunc(sets, slices.Compare)
	return slices.CompactFunc(sets, slices.Equal)
}

// literalSet returns the runes that the literal r matches, as pairs of first and last.
func literalSet(r rune, fold bool) []rune {
	set := []rune{r, r}
	for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
		set = append(set, other, other)
	}
	return set
}
