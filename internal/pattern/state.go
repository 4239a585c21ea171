package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"sync"
	"sync/atomic"
)

// state is all that Go's engine would know between two runes, apart from positions.
// Once a dfa keeps it only its edges change, each from nil to a state that depends on the pattern alone.
type state struct {
	matched bool // a match ended just before the rune that led here
	dead    bool // no match can end later
	seeking bool // a match may still begin here or later
	behind  side
	threads []uint32 // the instructions that wait for the next rune, most preferred first

	near [nearClasses + 1]atomic.Pointer[state] // by class; the last stays nil, to end the fast loop
	far  []atomic.Pointer[state]                // for the other classes
}

// edge returns the place for the state that follows on class, or nil if s has none.
func (s *state) edge(class int) *atomic.Pointer[state] {
	if class < nearClasses {
		return &s.near[class]
	}
	if class -= nearClasses; class < len(s.far) {
		return &s.far[class]
	}
	return nil
}

// known returns the state that follows on class, or nil if that has yet to be computed.
func (s *state) known(class int) *state {
	if edge := s.edge(class); edge != nil {
		return edge.Load()
	}
	return nil
}

// idle reports whether no match is under way, so that a search may skip ahead.
func (s *state) idle() bool { return s.seeking && len(s.threads) == 0 }

// appendKey appends what tells s from every other state.
func (s *state) appendKey(key []byte) []byte {
	flags := byte(s.behind) << 2
	if s.matched {
		flags |= 1
	}
	if s.seeking {
		flags |= 2
	}
	key = append(key, flags)
	for _, pc := range s.threads {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	return key
}

// side is what an assertion such as \b can see of the rune on one side of it.
type side uint8

const (
	otherSide side = iota
	wordSide
	newlineSide
	outside
)

var sideSamples = [...]rune{otherSide: ' ', wordSide: 'a', newlineSide: '\n', outside: -1}

func sideOf(r rune) side {
	switch {
	case syntax.IsWordChar(r):
		return wordSide
	case r == '\n':
		return newlineSide
	case r < 0:
		return outside
	}
	return otherSide
}

// stepper is the working memory for computing states.
type stepper struct {
	visited []uint64 // by instruction: the last step that reached it
	steps   uint64
	pending []uint32
	key     []byte
	drafts  [2]state // a search that has left the kept states alternates between these
}

var steppers = sync.Pool{New: func() any { return new(stepper) }}

// step returns a draft of the state that follows from on r, and the number of instructions it visited.
// It takes the threads in the order that Go's engine does, which is what makes the same match win.
func (w *stepper) step(d *dfa, from *state, r rune) (to *state, effort int) {
	if to = &w.drafts[0]; to == from {
		to = &w.drafts[1]
	}
	to.matched, to.seeking, to.behind, to.threads = false, from.seeking, d.side(r), to.threads[:0]
	if len(w.visited) < len(d.prog.Inst) {
		w.visited = make([]uint64, len(d.prog.Inst))
	}
	w.steps++
	pending := w.pending[:0]
	if from.seeking {
		pending = append(pending, d.entry)
	}
	for i := len(from.threads) - 1; i >= 0; i-- {
		pending = append(pending, from.threads[i])
	}
	holds := syntax.EmptyOpContext(sideSamples[from.behind], r)
	for ; len(pending) > 0; effort++ {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if w.visited[pc] == w.steps {
			continue
		}
		w.visited[pc] = w.steps
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Arg, inst.Out)
		case syntax.InstNop, syntax.InstCapture:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if inst.Arg&^uint32(holds) == 0 {
				pending = append(pending, inst.Out)
			}
		case syntax.InstMatch:
			to.matched, to.seeking = true, false
			if !d.longest {
				pending = pending[:0] // these are less preferred than the match
			}
		case syntax.InstRune1:
			if r == inst.Rune[0] {
				to.threads = append(to.threads, inst.Out)
			}
		case syntax.InstRune, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				to.threads = append(to.threads, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	w.pending = pending
	to.dead = !to.seeking && len(to.threads) == 0
	return to, effort
}
