package executor

import (
	"slices"

	"acsd/internal/value"
)

// path is a member of the input. Every mention of it in a program shares one
// register, so a request looks it up once. A function's argument is a path without members.
type path struct {
	register register
	parent   *path
	key      value.Value
	children map[string]*path
	rule     *function // for the value of a rule, which only an index looks at so
}

func (c *compiler) member(of *path, key value.Value) *path {
	name := key.String()
	if of.children[name] == nil {
		of.children[name] = &path{register: c.newRegister(), parent: of, key: key, children: map[string]*path{}}
		c.pinned = c.nextRegister()
	}
	return of.children[name]
}

func (p *path) resolve(m *machine) value.Value {
	v := m.registers[p.register]
	switch {
	case v.Defined():
	case p.parent != nil:
		v = p.parent.resolve(m).Lookup(p.key)
		m.set(p.register, v)
	case p.rule != nil:
		v = p.rule.call(m, nil)
	}
	return v
}

func (p *path) within(ancestor *path) bool {
	return p != nil && (p == ancestor || p.parent.within(ancestor))
}

// need requires that a path be defined.
func (c *compiler) need(f fact) {
	p := f.path
	if c.guard(f, literal(value.Null()), guard{defined: true}) {
		return
	}
	c.read(f)
	if c.lastNeed != nil && p.within(c.lastNeed) {
		c.steps = c.steps[:len(c.steps)-1]
	}
	c.emit(func(m *machine) bool { return p.resolve(m).Defined() })
	c.lastNeed = p
}

// guard is a test of a path against constants. It cannot end in an error, and is made before its body runs.
type guard struct {
	subject *path
	defined bool        // it needs only to be defined
	equals  bool        // or else it must be, or must not be, one of values
	any     bool        // the operand is a collection of them
	values  value.Value // a set
}

func (g *guard) holds(m *machine) bool {
	v := g.subject.resolve(m)
	switch values := g.values.Items(); {
	case g.defined || !v.Defined():
		return v.Defined()
	case len(values) == 1:
		return m.equal(values[0], v) == g.equals
	default:
		return m.lookup(g.values, v).Defined() == g.equals
	}
}

// guard lifts a test out of the body, if it can. Lifting it past a call hides
// that call's error when the test fails, so it goes only as far as OPA's index
// would take it: from anywhere if it is spelled out, and otherwise from the start.
func (c *compiler) guard(subject, operand fact, g guard) bool {
	if subject.path == nil || !operand.known() || c.optional || c.begun && (!subject.spelled || !operand.spelled) {
		return false
	}
	values := []value.Value{operand.constant}
	if g.any {
		if c.effort += entries(operand.constant); operand.constant.Size() > maxUnrolled*small || c.effort > maxEffort {
			return false
		}
		values = values[:0]
		for i := range entries(operand.constant) {
			_, item := entry(operand.constant, i)
			values = append(values, item)
		}
	}
	c.read(subject)
	g.subject, g.values = subject.path, value.Set(values...)
	c.body.require(g)
	return true
}

// hint notes a body that begins by comparing a rule with a constant, as in `tool == "read"`.
// The test stays in the body, since a rule can end in an error.
func (c *compiler) hint(subject, operand fact) {
	if subject.rule != nil && operand.known() && !c.optional && len(c.loops) == 0 && len(c.steps) == 1 && !c.body.chain.Defined() {
		c.body.hints = []guard{{subject: subject.rule, equals: true, values: value.Set(operand.constant)}}
	}
}

func (b *body) require(g guard) {
	implied := func(g guard) func(guard) bool {
		return func(by guard) bool {
			return g.defined && by.subject.within(g.subject) ||
				g.subject == by.subject && g.defined == by.defined && g.equals == by.equals && value.Equal(g.values, by.values)
		}
	}
	// Only the latest few are looked at, so that a body of any length takes linear time.
	recent := max(len(b.guards)-8, 0)
	if slices.ContainsFunc(b.guards[recent:], implied(g)) {
		return
	}
	if last := len(b.guards) - 1; last >= 0 && implied(b.guards[last])(g) {
		b.guards = b.guards[:last]
	}
	b.guards = append(b.guards, g)
}

// index narrows the bodies of a rule by the value of one path, so that the rest cost nothing.
type index struct {
	leaf    []candidate
	subject *path
	keys    []value.Value
	cases   []*index // for each of keys, the bodies that need subject to be that
	others  *index   // the bodies that do not test subject
}

// candidate is a body, with the guards that the way to it through an index has not already met.
type candidate struct {
	body   int
	guards []guard
}

const (
	minIndexed = 4  // bodies that must test a path for a lookup to beat testing each
	minHinted  = 16 // and a rule, which is then evaluated even if none of them would have been reached
	maxFanOut  = 64 // cases in which one body may stand, over all levels
)

// newIndex indexes the chosen bodies by the paths that the levels above have not used.
func newIndex(bodies []*body, chosen []candidate, used []*path, fanOut int) *index {
	keyed := func(g guard) bool {
		return g.equals && g.values.Len()*fanOut <= maxFanOut && !slices.Contains(used, g.subject)
	}
	var best *path
	counts := map[*path]int{}
	for _, c := range chosen {
		for _, g := range slices.Concat(c.guards, bodies[c.body].hints) {
			if keyed(g) {
				if counts[g.subject]++; counts[g.subject] > counts[best] {
					best = g.subject
				}
			}
		}
	}
	if counts[best] < max(minIndexed, len(chosen)/16) || best.rule != nil && counts[best] < minHinted {
		return &index{leaf: chosen}
	}

	type filed struct {
		key value.Value
		candidate
	}
	var files []filed
	var others []candidate
	widest := 1
	for _, c := range chosen {
		tests := slices.Concat(c.guards, bodies[c.body].hints)
		at := slices.IndexFunc(tests, func(g guard) bool { return g.subject == best && keyed(g) })
		if at < 0 {
			others = append(others, c)
			continue
		}
		keys := tests[at].values.Items()
		if widest = max(widest, len(keys)); at < len(c.guards) {
			c.guards = slices.Concat(c.guards[:at], c.guards[at+1:])
		}
		for _, key := range keys {
			files = append(files, filed{key, c})
		}
	}
	slices.SortStableFunc(files, func(a, b filed) int { return value.Compare(a.key, b.key) })
	node := &index{subject: best, others: newIndex(bodies, others, used, fanOut)}
	for len(files) > 0 {
		key, group := files[0].key, []candidate{}
		for ; len(files) > 0 && value.Equal(files[0].key, key); files = files[1:] {
			group = append(group, files[0].candidate)
		}
		node.keys = append(node.keys, key)
		node.cases = append(node.cases, newIndex(bodies, group, append(slices.Clip(used), best), fanOut*widest))
	}
	return node
}

// pick pushes the bodies whose guards hold on m.selected.
func (x *index) pick(m *machine) {
	for ; x.subject != nil; x = x.others {
		if i, found := slices.BinarySearchFunc(x.keys, x.subject.resolve(m), m.compare); found {
			x.cases[i].pick(m)
		}
	}
	for _, c := range x.leaf {
		if c.admitted(m) {
			m.selected = append(m.selected, c.body)
		}
	}
}

func (c candidate) admitted(m *machine) bool {
	m.work(len(c.guards) + 1)
	for i := range c.guards {
		if !c.guards[i].holds(m) {
			return false
		}
	}
	return true
}
