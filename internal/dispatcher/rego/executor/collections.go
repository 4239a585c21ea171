package executor

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ir"

	"acsd/internal/value"
)

// The plan makes an empty collection and then changes it. Values are immutable,
// so the compiler holds the entries back and makes the value after the last.

// sites says how each collection in a function is filled.
type sites struct {
	gathers  map[ir.Stmt]bool     // by the statement that makes it: it is filled from inner blocks, as a comprehension is
	filledBy map[ir.Stmt]ir.Local // the statement of its own block after which it is whole
}

func survey(blocks []*ir.Block) sites {
	type site struct {
		block      *ir.Block
		made, last ir.Stmt
	}
	found := sites{gathers: map[ir.Stmt]bool{}, filledBy: map[ir.Stmt]ir.Local{}}
	for _, top := range blocks {
		open, current := map[ir.Local]*site{}, map[*ir.Block]ir.Stmt{}
		visit(top, func(block *ir.Block, stmt ir.Stmt) {
			current[block] = stmt
			l, makes, fills := collectionOf(stmt)
			if makes {
				open[l] = &site{block: block, made: stmt}
			}
			if s := open[l]; s != nil && (makes || fills) {
				delete(found.filledBy, s.last)
				s.last = current[s.block]
				found.filledBy[s.last] = l
				found.gathers[s.made] = found.gathers[s.made] || block != s.block
			}
		})
	}
	return found
}

func collectionOf(stmt ir.Stmt) (l ir.Local, makes, fills bool) {
	switch s := stmt.(type) {
	case *ir.MakeArrayStmt:
		return s.Target, true, false
	case *ir.MakeSetStmt:
		return s.Target, true, false
	case *ir.MakeObjectStmt:
		return s.Target, true, false
	case *ir.ArrayAppendStmt:
		return s.Array, false, true
	case *ir.SetAddStmt:
		return s.Set, false, true
	case *ir.ObjectInsertStmt:
		return s.Object, false, true
	case *ir.ObjectInsertOnceStmt:
		return s.Object, false, true
	default:
		return 0, false, false
	}
}

// collection is one that the compiler has seen made, and not yet whole.
type collection struct {
	kind value.Kind

	gathers bool
	entries []fact // of a literal: its items, or keys and values in turn
	builder int    // of one that gathers
	start   mark
}

func (c *compiler) open(kind value.Kind, gathers bool) fact {
	made := &collection{kind: kind, gathers: gathers, builder: len(c.folder.builders), start: c.mark()}
	if gathers {
		c.folder.builders = append(c.folder.builders, builder{})
	}
	return fact{open: made}
}

func (c *compiler) add(to, item fact) {
	if !to.open.gathers {
		to.open.entries = append(to.open.entries, item)
		return
	}
	b := to.open.builder
	switch to.open.kind {
	case value.ArrayKind:
		r := c.read(item)
		c.emit(func(m *machine) bool { m.builders[b].append(m, m.registers[r]); return true })
	case value.SetKind:
		r := c.read(item)
		c.emit(func(m *machine) bool { m.builders[b].include(m, m.registers[r]); return true })
	default:
		c.put(to.open, to.keys, item, true)
	}
}

func (c *compiler) insert(into, key, item fact) {
	switch {
	case item.open != nil: // a level of a rule's head, put back in its parent
	case into.open.gathers:
		c.put(into.open, append(slices.Clip(into.keys), key), item, false)
	default:
		into.open.entries = append(into.open.entries, key, item)
	}
}

// put emits an entry of an object that gathers: a value, or a member of the set, below keys.
func (c *compiler) put(into *collection, keys []fact, item fact, member bool) {
	b, path, r, at := into.builder, c.readAll(keys), c.read(item), c.at
	c.emit(func(m *machine) bool {
		m.allocate(rowValues + len(path))
		added := row{key: m.registers[path[0]], deeper: m.values(path[1:]), value: m.registers[r], member: member, at: &at}
		m.builders[b].rows = append(m.builders[b].rows, added)
		return true
	})
	if into == c.function.gathers {
		c.succeed()
	}
}

func (m *machine) values(registers []register) []value.Value {
	values := make([]value.Value, len(registers))
	for i, r := range registers {
		values[i] = m.registers[r]
	}
	return values
}

func (c *compiler) seal(made *collection) fact {
	if !made.gathers {
		sealed := c.listOf(made.kind, made.entries)
		sealed.spelled = !slices.ContainsFunc(made.entries, func(f fact) bool { return !f.spelled || !f.known() })
		return sealed
	}
	b, kind, result := made.builder, made.kind, c.newRegister()
	c.emit(func(m *machine) bool { return m.bind(result, m.builders[b].finish(m, kind)) })
	sealed, _ := c.fold(made.start, result)
	return sealed
}

// listOf returns the literal that has these entries.
func (c *compiler) listOf(kind value.Kind, entries []fact) fact {
	start, at := c.mark(), c.at
	if !slices.ContainsFunc(entries, func(f fact) bool { return !f.known() }) {
		// Giving each entry a register would make a table of constants cost every machine its size.
		values := make([]value.Value, len(entries))
		for i, f := range entries {
			values[i] = f.constant
		}
		var made value.Value
		if c.folder.try(func() { made = c.folder.literal(kind, values, at) }) == nil {
			return known(made)
		}
	}
	registers, result := c.readAll(entries), c.newRegister()
	if layout, fixed := layoutOf(entries, registers); kind == value.ObjectKind && fixed {
		c.emit(func(m *machine) bool { return m.bind(result, m.fill(layout)) })
	} else {
		c.emit(func(m *machine) bool { return m.bind(result, m.literal(kind, m.values(registers), at)) })
	}
	sealed, _ := c.fold(start, result)
	return sealed
}

// layoutOf returns an object from constant keys to the registers of their values, so that they are sorted only once.
func layoutOf(entries []fact, registers []register) (layout []value.Member, fixed bool) {
	for i := 0; i+1 < len(entries); i += 2 {
		if !entries[i].known() || entries[i].constant.Depth() > 0 {
			return nil, false
		}
		layout = append(layout, value.Member{Key: entries[i].constant, Value: value.Int(int64(registers[i+1]))})
	}
	layout = value.Object(layout...).Members()
	return layout, len(layout) == len(entries)/2
}

func (m *machine) fill(layout []value.Member) value.Value {
	m.allocate(2 * len(layout))
	members := make([]value.Member, len(layout))
	for i, place := range layout {
		r, _ := place.Value.Int64()
		members[i] = value.Member{Key: place.Key, Value: m.registers[r]}
	}
	return bounded(value.SortedObject(members))
}
