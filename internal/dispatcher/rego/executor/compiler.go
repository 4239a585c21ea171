package executor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/open-policy-agent/opa/v1/ir"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/source"
	"acsd/internal/value"
)

// fact is what the compiler knows about one of the plan's locals. A local
// is never written twice at run time: assigning to it changes its fact.
type fact struct {
	constant value.Value // its value, if that is known at load
	register register    // and otherwise where it will be

	path    *path       // it is a member of the input, or an argument
	trail   *trail      // it is a member of something else
	rule    *path       // it is the value of the rule with which the body begins
	spelled bool        // the constant or path is written out in this very rule, as OPA's index requires
	stored  bool        // it is part of the base document, still in the reference that reads it
	open    *collection // it is a collection that is still being filled
	keys    []fact      // below these keys of open
	flag    *flag       // it records that a body has succeeded
	pair    *[2]fact    // it is an array of two that has not been made
}

func known(v value.Value) fact   { return fact{constant: v} }
func literal(v value.Value) fact { return fact{constant: v, spelled: true} }

func (f fact) known() bool { return f.constant.Defined() }

// compiler walks the plan once, running what it can and emitting steps for the rest.
type compiler struct {
	options   Options
	strings   []value.Value
	files     []*ir.StringConst
	funcs     []*ir.Func
	templates map[string]*template
	tables    map[*value.Member]map[string]value.Value
	input     *path
	data      value.Value

	blank    []value.Value
	folder   *machine   // runs at load what depends on no request
	reads    []register // what the emitted steps read, from which a constant region can be told
	pinned   register   // the last that a function or a path holds; later ones are free again after a fold
	effort   int        // statements compiled so far
	problems source.Problems

	*scope
}

// scope is the rule body being compiled.
type scope struct {
	function *function
	body     *body
	locals   map[ir.Local]fact
	sites    sites
	at       position

	steps    []step  // of the innermost block
	lastNeed *path   // what the last of steps looks up, if it does only that
	loops    []*loop // that are open, outermost first
	joinable *loop   // the innermost, while nothing in it has been able to fail with an error
	optional bool    // the body can succeed even if this block fails
	begun    bool    // the body has a step
}

// Past maxEffort, loops are no longer unrolled nor functions specialised, which keeps a load short.
const maxEffort = 200_000

func newCompiler(ctx context.Context, policy *ir.Policy, data value.Value, options Options) *compiler {
	c := &compiler{
		options: options, files: policy.Static.Files, funcs: policy.Funcs.Funcs, templates: map[string]*template{}, data: data,
		tables: map[*value.Member]map[string]value.Value{},
		folder: &machine{meter: builtins.NewMeter(&allowance{Context: ctx, checks: 20_000}, value.Value{}, options.MemoryBudget)},
	}
	for _, s := range policy.Static.Strings {
		// Measured once here, a constant costs nothing to measure in each verdict.
		text, _ := value.ToJSON(value.String(s.Value), math.MaxInt)
		if text.Str() != s.Value {
			text = value.String(s.Value)
		}
		c.strings = append(c.strings, text)
	}
	for _, f := range c.funcs {
		c.templates[f.Name] = &template{Func: f}
	}
	c.input = &path{register: c.newRegister(), children: map[string]*path{}}
	c.newRegister() // never
	return c
}

// allowance ends folding after a count of work and not a time, so that a busy machine loads the same program.
type allowance struct {
	context.Context
	checks int
}

func (a *allowance) Err() error {
	if a.checks--; a.checks < 0 {
		return errors.New("too much to fold")
	}
	return a.Context.Err()
}

func (c *compiler) newRegister() register { return c.preset(value.Value{}) }

func (c *compiler) preset(v value.Value) register {
	r := c.nextRegister()
	c.blank = append(c.blank, v)
	c.folder.registers = append(c.folder.registers, v)
	if int(r)/page == len(c.folder.dirty) {
		c.folder.dirty = append(c.folder.dirty, 0)
	}
	return r
}

func (c *compiler) nextRegister() register { return register(len(c.blank)) } //nolint:gosec // memory ends long before

