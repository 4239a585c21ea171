package executor

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ir"

	"acsd/internal/value"
)

// The planner spells a few operations as nests of blocks and breaks, for the
// sake of WebAssembly. This file reads them back, so no step ever has to jump.

func (c *compiler) blocks(blocks []*ir.Block) bool {
	if len(blocks) == 1 {
		if first, ok := firstOf[*ir.BlockStmt](blocks[0].Stmts); ok && len(first.Blocks) > 0 {
			if holds, matched := c.idiom(first.Blocks, blocks[0].Stmts[1:]); matched {
				return holds
			}
		}
	}
	c.choose(len(blocks), func(i int) []step {
		block, _ := c.branch(blocks[i].Stmts)
		return block
	})
	return true
}

// idiom compiles blocks that break past the rest if they succeed.
func (c *compiler) idiom(blocks []*ir.Block, rest []ir.Stmt) (holds, matched bool) {
	jump, ok := lastOf[*ir.BreakStmt](blocks[0].Stmts)
	if !ok || jump.Index == 0 {
		return false, false
	}
	try := blocks[0].Stmts[:len(blocks[0].Stmts)-1]
	if choice, ok := firstOf[*ir.BlockStmt](try); ok {
		if jump.Index == 1 {
			return false, false // a plain block, which begins with an idiom
		}
		return c.callDynamic(choice.Blocks[0].Stmts, choice.Blocks[1].Stmts) && c.statements(rest), true
	}
	if domain, ok := firstOf[*ir.IsArrayStmt](try); ok { // every takes only a collection
		return c.isKind(c.operand(domain.Source), value.ArrayKind, value.SetKind), true
	}
	switch otherwise := rest[0].(type) {
	case *ir.BreakStmt: // a part of the base document
		return c.statements(try), true
	case *ir.AssignVarStmt: // a package, merged with the base document if that has the same path
		c.optionally(try)
		return true, true
	case *ir.BlockStmt: // the right side of or, which runs only if the left side failed
		left, _ := firstOf[*ir.IsDefinedStmt](try)
		return c.blocks([]*ir.Block{{Stmts: []ir.Stmt{&ir.IsUndefinedStmt{Source: left.Source}, otherwise}}}), true
	default: // a level of a rule's head, as in p[x][y], which is made if it is missing
		level, _ := firstOf[*ir.DotStmt](try)
		parent := c.operand(level.Source)
		c.locals[level.Target] = fact{open: parent.open, keys: append(slices.Clip(parent.keys), c.operand(level.Key))}
		return true, true
	}
}

// optionally compiles a read of the base document that may find nothing.
func (c *compiler) optionally(stmts []ir.Stmt) {
	for i, stmt := range stmts {
		switch s := stmt.(type) {
		case *ir.DotStmt:
			c.locals[s.Target], _ = c.lookup(c.operand(s.Source), c.operand(s.Key), false)
		case *ir.ObjectMergeStmt:
			c.locals[s.Target], _ = c.compute(c.local(s.A), c.local(s.B), func(base, rules, result register) step {
				return func(m *machine) bool { return m.bind(result, m.merge(m.registers[base], m.registers[rules])) }
			})
		default:
			c.statements(stmts[i : i+1])
		}
	}
}

// merge joins the base document with what rules define. The base document wins.
func (m *machine) merge(base, rules value.Value) value.Value {
	if !base.Defined() {
		return rules
	}
	if base.Kind() != value.ObjectKind || rules.Kind() != value.ObjectKind {
		return base
	}
	m.allocate(2 * (base.Len() + rules.Len()))
	members := slices.Concat(rules.Members(), base.Members())
	for i := rules.Len(); i < len(members); i++ {
		members[i].Value = m.merge(members[i].Value, m.lookup(rules, members[i].Key))
	}
	return m.object(members)
}

// fused compiles two statements as one, if they are a pair that gains by it.
func (c *compiler) fused(first, second ir.Stmt) bool {
	call, ok := first.(*ir.CallStmt)
	if !ok {
		return false
	}
	switch next := second.(type) {
	case *ir.ScanStmt:
		if call.Func == "walk" && next.Source == call.Result {
			c.walk(call, next)
			return true
		}
	case *ir.NotEqualStmt:
		if call.Func == "internal.member_2" && next.A.Value == call.Result && next.B.Value == ir.Bool(false) {
			return c.guard(c.operand(call.Args[0]), c.operand(call.Args[1]), guard{equals: true, any: true})
		}
	}
	return false
}

func firstOf[S ir.Stmt](stmts []ir.Stmt) (s S, ok bool) {
	if len(stmts) > 0 {
		s, ok = stmts[0].(S)
	}
	return s, ok
}

func lastOf[S ir.Stmt](stmts []ir.Stmt) (S, bool) { return firstOf[S](stmts[max(len(stmts)-1, 0):]) }

// visit calls each for every statement below block, in order, with the block that holds it.
func visit(block *ir.Block, each func(*ir.Block, ir.Stmt)) {
	for _, stmt := range block.Stmts {
		each(block, stmt)
		switch s := stmt.(type) {
		case *ir.BlockStmt:
			for _, inner := range s.Blocks {
				visit(inner, each)
			}
		case *ir.ScanStmt:
			visit(s.Block, each)
		case *ir.NotStmt:
			visit(s.Block, each)
		case *ir.WithStmt:
			visit(s.Block, each)
		}
	}
}
