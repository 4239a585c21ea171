package pattern

import (
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// maxStateBytes is the room that one automaton has for states.
	maxStateBytes = 4 << 20
	// stateBytes is the size of a state and its entry in the map, without threads and far edges.
	stateBytes = 640
	// rejoinEvery is how many steps a search takes on drafts before it looks among the states of a full dfa again.
	rejoinEvery = 16
	// missesPerState is how many such looks, for each state kept, make a full dfa start afresh.
	// It is high enough that rebuilding is a small part of the time when no set of states would do.
	missesPerState = 8
)

// dfa is a deterministic automaton, built one edge at a time as texts need them and shared by all searches.
// Following a known edge takes no lock.
type dfa struct {
	alphabet
	prog     *syntax.Prog
	entry    uint32
	longest  bool // find the longest match, rather than the one that Go prefers
	anchored bool // a match begins where the search does
	asserts  bool // the program looks at the runes around it

	starts [len(sideSamples)]atomic.Pointer[state]
	full   atomic.Bool
	room   int
	held   *atomic.Int64 // the owner's total, of which used is a part

	mu           sync.Mutex
	states       map[string]*state
	used, misses int
}

func newDFA(re *syntax.Regexp, backward bool, room int, held *atomic.Int64) *dfa {
	prog := must(syntax.Compile(re))
	return &dfa{
		alphabet: newAlphabet(prog),
		prog:     prog,
		entry:    uint32(prog.Start), //nolint:gosec // about maxInstructions at most
		longest:  backward,
		anchored: backward || prog.StartCond()&syntax.EmptyBeginText != 0,
		asserts:  slices.ContainsFunc(prog.Inst, func(inst syntax.Inst) bool { return inst.Op == syntax.InstEmptyWidth }),
		room:     room,
		held:     held,
		states:   map[string]*state{},
	}
}

func (d *dfa) side(r rune) side {
	if !d.asserts {
		return otherSide
	}
	return sideOf(r)
}

// start returns the state for a search that has text[behind] just behind it, or an end of the text if there is no such byte.
func (d *dfa) start(text string, behind int) *state {
	r := rune(-1)
	if 0 <= behind && behind < len(text) {
		r = rune(text[behind]) // beyond ASCII, every rune is on the same side
	}
	side := d.side(r)
	if s := d.starts[side].Load(); s != nil {
		return s
	}
	return d.newStart(side)
}

func (d *dfa) newStart(behind side) *state {
	draft := &state{behind: behind, seeking: !d.anchored}
	if d.anchored {
		draft.threads = []uint32{d.entry}
	}
	key := draft.appendKey(nil)
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.states[string(key)]
	if s == nil {
		s = d.add(key, draft)
	}
	d.starts[behind].Store(s)
	return s
}

// extend computes the state that follows from on class. Without room to keep it, it returns one of w's drafts,
// and the search goes on at about the speed of Go's engine.
func (d *dfa) extend(w *stepper, from *state, class int) (to *state, effort int) {
	draft, effort := w.step(d, from, d.samples[class])
	if d.full.Load() && len(draft.threads) > 0 && w.steps%rejoinEvery != 0 {
		return draft, effort
	}
	w.key = draft.appendKey(w.key[:0])
	if to = d.keep(w.key, draft); to == nil {
		return draft, effort
	}
	if from != &w.drafts[0] && from != &w.drafts[1] {
		from.edge(class).Store(to)
	}
	return to, effort + len(to.far)/16
}

// keep returns the kept state that equals draft, or nil if there is none and no room for it.
func (d *dfa) keep(key []byte, draft *state) *state {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.full.Load() {
		if d.misses++; d.misses > missesPerState*len(d.states) {
			d.forget()
		}
	}
	if s := d.states[string(key)]; s != nil || d.full.Load() {
		return s
	}
	return d.add(key, draft)
}

func (d *dfa) add(key []byte, draft *state) *state {
	s := &state{
		matched: draft.matched, dead: draft.dead, seeking: draft.seeking, behind: draft.behind,
		threads: slices.Clone(draft.threads),
		far:     make([]atomic.Pointer[state], max(len(d.samples)-nearClasses, 0)),
	}
	d.states[string(key)] = s
	size := stateBytes + 2*len(key) + 8*len(s.far)
	d.used += size
	d.held.Add(int64(size))
	d.full.Store(d.used >= d.room)
	return s
}

// forget drops every state, so that unusual texts cannot slow the usual ones for good.
// The old states stay valid for searches that are among them, and are collected when those have left.
func (d *dfa) forget() {
	for i := range d.starts {
		d.starts[i].Store(nil)
	}
	d.held.Add(int64(-d.used))
	d.states, d.used, d.misses = map[string]*state{}, 0, 0
	d.full.Store(false)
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