// read returns the register in which a step will find f.
func (c *compiler) read(f fact) register {
	switch {
	case f.known():
		return c.preset(f.constant)
	case f.pair != nil:
		return c.read(c.listOf(value.ArrayKind, f.pair[:]))
	case f.path != nil && f.path.children != nil:
		c.reads = append(c.reads, inputRegister)
	default:
		c.reads = append(c.reads, f.register)
	}
	return f.register
}

func (c *compiler) readAll(facts []fact) []register {
	registers := make([]register, len(facts))
	for i, f := range facts {
		registers[i] = c.read(f)
	}
	return registers
}

// mark is the start of a region of code.
type mark struct {
	register     register
	reads, steps int
	begun        bool
}

func (c *compiler) mark() mark { return mark{c.nextRegister(), len(c.reads), len(c.steps), c.begun} }

// closed reports whether the code since start reads only what it wrote itself.
func (c *compiler) closed(start mark) bool {
	return !slices.ContainsFunc(c.reads[start.reads:], func(r register) bool { return r < start.register })
}

// fold returns the fact of the register that the steps since start set. If they
// depend on no request it runs them now, and takes them back. Steps that end in
// an error stay, to raise it if a request reaches them.
func (c *compiler) fold(start mark, result register) (f fact, defined bool) {
	if !c.closed(start) {
		return fact{register: result}, true
	}
	if c.folder.try(func() { defined = c.folder.run(c.steps[start.steps:]) }) != nil {
		clear(c.folder.builders) // they may be half full
		clear(c.folder.sortings)
		return fact{register: result}, true
	}
	c.steps, c.reads, c.begun, c.lastNeed = c.steps[:start.steps], c.reads[:start.reads], start.begun, nil
	f = fact{constant: c.folder.registers[result], register: never}
	if start.register > c.pinned {
		c.blank, c.folder.registers = c.blank[:start.register], c.folder.registers[:start.register]
	}
	return f, defined
}

func (c *compiler) emit(s step) {
	c.steps, c.lastNeed, c.begun = append(c.steps, s), nil, true
}

// test emits or folds a condition on two values, and reports whether it can hold.
func (c *compiler) test(a, b fact, build func(a, b register) step) bool {
	start := c.mark()
	c.emit(build(c.read(a), c.read(b)))
	_, holds := c.fold(start, never)
	return holds
}

// compute emits or folds a function of two values, and reports whether it can be defined.
func (c *compiler) compute(a, b fact, build func(a, b, result register) step) (fact, bool) {
	start := c.mark()
	result := c.newRegister()
	c.emit(build(c.read(a), c.read(b), result))
	return c.fold(start, result)
}

// nested compiles a block of its own, and reports whether its end can be reached.
func (c *compiler) nested(compile func() bool) (block []step, reachable bool) {
	outer := c.steps
	c.steps, c.lastNeed = nil, nil
	reachable = compile()
	block, c.steps, c.lastNeed = c.steps, outer, nil
	return block, reachable
}

// branch is [compiler.nested] for a block whose failure is not the body's.
func (c *compiler) branch(stmts []ir.Stmt) (block []step, reachable bool) {
	defer func(outer bool) { c.optional = outer }(c.optional)
	c.optional, c.joinable = true, nil
	return c.nested(func() bool { return c.statements(stmts) })
}

func (c *compiler) local(l ir.Local) fact {
	f, bound := c.locals[l]
	if !bound {
		c.unsupported("a variable that is bound only to another variable")
	}
	return f
}

func (c *compiler) operand(op ir.Operand) fact {
	switch v := op.Value.(type) {
	case ir.StringIndex:
		return literal(c.strings[v])
	case ir.Bool:
		return literal(value.Bool(bool(v)))
	default:
		l, _ := v.(ir.Local)
		return c.local(l)
	}
}

func (c *compiler) operands(ops []ir.Operand) []fact {
	facts := make([]fact, len(ops))
	for i, op := range ops {
		facts[i] = c.operand(op)
	}
	return facts
}

func (c *compiler) problem(message string) {
	c.problems.Add(source.Problem{File: c.at.file, Line: c.at.line, Message: message})
}

func (c *compiler) unsupported(what string) { c.problem(fmt.Sprintf("%s is not supported", what)) }
