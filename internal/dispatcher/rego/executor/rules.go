package executor

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ir"

	"acsd/internal/value"
)

// function is all the definitions of one rule or function, or the query.
type function struct {
	params   []register
	bodies   []*body
	index    *index
	fallback []step      // the default
	gathers  *collection // for a rule with many values

	result  register
	done    register // result is that of the arguments now in params
	chain   register // the chain of the last body to succeed
	settled register // the first success is the answer
	enough  register // and there has been one
}

// body is one definition, or one branch of its else.
type body struct {
	guards, hints []guard
	steps         []step
	chain         value.Value // the branches of one definition share it, and only the first to succeed counts
	head          value.Value // the value, if it is spelled out
	alias         *path       // the value, if it is a member of the input
}

// call returns the function's value. It remembers the last, which for a rule is the only one.
func (f *function) call(m *machine, args []register) value.Value {
	remembered := m.has(f.done)
	for i, arg := range args {
		if v := m.registers[arg]; !value.Identical(v, m.registers[f.params[i]]) {
			remembered = false
			m.set(f.params[i], v)
		}
	}
	if !remembered {
		f.evaluate(m)
	}
	return m.registers[f.result]
}

func (f *function) evaluate(m *machine) {
	for r := f.result; r <= f.enough; r++ {
		m.set(r, value.Value{})
	}
	base := len(m.selected)
	f.index.pick(m)
	selected := m.selected[base:]
	if f.index.subject != nil {
		slices.Sort(selected)
	}
	if f.unanimous(selected) {
		m.set(f.settled, value.Bool(true))
	}
	for _, i := range selected {
		if b := f.bodies[i]; !b.chain.Defined() || !value.Identical(b.chain, m.registers[f.chain]) {
			m.work(len(b.steps))
			if m.run(b.steps); m.has(f.enough) {
				break
			}
		}
	}
	m.selected = m.selected[:base]
	if f.gathers != nil {
		m.set(f.result, m.builders[f.gathers.builder].finish(m, f.gathers.kind))
	} else if !m.has(f.result) {
		m.run(f.fallback)
	}
	m.set(f.done, value.Bool(true))
}

// unanimous reports whether the bodies all spell one value, so that none can conflict with another.
func (f *function) unanimous(selected []int) bool {
	for _, i := range selected {
		if head := f.bodies[i].head; !head.Defined() || i != selected[0] && !value.Equal(head, f.bodies[selected[0]].head) {
			return false
		}
	}
	return true
}

// yield emits the head of a rule with one value.
func (c *compiler) yield(head fact) {
	f, r, at := c.function, c.read(head), c.at
	if head.spelled {
		c.body.head = head.constant
	}
	if !c.begun && head.path != nil && head.path.children != nil {
		c.body.alias = head.path
	}
	c.stopLoops(0, f.enough)
	c.emit(func(m *machine) bool {
		if !m.has(f.result) {
			m.set(f.result, m.registers[r])
			m.set(f.enough, m.registers[f.settled])
		} else if !m.equal(m.registers[f.result], m.registers[r]) {
			at.fail("the rule has two different values at once; make its conditions exclusive, or use else")
		}
		return true
	})
	c.succeed()
}

// succeed emits the record that keeps the later branches of an else from running.
func (c *compiler) succeed() {
	if r, chain := c.function.chain, c.body.chain; chain.Defined() {
		c.emit(func(m *machine) bool { return m.bind(r, chain) })
	}
}

// definer compiles the blocks of one function.
type definer struct {
	*compiler
	defining *function
	params   map[ir.Local]fact
	surveyed sites
}

func (c *compiler) define(surveyed sites) *definer {
	f := &function{result: c.newRegister(), done: c.newRegister(), chain: c.newRegister(), settled: c.newRegister(), enough: c.newRegister()}
	return &definer{compiler: c, defining: f, params: map[ir.Local]fact{}, surveyed: surveyed}
}

func (c *compiler) query(plan *ir.Plan) *function {
	d := c.define(survey(plan.Blocks))
	d.params[ir.Input] = fact{register: inputRegister, path: c.input}
	d.params[ir.Data] = fact{constant: c.data, stored: true}
	d.gather(value.ArrayKind)
	for _, block := range plan.Blocks {
		d.addBody(block.Stmts, value.Value{})
	}
	return d.finish()
}

// rule reads back the layout that the planner gives every rule and function.
func (d *definer) rule(planned *ir.Func) *function {
	for i, block := range planned.Blocks {
		switch first := block.Stmts[0].(type) {
		case *ir.MakeSetStmt:
			d.params[planned.Return] = d.gather(value.SetKind)
		case *ir.MakeObjectStmt:
			d.params[planned.Return] = d.gather(value.ObjectKind)
		case *ir.ResetLocalStmt:
			d.addBody(block.Stmts[1:], value.Value{})
		case *ir.BlockStmt:
			for _, branch := range first.Blocks {
				if _, copiesResult := branch.Stmts[0].(*ir.IsDefinedStmt); !copiesResult {
					d.addBody(branch.Stmts[1:], value.Int(int64(i)))
				}
			}
		case *ir.IsUndefinedStmt:
			d.defining.fallback = d.compileBody(block.Stmts[1:], &body{}, true).steps
		}
	}
	return d.finish()
}

func (d *definer) gather(kind value.Kind) fact {
	d.defining.gathers = &collection{kind: kind, gathers: true, builder: len(d.folder.builders)}
	d.folder.builders = append(d.folder.builders, builder{})
	return fact{open: d.defining.gathers}
}

func (d *definer) addBody(stmts []ir.Stmt, chain value.Value) {
	if b := d.compileBody(stmts, &body{chain: chain}, false); len(b.steps) > 0 {
		d.defining.bodies = append(d.defining.bodies, b)
	}
}

func (d *definer) compileBody(stmts []ir.Stmt, b *body, unguarded bool) *body {
	defer func(caller *scope) { d.scope = caller }(d.scope)
	d.scope = &scope{function: d.defining, body: b, locals: maps.Clone(d.params), sites: d.surveyed, optional: unguarded}
	d.statements(stmts)
	b.steps = d.steps
	return b
}

func (d *definer) finish() *function {
	all := make([]candidate, len(d.defining.bodies))
	for i, b := range d.defining.bodies {
		all[i] = candidate{i, b.guards}
	}
	d.defining.index = newIndex(d.defining.bodies, all, nil, 1)
	return d.defining
}
