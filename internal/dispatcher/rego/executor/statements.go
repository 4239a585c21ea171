package executor

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ir"

	"acsd/internal/value"
)

// statements compiles a block up to the first statement that can never hold, and reports whether there is none.
func (c *compiler) statements(stmts []ir.Stmt) bool {
	for ; len(stmts) > 0; stmts = stmts[1:] {
		c.effort++
		if at := stmts[0].GetLocation(); at.Row > 0 {
			c.at = position{c.files[at.File].Value, at.Row}
		}
		if len(stmts) > 1 && c.fused(stmts[0], stmts[1]) {
			stmts = stmts[1:]
		} else if !c.statement(stmts[0]) {
			return false
		}
		if l, filled := c.sites.filledBy[stmts[0]]; filled {
			c.locals[l] = c.seal(c.locals[l].open)
		}
	}
	return true
}

func (c *compiler) statement(stmt ir.Stmt) bool {
	switch s := stmt.(type) {
	case *ir.DotStmt:
		return c.dot(s)
	case *ir.CallStmt:
		return c.call(s)
	case *ir.EqualStmt:
		return c.equal(c.operand(s.A), c.operand(s.B))
	case *ir.NotEqualStmt:
		return c.notEqual(c.operand(s.A), c.operand(s.B))
	case *ir.IsArrayStmt:
		return c.destructure(s.Source, value.ArrayKind)
	case *ir.IsObjectStmt:
		return c.destructure(s.Source, value.ObjectKind)
	case *ir.IsDefinedStmt:
		return c.defined(c.local(s.Source), true)
	case *ir.IsUndefinedStmt:
		return c.defined(c.local(s.Source), false)
	case *ir.BlockStmt:
		return c.blocks(s.Blocks)
	case *ir.NotStmt:
		return c.not(s.Block.Stmts)
	case *ir.WithStmt:
		return c.with(s)
	case *ir.BreakStmt:
		if s.Index > 0 { // those that the planner makes today are all inside idioms
			c.unsupported("a jump out of this expression")
		}
		return false
	default:
		c.effect(stmt)
		return true
	}
}

// effect compiles the statements that cannot fail.
func (c *compiler) effect(stmt ir.Stmt) {
	switch s := stmt.(type) {
	case *ir.MakeNullStmt:
		c.locals[s.Target] = literal(value.Null())
	case *ir.MakeNumberIntStmt:
		c.locals[s.Target] = literal(value.Int(s.Value))
	case *ir.AssignIntStmt:
		c.locals[s.Target] = literal(value.Int(s.Value))
	case *ir.MakeNumberRefStmt:
		c.locals[s.Target] = literal(value.Number(c.strings[s.Index].Str()))
	case *ir.AssignVarStmt:
		c.assign(s.Target, c.operand(s.Source))
	case *ir.ResetLocalStmt:
		c.lower(s.Target)
	case *ir.LenStmt:
		c.locals[s.Target] = c.length(c.operand(s.Source))
	case *ir.ScanStmt:
		c.scan(s)
	case *ir.MakeArrayStmt:
		c.locals[s.Target] = c.open(value.ArrayKind, c.sites.gathers[s])
	case *ir.MakeSetStmt:
		c.locals[s.Target] = c.open(value.SetKind, c.sites.gathers[s])
	case *ir.MakeObjectStmt:
		c.locals[s.Target] = c.open(value.ObjectKind, c.sites.gathers[s])
	case *ir.ArrayAppendStmt:
		c.add(c.local(s.Array), c.operand(s.Value))
	case *ir.SetAddStmt:
		c.add(c.local(s.Set), c.operand(s.Value))
	case *ir.ObjectInsertStmt:
		c.insert(c.local(s.Object), c.operand(s.Key), c.operand(s.Value))
	case *ir.ObjectInsertOnceStmt:
		c.insert(c.local(s.Object), c.operand(s.Key), c.operand(s.Value))
	case *ir.ResultSetAddStmt:
		c.add(fact{open: c.function.gathers}, c.local(s.Value))
	case *ir.AssignVarOnceStmt:
		c.yield(c.operand(s.Source))
	case *ir.NopStmt:
	default:
		c.unsupported(fmt.Sprintf("a plan with a %T", stmt))
	}
}

func (c *compiler) assign(target ir.Local, f fact) {
	if raised := c.locals[target]; raised.flag != nil {
		c.raise(raised)
		return
	}
	f.stored, f.spelled = false, f.spelled && !f.known()
	c.locals[target] = f
}

func (c *compiler) dot(s *ir.DotStmt) bool {
	in, key := c.operand(s.Source), c.operand(s.Key)
	if in.path != nil && in.path.children != nil && key.known() && key.constant.Depth() == 0 {
		member := c.member(in.path, key.constant)
		c.locals[s.Target] = fact{register: member.register, path: member, spelled: in.spelled && key.spelled}
		c.need(c.locals[s.Target])
		return true
	}
	if i, ok := key.constant.Int64(); ok && in.pair != nil && i >= 0 && i < 2 {
		c.locals[s.Target] = in.pair[i]
		return true
	}
	found, defined := c.lookup(in, key, true)
	if key.known() && key.constant.Depth() == 0 && !respelled(in, key) && in.pair == nil {
		trail := trailOf(in)
		trail.keys = append(slices.Clip(trail.keys), key.constant)
		found.trail = &trail
	}
	c.locals[s.Target] = found
	return defined
}

