package pattern

import "unicode/utf8"

const (
	// block is the most text that an automaton reads between two reports of work.
	block = 16 << 10
	// bytesPerUnit is how much text it reads in a unit of work.
	bytesPerUnit = 4
	// worthSkipping is the least text that repays a use of the filter.
	worthSkipping = 24
)

// search is one call's pass over one text.
// The meter is passed beside it and not kept in it, which lets the caller's closure stay on the stack.
type search struct {
	pattern *Pattern
	text    string
	forward *dfa
	stepper *stepper // borrowed at the first unknown edge
	cursor  cursor   // its filter is nil if the automaton is to read everything
	// stride is how far the automaton reads before the filter is tried again. It grows while that does not pay.
	stride int
}

func (s *search) begin(p *Pattern, text string) {
	s.pattern, s.text, s.forward = p, text, p.forward()
	if len(text) >= worthSkipping && !s.forward.anchored {
		s.cursor.filter = p.filter()
	}
}

func (s *search) finish() {
	if s.stepper != nil {
		steppers.Put(s.stepper)
	}
}

// matchEnd returns where Go's first match at or after from ends, or -1 with no match or an error.
// With earliest, it settles for the first end of any match.
func (s *search) matchEnd(from int, earliest bool, work func(int) error) (end int, err error) {
	d, text := s.forward, s.text
	st, at, end := d.start(text, from-1), from, -1
	for until := from; ; {
		if at >= until {
			if s.cursor.filter != nil && st.idle() {
				if at, until, err = s.skip(at, work); at < 0 {
					return -1, err
				}
				st = d.start(text, at-1)
			}
			until = max(until, at) + s.nextStride()
		}
		began, done := at, false
		for limit := min(until, at+block, len(text)); !done && (at < limit || at == len(text)); {
			if st, at, end = d.run(st, text[:limit], at, end, earliest); st.dead || earliest && end >= 0 {
				done = true
			} else if at < limit || at == len(text) {
				class, width := endOfText, 0
				if at < len(text) {
					r, n := utf8.DecodeRuneInString(text[at:])
					class, width = d.class(r), n
				}
				if st, err = s.follow(d, st, class, work); err != nil {
					return -1, err
				}
				if st.matched {
					end = at
				}
				at, done = at+width, width == 0
			}
		}
		if err := work(1 + (at-began)/bytesPerUnit); err != nil {
			return -1, err
		}
		if done {
			return end, nil
		}
	}
}

// run is the fast loop. It follows known edges over ASCII from text[at], and moves end to each match that it passes.
func (d *dfa) run(st *state, text string, at, end int, earliest bool) (_ *state, _, _ int) {
	for ; at < len(text); at++ {
		next := st.near[d.near[text[at]]&nearClasses].Load()
		if next == nil {
			break
		}
		if st = next; st.matched {
			if end = at; earliest {
				break
			}
		}
		if st.dead {
			break
		}
	}
	return st, at, end
}

// skip returns the first place at or after from where a match could start, or -1, and how far to read from there.
func (s *search) skip(from int, work func(int) error) (start, until int, err error) {
	until, err = s.cursor.next(s.text, from, work)
	if until < 0 {
		return -1, -1, err
	}
	if start = s.cursor.filter.rewind(s.text, from, until); start-from >= worthSkipping {
		s.stride = 0
	}
	return start, until, nil
}

func (s *search) nextStride() int {
	if s.cursor.filter == nil {
		return block
	}
	s.stride = min(s.stride+4, block)
	return s.stride
}

// matchStart returns where the match that ends at end starts: as far back as it can, but not before from.
func (s *search) matchStart(from, end int, work func(int) error) (start int, err error) {
	if s.forward.anchored || from == end {
		return from, nil
	}
	d, text := s.pattern.backward(), s.text
	st, at, reported := d.start(text, end), end, end
	for at >= from && !st.dead {
		var next *state
		width := 1
		if at > 0 {
			next = st.near[d.near[text[at-1]]&nearClasses].Load()
		}
		if next == nil {
			class := endOfText
			if at > 0 {
				r, n := utf8.DecodeLastRuneInString(text[:at])
				class, width = d.class(r), n
			}
			if next, err = s.follow(d, st, class, work); err != nil {
				return 0, err
			}
		}
		if st = next; st.matched {
			start = at
		}
		if at -= width; reported-at > block {
			if err := work(block / bytesPerUnit); err != nil {
				return 0, err
			}
			reported = at
		}
	}
	return start, work(1 + (reported-at)/bytesPerUnit)
}

// follow returns the state after from on class, computing it if need be.
func (s *search) follow(d *dfa, from *state, class int, work func(int) error) (*state, error) {
	if edge := from.edge(class); edge != nil {
		if to := edge.Load(); to != nil {
			return to, nil
		}
	}
	if s.stepper == nil {
		s.stepper = steppers.Get().(*stepper)
	}
	to, effort := d.extend(s.stepper, from, class)
	return to, work(2 + effort/2)
}
