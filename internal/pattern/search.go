package pattern

import "math"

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
	// stride is how far the automaton reads past a clue before the filter is tried again. It grows while that does not pay.
	stride int
}

func (s *search) begin(p *Pattern, text string) {
	s.pattern, s.text, s.forward = p, text, p.forward()
	if len(text) >= worthSkipping/2 && !s.forward.anchored {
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
	h := head{state: d.start(text, from-1), at: from, end: -1, earliest: earliest}
	if s.cursor.filter == nil {
		h.until = math.MaxInt
	}
	for !h.done(text) {
		if h.canSkip() {
			if h.at, h.until, err = s.skip(h.at, work); h.at < 0 {
				return -1, err
			}
			h.state = d.start(text, h.at-1)
		}
		began, limit := h.at, h.at+block
		if h.run(d, text, min(limit, len(text))); h.at < limit && !h.done(text) && !h.canSkip() {
			class, width := d.first(text[h.at:])
			if h.state, err = s.follow(d, h.state, class, work); err != nil {
				return -1, err
			}
			if h.state.matched {
				h.end = h.at
			}
			h.at += width
		}
		if err := work(1 + (h.at-began)/bytesPerUnit); err != nil {
			return -1, err
		}
	}
	return h.end, nil
}

// head is the forward automaton's place in a text.
type head struct {
	state    *state
	at       int
	end      int // of the latest match that it has passed, or -1
	until    int // the filter is not tried before here
	earliest bool
}

func (h *head) canSkip() bool { return h.at >= h.until && h.state.idle() }

func (h *head) done(text string) bool {
	return h.state.dead || h.at > len(text) || h.earliest && h.end >= 0
}

// run is the fast loop. It follows known edges until h is done, can skip or is at limit.
func (h *head) run(d *dfa, text string, limit int) {
	st, at, until := h.state, h.at, h.until
	for at < limit && !st.dead && (at < until || !st.idle()) {
		next, width := st.near[d.near[text[at]]&nearClasses].Load(), 1
		if next == nil {
			var class int
			class, width = d.first(text[at:])
			if next = st.known(class); next == nil {
				break
			}
		}
		if next.matched {
			if h.end = at; h.earliest {
				limit = at
			}
		}
		st, at = next, at+width
	}
	h.state, h.at = st, at
}

// skip returns the first place at or after from where a match could start, or -1, and how far to read from there.
func (s *search) skip(from int, work func(int) error) (start, until int, err error) {
	until, err = s.cursor.next(s.text, from, work)
	if until < 0 {
		return -1, -1, err
	}
	if start = s.cursor.filter.rewind(s.text, from, until); start-from >= worthSkipping+until-start {
		s.stride /= 2
	} else {
		s.stride = min(s.stride+s.stride/4+4, block)
	}
	return start, until + s.stride, nil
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
			var class int
			class, width = d.last(text[:at])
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
	if to := from.known(class); to != nil {
		return to, nil
	}
	if s.stepper == nil {
		s.stepper = steppers.Get().(*stepper)
	}
	to, effort := d.extend(s.stepper, from, class)
	return to, work(2 + effort/2)
}
