// Package pattern matches regular expressions with the results of Go's regexp, faster on text and under a meter.
// docs/patterns.md explains how the parts fit.
package pattern

import (
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
)

// Pattern is a compiled expression, safe for concurrent use.
type Pattern struct {
	size size

	// Each part is built on first use, so a policy's patterns cost little more than a parse until they run.
	forward, backward func() *dfa
	filter            func() *filter
	regexp, shifted   func() *regexp.Regexp
	built             atomic.Bool // since that was last reported as work
}

// Compile accepts what regexp.Compile does, up to this package's limits. Its error is an *Error.
func Compile(expr string) (*Pattern, error) {
	return compile(expr, maxStateBytes, new(atomic.Int64))
}

// compile gives each automaton room bytes for states, and keeps their current total in held.
func compile(expr string, room int, held *atomic.Int64) (*Pattern, error) {
	tree, size, err := parse(expr)
	if err != nil {
		return nil, err
	}
	p := &Pattern{size: size}
	p.built.Store(true)
	p.forward = lazily(p, func() *dfa { return newDFA(tree, false, room, held) })
	p.backward = lazily(p, func() *dfa { return newDFA(reverse(tree), true, room, held) })
	p.filter = lazily(p, func() *filter { return newFilter(tree, size) })
	p.regexp = lazily(p, func() *regexp.Regexp { return must(regexp.Compile(expr)) })
	p.shifted = lazily(p, func() *regexp.Regexp { return compileShifted(expr) })
	return p, nil
}

func lazily[T any](p *Pattern, build func() T) func() T {
	return sync.OnceValue(func() T {
		defer p.built.Store(true)
		return build()
	})
}

// settle ends a call. It reports any building as work, or a loop over new patterns could outrun its deadline.
func (p *Pattern) settle(err error, work func(int) error) error {
	if err != nil || !p.built.Load() {
		return err
	}
	p.built.Store(false)
	return work(2000 + 50*p.size.instructions)
}

// Regexp returns Go's form of the pattern, for Expand and the names of groups.
func (p *Pattern) Regexp() *regexp.Regexp { return p.regexp() }

// Match reports whether s contains a match.
// It reports its effort to work as it goes, in units of about 10 ns, and returns work's first error.
func (p *Pattern) Match(s string, work func(n int) error) (matched bool, err error) {
	end := -1
	if len(s) >= p.size.shortest {
		var search search
		search.begin(p, s)
		end, err = search.matchEnd(0, true, work)
		search.finish()
	}
	err = p.settle(err, work)
	return end >= 0 && err == nil, err
}

// FindAll returns what FindAllStringIndex does or, with submatches, FindAllStringSubmatchIndex. It uses work as Match does.
func (p *Pattern) FindAll(s string, n int, submatches bool, work func(n int) error) (matches [][]int, err error) {
	submatches = submatches && p.size.groups > 0
	switch effort := len(s) * p.size.instructions; {
	case len(s) < p.size.shortest:
	case submatches && effort <= unmeteredEffort/(len(s)+1):
		// Go's engine has to run anyway, and on so little text even its quadratic case is brief.
		matches, err = p.regexp().FindAllStringSubmatchIndex(s, n), work(1+effort)
	default:
		var found spans
		if err = p.findSpans(&found, s, n, work); err == nil && found.count > 0 {
			matches, err = p.list(&found, s, submatches, work)
		}
	}
	if err = p.settle(err, work); err != nil {
		return nil, err
	}
	return matches, nil
}

// spans holds the start and end of each match, in pages, because regrowing one huge slice would stall past a deadline.
type spans struct {
	full  [][]int
	page  []int
	count int
}

func (s *spans) add(start, end int) {
	if len(s.page) == block {
		s.full, s.page = append(s.full, s.page), make([]int, 0, block)
	}
	s.page = append(s.page, start, end)
	s.count++
}

// findSpans adds the first n matches to found, or all if n is negative.
func (p *Pattern) findSpans(found *spans, s string, n int, work func(int) error) error {
	var search search
	search.begin(p, s)
	defer search.finish()
	for from, previous := 0, -1; from <= len(s) && found.count != n; {
		end, err := search.matchEnd(from, false, work)
		if end < 0 {
			return err
		}
		if end != previous { // as in Go, an empty match that touches the one before does not count
			start, err := search.matchStart(from, end, work)
			if err != nil {
				return err
			}
			found.add(start, end)
		}
		previous = end
		if end == from {
			_, width := p.forward().first(s[from:])
			end += width
		}
		from = end
	}
	return nil
}

// list puts spans in the form that Go returns.
func (p *Pattern) list(found *spans, s string, submatches bool, work func(int) error) (matches [][]int, err error) {
	matches = make([][]int, 0, found.count)
	for _, page := range append(found.full, found.page) {
		for match := range slices.Chunk(page, 2) {
			if submatches {
				match, err = p.groups(s, match[0], match[1], work)
			} else {
				err = work(2)
			}
			if err != nil {
				return nil, err
			}
			matches = append(matches, match)
		}
	}
	return matches, nil
}

func must[T any](result T, err error) T {
	if err != nil {
		panic("pattern: an accepted expression no longer compiles")
	}
	return result
}
