package executor

import (
	"errors"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ir"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/value"
)

// loop is a choice among ways for a body to succeed. It ends early once the register stop is defined.
type loop struct {
	stop register
	item register // follows that of the key
	join *join
}

// flag is the plan's record that a body of every, and, or, or not has succeeded.
type flag struct {
	loops      int  // how many were open outside the body
	exhaustive bool // the interpreter tries every way, and so meets every error
}

func (c *compiler) lower(target ir.Local) {
	r := c.newRegister()
	c.locals[target] = fact{register: r, flag: &flag{loops: len(c.loops)}}
	c.emit(func(m *machine) bool { m.set(r, value.Value{}); return true })
}

func (c *compiler) raise(f fact) {
	r := f.register
	if !f.flag.exhaustive {
		c.stopLoops(f.flag.loops, r)
	}
	c.emit(func(m *machine) bool { return m.bind(r, value.Bool(true)) })
}

func (c *compiler) stopLoops(from int, stop register) {
	for _, l := range c.loops[from:] {
		l.stop = stop
	}
}

// looping compiles the inside of a loop, and returns the register that ends it.
func (c *compiler) looping(compile func(*loop)) register {
	l := &loop{stop: never}
	c.loops, c.begun, c.joinable = append(c.loops, l), true, nil
	compile(l)
	c.loops, c.joinable = c.loops[:len(c.loops)-1], nil
	return l.stop
}

// choose emits blocks that each run whether or not the one before held.
func (c *compiler) choose(count int, compile func(i int) []step) {
	var blocks [][]step
	stop := c.looping(func(*loop) {
		for i := range count {
			if block := compile(i); len(block) > 0 {
				blocks = append(blocks, block)
			}
		}
	})
	if len(blocks) == 0 {
		return
	}
	c.emit(func(m *machine) bool {
		for _, block := range blocks {
			m.work(len(block))
			if m.run(block); m.has(stop) {
				break
			}
		}
		return true
	})
}

func (c *compiler) not(stmts []ir.Stmt) bool {
	if last, ok := lastOf[*ir.IsDefinedStmt](stmts); ok && last.Source != ir.Input {
		// `not { body }`. The plan raises a flag that it never lowers.
		c.lower(last.Source)
		c.locals[last.Source].flag.exhaustive = true
		c.blocks([]*ir.Block{{Stmts: stmts[:len(stmts)-1]}})
		return c.defined(c.locals[last.Source], false)
	}
	block, reachable := c.branch(stmts)
	if len(block) == 0 {
		return !reachable
	}
	c.emit(func(m *machine) bool { return !m.run(block) || !reachable })
	return true
}

// maxUnrolled is the largest constant collection whose loop is written out.
const maxUnrolled = 1024

func (c *compiler) scan(s *ir.ScanStmt) {
	over := c.local(s.Source)
	inside := func(key, item fact) []step {
		item.stored = over.stored
		c.locals[s.Key], c.locals[s.Value] = key, item
		block, _ := c.nested(func() bool { return c.statements(s.Block.Stmts) })
		return block
	}
	if over.known() && c.worthUnrolling(over.constant, s.Block) {
		c.choose(entries(over.constant), func(i int) []step {
			key, item := entry(over.constant, i)
			return inside(known(key), known(item))
		})
		return
	}
	collection, key, item := c.read(over), c.newRegister(), c.newRegister()
	var block []step
	var joined *join
	stop := c.looping(func(l *loop) {
		l.item, c.joinable = item, l
		block = inside(fact{register: key}, fact{register: item})
		joined = l.join
	})
	c.prepareJoin(joined, over)
	c.emit(func(m *machine) bool {
		over := m.registers[collection]
		count := entries(over)
		matches, narrowed := joined.matches(m, over)
		if narrowed {
			count = len(matches)
		}
		for i := range count {
			if m.work(len(block) + 1); narrowed {
				i = matches[i].position
			}
			k, v := entry(over, i)
			m.set(key, k)
			m.set(item, v)
			if m.run(block); m.has(stop) {
				break
			}
		}
		return true
	})
}

func entries(v value.Value) int {
	if v.Kind() < value.ArrayKind {
		return 0
	}
	return v.Len()
}

func entry(v value.Value, i int) (key, item value.Value) {
	switch v.Kind() {
	case value.ArrayKind:
		return value.Int(int64(i)), v.Items()[i]
	case value.SetKind:
		return v.Items()[i], v.Items()[i]
	default:
		return v.Members()[i].Key, v.Members()[i].Value
	}
}

// worthUnrolling reports whether a call in the loop may gain from constant
// arguments, as one that takes a pattern does, at a price that the load can pay.
func (c *compiler) worthUnrolling(over value.Value, block *ir.Block) bool {
	n, size, gains := entries(over), 0, false
	visit(block, func(_ *ir.Block, stmt ir.Stmt) {
		if call, ok := stmt.(*ir.CallStmt); ok {
			gains = gains || n <= minJoined || c.templates[call.Func] != nil || strings.HasPrefix(call.Func, "regex.") || call.Func == "glob.match"
		}
		size++
	})
	return n <= 1 || gains && n <= maxUnrolled && c.effort+n*size < maxEffort
}

var errStopped = errors.New("the loop has its answer")

// walk streams the pairs of walk(x, [path, value]) through a loop. It makes no path that nothing reads.
func (c *compiler) walk(call *ir.CallStmt, s *ir.ScanStmt) {
	root, path, node, at := c.read(c.operand(call.Args[0])), c.newRegister(), c.newRegister(), c.at
	c.locals[s.Value] = fact{pair: &[2]fact{{register: path}, {register: node}}}
	start := c.mark()
	var block []step
	stop := c.looping(func(*loop) { block, _ = c.nested(func() bool { return c.statements(s.Block.Stmts) }) })
	withPaths := slices.Contains(c.reads[start.reads:], path)
	c.emit(func(m *machine) bool {
		err := builtins.Walk(&m.meter, m.registers[root], withPaths, func(p, v value.Value) error {
			m.work(len(block) + 1)
			m.set(path, p)
			m.set(node, v)
			if m.run(block); m.has(stop) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			m.refused(at, err)
		}
		return true
	})
}
