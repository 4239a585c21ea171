// Package pattern matches regular expressions with the results of Go's regexp, faster on text and under a meter.
// docs/patterns.md explains how the parts fit.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// Pattern is a compiled expression, safe for concurrent use.
type Pattern struct {
	size size

	// Each part is built on first use, so a policy's patterns cost little more than a parse until they run.
	forward, backward func() *dfa
	filter            func() *filter
	regexp, shifted   func() *regexp.Regexp
}

// Compile accepts what regexp.Compile does, up to this package's limits. Its error is an *Error.
func Compile(expr string) (*Pattern, error) {
	return compile(expr, maxStateBytes, new(atomic.Int64))
}

// compile gives each automaton room bytes for states, and keeps their current total in held.
func compile(expr string, room int, held *atomic.Int64) (*Pattern, error) {
	size, err := check(expr)
	if err != nil {
		return nil, err
	}
	return &Pattern{
		size:     size,
		forward:  sync.OnceValue(func() *dfa { return newDFA(parse(expr), false, room, held) }),
		backward: sync.OnceValue(func() *dfa { return newDFA(reverse(parse(expr)), true, room, held) }),
		filter:   sync.OnceValue(func() *filter { return newFilter(parse(expr)) }),
		regexp:   sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) }),
		shifted:  sync.OnceValue(func() *regexp.Regexp { return compileShifted(expr) }),
	}, nil
}

// Regexp returns Go's form of the pattern, for Expand and the names of groups.
func (p *Pattern) Regexp() *regexp.Regexp { return p.regexp() }

// Match reports whether s contains a match.
// It reports its effort to work as it goes, in units of about 10 ns, and returns work's first error.
func (p *Pattern) Match(s string, work func(n int) error) (bool, error) {
	if len(s) < p.size.shortest {
		return false, nil
	}
	var search search
	search.begin(p, s)
	end, err := search.matchEnd(0, true, work)
	search.finish()
	return end >= 0, err
}

// FindAll returns what FindAllStringIndex does or, with submatches, FindAllStringSubmatchIndex. It uses work as Match does.
func (p *Pattern) FindAll(s string, n int, submatches bool, work func(n int) error) ([][]int, error) {
	if len(s) < p.size.shortest {
		return nil, nil
	}
	submatches = submatches && p.size.groups > 0
	if effort := len(s) * p.size.instructions; submatches && effort*len(s) <= unmeteredEffort {
		// Go's engine has to run anyway, and on so little text even its quadratic case is brief.
		if err := work(1 + effort); err != nil {
			return nil, err
		}
		return p.regexp().FindAllStringSubmatchIndex(s, n), nil
	}
	bounds, err := p.bounds(s, n, work)
	if err != nil || len(bounds) == 0 {
		return nil, err
	}
	matches := slices.AppendSeq(make([][]int, 0, len(bounds)/2), slices.Chunk(bounds, 2))
	for i := 0; submatches && i < len(matches); i++ {
		if matches[i], err = p.groups(s, matches[i][0], matches[i][1], work); err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// bounds lists the start and the end of the first n matches, or of all if n is negative.
func (p *Pattern) bounds(s string, n int, work func(int) error) ([]int, error) {
	var search search
	search.begin(p, s)
	defer search.finish()
	var bounds []int
	for from, previous := 0, -1; from <= len(s) && len(bounds)/2 != n; {
		end, err := search.matchEnd(from, false, work)
		if end < 0 {
			return bounds, err
		}
		if end != previous { // as in Go, an empty match that touches the one before does not count
			start, err := search.matchStart(from, end, work)
			if err != nil {
				return nil, err
			}
			bounds = append(bounds, start, end)
		}
		previous = end
		if end == from {
			_, width := utf8.DecodeRuneInString(s[from:])
			end += max(width, 1)
		}
		from = end
	}
	return bounds, nil
}

// parse returns a new tree, without counted repetitions, for an expression that check has accepted.
func parse(expr string) *syntax.Regexp {
	return must(syntax.Parse(expr, syntax.Perl)).Simplify()
}

// reverse returns a tree that matches the mirror image of whatever re matches.
func reverse(re *syntax.Regexp) *syntax.Regexp {
	mirror := &syntax.Regexp{Op: re.Op, Flags: re.Flags, Rune: re.Rune, Cap: re.Cap}
	for _, sub := range re.Sub {
		mirror.Sub = append(mirror.Sub, reverse(sub))
	}
	switch re.Op {
	case syntax.OpConcat:
		slices.Reverse(mirror.Sub)
	case syntax.OpLiteral:
		mirror.Rune = slices.Clone(re.Rune)
		slices.Reverse(mirror.Rune)
	case syntax.OpBeginLine:
		mirror.Op = syntax.OpEndLine
	case syntax.OpEndLine:
		mirror.Op = syntax.OpBeginLine
	case syntax.OpBeginText:
		mirror.Op = syntax.OpEndText
	case syntax.OpEndText:
		mirror.Op = syntax.OpBeginText
	default:
	}
	return mirror
}

func must[T any](result T, err error) T {
	if err != nil {
		panic("pattern: an accepted expression no longer compiles")
	}
	return result
}