// lookup is in[key]. Unless that is required, the block goes on without it.
func (c *compiler) lookup(in, key fact, required bool) (fact, bool) {
	stored, name, table := respelled(in, key), key.constant.Str(), c.table(in, key)
	found, defined := c.compute(in, key, func(in, key, result register) step {
		switch {
		case stored || !required || table != nil:
			return func(m *machine) bool {
				if k := m.registers[key]; table != nil && k.Kind() == value.StringKind && k.Size() <= small {
					return m.bind(result, table[k.Str()]) || !required
				}
				v := m.lookup(m.registers[in], m.registers[key])
				if stored && !v.Defined() {
					v = lookupStored(m.registers[in], m.registers[key])
				}
				return m.bind(result, v) || !required
			}
		case name != "":
			return func(m *machine) bool {
				if from := m.registers[in]; from.Kind() == value.ObjectKind {
					return m.bind(result, from.Get(name))
				}
				return m.bind(result, m.registers[in].Lookup(m.registers[key]))
			}
		default:
			return func(m *machine) bool { return m.bind(result, m.lookup(m.registers[in], m.registers[key])) }
		}
	})
	found.stored = in.stored
	return found, defined
}

// table returns a large constant object's members by name, if a request chooses among them. A search would miss the cache at each step.
func (c *compiler) table(in, key fact) map[string]value.Value {
	const large = 256
	members := in.constant.Members()
	if key.known() || len(members) < large {
		return nil
	}
	if c.tables[&members[0]] == nil {
		c.tables[&members[0]] = make(map[string]value.Value, len(members))
		for _, member := range members {
			if member.Key.Kind() == value.StringKind {
				c.tables[&members[0]][member.Key.Str()] = member.Value
			}
		}
	}
	return c.tables[&members[0]]
}

// respelled reports whether in[key] could need [lookupStored].
func respelled(in, key fact) bool {
	name := key.constant.Str()
	return in.stored && (name == "" || name[0] <= '9')
}

// lookupStored follows OPA's store, whose paths are text: 1 finds the key "1", and "1" the second element.
func lookupStored(in, key value.Value) value.Value {
	if key.Kind() == value.NumberKind {
		return in.Get(key.Text())
	}
	if in.Kind() == value.ArrayKind && key.Size() <= small {
		if i, err := strconv.ParseInt(key.Str(), 10, 64); err == nil {
			return in.Lookup(value.Int(i))
		}
	}
	return value.Value{}
}

func (c *compiler) equal(a, b fact) bool {
	if c.guard(a, b, guard{equals: true}) || c.guard(b, a, guard{equals: true}) {
		return true
	}
	c.hint(a, b)
	c.hint(b, a)
	c.noteJoin(a, b)
	c.noteJoin(b, a)
	return c.test(a, b, func(a, b register) step {
		return func(m *machine) bool { return m.equal(m.registers[a], m.registers[b]) }
	})
}

func (c *compiler) notEqual(a, b fact) bool {
	b.spelled = false // OPA's index knows nothing of inequality
	if c.guard(a, b, guard{}) {
		return true
	}
	return c.test(a, b, func(a, b register) step {
		return func(m *machine) bool { return !m.equal(m.registers[a], m.registers[b]) }
	})
}

// destructure begins to match a value with a pattern such as [x, y].
func (c *compiler) destructure(op ir.Operand, kind value.Kind) bool {
	f := c.operand(op)
	if l, ok := op.Value.(ir.Local); ok {
		f.spelled = false // no part of a pattern is a path that the rule spells out
		c.locals[l] = f
	}
	return c.isKind(f, kind, kind)
}

func (c *compiler) isKind(f fact, first, last value.Kind) bool {
	if f.pair != nil {
		return first == value.ArrayKind
	}
	return c.test(f, f, func(r, _ register) step {
		return func(m *machine) bool { return first <= m.registers[r].Kind() && m.registers[r].Kind() <= last }
	})
}

func (c *compiler) defined(f fact, want bool) bool {
	if f.path != nil && want {
		c.need(f)
		return true
	}
	return c.test(f, f, func(r, _ register) step {
		return func(m *machine) bool { return m.has(r) == want }
	})
}

func (c *compiler) length(f fact) fact {
	if f.pair != nil {
		return known(value.Int(2))
	}
	length, _ := c.compute(f, f, func(r, _, result register) step {
		return func(m *machine) bool { return m.bind(result, value.Int(int64(m.registers[r].Len()))) }
	})
	return length
}

// with needs no state at run time. Functions take the input and the data as
// arguments, and are compiled apart for arguments that are not the request's own.
func (c *compiler) with(s *ir.WithStmt) bool {
	outer, replacement := c.locals[s.Local], c.operand(s.Value)
	defer func() { c.locals[s.Local] = outer }()
	if len(s.Path) > 0 {
		keys := make([]value.Value, len(s.Path))
		for i, index := range s.Path {
			keys[i] = c.strings[index]
		}
		replacement, _ = c.compute(outer, replacement, func(root, leaf, result register) step {
			return func(m *machine) bool { return m.bind(result, m.graft(m.registers[root], keys, m.registers[leaf])) }
		})
	}
	replacement.spelled = replacement.path == c.input && s.Local == ir.Input
	replacement.stored = s.Local == ir.Data
	c.locals[s.Local] = replacement
	return c.statements(s.Block.Stmts)
}

func (m *machine) graft(root value.Value, keys []value.Value, leaf value.Value) value.Value {
	if len(keys) == 0 {
		return leaf
	}
	if root.Kind() != value.ObjectKind {
		root = value.Object()
	}
	m.allocate(2 * (root.Len() + 1))
	return bounded(root.With(keys[0], m.graft(root.Lookup(keys[0]), keys[1:], leaf)))
}
