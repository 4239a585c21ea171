package executor

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ir"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/value"
)

// template is a function of the plan. It is compiled once for each way of
// calling it with constants, so that a pattern passed as an argument is known at load.
type template struct {
	*ir.Func
	sites    *sites
	variants []*variant
}

type variant struct {
	*function
	args  []fact // a constant, the request's input, or neither
	value path   // by which an index can look at a rule
	pure  bool   // it reads nothing but its arguments
}

const maxVariants = 1024

func (c *compiler) variant(t *template, args []fact) *variant {
	specialise := c.effort < maxEffort && len(t.variants) < maxVariants
	shape := make([]fact, len(args))
	for i, arg := range args {
		switch {
		case arg.path == c.input && i == int(ir.Input):
			shape[i] = fact{register: inputRegister, path: c.input, spelled: true}
		case arg.known() && (specialise || value.Identical(arg.constant, c.data)):
			shape[i] = known(arg.constant)
		}
	}
	same := func(a, b fact) bool { return a.path == b.path && value.Identical(a.constant, b.constant) }
	if i := slices.IndexFunc(t.variants, func(v *variant) bool { return slices.EqualFunc(v.args, shape, same) }); i >= 0 {
		return t.variants[i]
	}
	if t.sites == nil {
		t.sites = new(survey(t.Blocks))
	}
	start := c.mark()
	d := c.define(*t.sites)
	for i, param := range shape {
		if !param.known() && param.path == nil {
			r := c.newRegister()
			d.defining.params = append(d.defining.params, r)
			param = fact{register: r, path: &path{register: r}, spelled: true}
		}
		param.stored = i == int(ir.Data)
		d.params[t.Params[i]] = param
	}
	made := &variant{function: d.rule(t.Func), args: shape}
	made.value, c.pinned = path{register: never, rule: made.function}, c.nextRegister()
	made.pure, c.reads = c.closed(start), c.reads[:start.reads]
	t.variants = append(t.variants, made)
	return made
}

// bind returns the registers to call v with.
func (c *compiler) bind(v *variant, args []fact) (registers []register) {
	for i, arg := range args {
		if !v.args[i].known() && v.args[i].path == nil {
			registers = append(registers, c.read(arg))
		}
	}
	if !v.pure {
		c.reads = append(c.reads, inputRegister)
	}
	return registers
}

func (c *compiler) call(s *ir.CallStmt) (defined bool) {
	if t := c.templates[s.Func]; t != nil {
		c.locals[s.Result], defined = c.callRule(t, c.operands(s.Args))
	} else {
		c.locals[s.Result], defined = c.callBuiltin(s.Func, c.operands(s.Args))
	}
	return defined
}

func (c *compiler) callRule(t *template, args []fact) (fact, bool) {
	if len(args) != len(t.Params) { // a reference such as data.p[x] has met a function, which is no document
		return fact{}, false
	}
	v := c.variant(t, args)
	if p := v.aliased(); p != nil {
		alias := fact{register: p.register, path: p}
		c.need(alias)
		return alias, true
	}
	start := c.mark()
	f, registers, result := v.function, c.bind(v, args), c.newRegister()
	c.emit(func(m *machine) bool { return m.bind(result, f.call(m, registers)) })
	got, defined := c.foldCall(start, result)
	if !start.begun && !got.known() && len(registers) == 0 {
		got.rule = &v.value
	}
	return got, defined
}

func (c *compiler) foldCall(start mark, result register) (fact, bool) {
	got, defined := c.fold(start, result)
	if !got.known() {
		c.joinable = nil
	}
	return got, defined
}

// aliased returns the member of the input for which a rule is only another name.
func (f *function) aliased() *path {
	if len(f.bodies) != 1 || f.fallback != nil {
		return nil
	}
	only := f.bodies[0]
	if slices.ContainsFunc(only.guards, func(g guard) bool { return !g.defined || !only.alias.within(g.subject) }) {
		return nil
	}
	return only.alias
}

func (c *compiler) callBuiltin(name string, args []fact) (fact, bool) {
	constants := make([]value.Value, len(args))
	for i, arg := range args {
		constants[i] = arg.constant
	}
	builtin, err := builtins.Bind(name, constants, builtins.Options{Lenient: c.options.Lenient})
	if err != nil {
		c.problem(err.Error())
		builtin = func(*builtins.Meter, []value.Value) (value.Value, error) { return value.Value{}, err }
	}
	start := c.mark()
	registers, result, at := c.readAll(args), c.newRegister(), c.at
	if !builtins.Foldable(name) {
		c.reads = append(c.reads, inputRegister)
	}
	c.emit(func(m *machine) bool {
		m.args = m.args[:0]
		for _, r := range registers {
			m.args = append(m.args, m.registers[r])
		}
		v, err := builtin(&m.meter, m.args)
		if err != nil {
			m.refused(at, err)
			return false
		}
		return m.bind(result, bounded(v))
	})
	return c.foldCall(start, result)
}

// callDynamic compiles a reference such as data.tools[name].verdict: the rule
// at that path if there is one, and otherwise the base document.
func (c *compiler) callDynamic(call, base []ir.Stmt) bool {
	s, _ := firstOf[*ir.CallDynamicStmt](call)
	c.optionally(base[:len(base)-1])
	stored, keys := c.locals[s.Result], c.operands(s.Path)
	args := []fact{c.local(s.Args[0]), c.local(s.Args[1])}

	type rule struct {
		path []string
		*function
		args []register
	}
	var rules []rule
	start := c.mark()
	for _, f := range c.funcs {
		if len(f.Params) == len(args) && slices.EqualFunc(f.Path, keys, mayName) {
			v := c.variant(c.templates[f.Name], args)
			rules = append(rules, rule{f.Path, v.function, c.bind(v, args)})
		}
	}
	slices.SortFunc(rules, func(a, b rule) int { return slices.Compare(a.path, b.path) })
	path, otherwise, result := c.readAll(keys), c.read(stored), c.newRegister()
	c.emit(func(m *machine) bool {
		i, found := slices.BinarySearchFunc(rules, path, func(r rule, path []register) int {
			return slices.CompareFunc(r.path, path, func(name string, key register) int {
				return value.Compare(value.String(name), m.registers[key])
			})
		})
		if found {
			return m.bind(result, rules[i].call(m, rules[i].args))
		}
		return m.bind(result, m.registers[otherwise])
	})
	found, defined := c.foldCall(start, result)
	c.locals[s.Result] = found
	return defined
}

func mayName(name string, key fact) bool {
	return !key.known() || value.Equal(key.constant, value.String(name))
}
