package builtins

import (
	"errors"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"acsd/internal/value"
)

// What a call through the adapter may allocate, for each value and each byte of
// its operands. A builtin that can need more has a guard.
const (
	termSize      = 192
	textExpansion = 4
)

// stock holds OPA's own implementations, from before [Interpret]'s took their place.
var stock = make(map[string]topdown.BuiltinFunc, len(ast.DefaultBuiltins))

// offline allows no host. A nil list would allow all.
var offline = &ast.Capabilities{AllowNet: []string{}}

// adapt calls OPA's implementation of a builtin. That cannot be interrupted, so
// its operands are weighed first. Only the result stays charged.
func (m *Meter) adapt(name string, args ...value.Value) (value.Value, error) {
	operands := scale{meter: m, hashed: true}
	if err := operands.addAll(args, 0); err != nil {
		return value.Value{}, err
	}
	scratch := operands.values*termSize + operands.bytes*textExpansion
	if err := m.borrow(1, scratch); err != nil {
		return value.Value{}, err
	}
	if err := m.Work(64 + scratch/8); err != nil {
		return value.Value{}, err
	}
	term, err := m.callStock(name, args)
	if term == nil || err != nil {
		return value.Value{}, err
	}
	result := FromAST(term.Value)
	size, err := m.weigh(result)
	if err != nil {
		return value.Value{}, err
	}
	return result, m.Charge((size.values-1)*valueSize + size.bytes)
}

// callStock replaces OPA's errors, which quote their operands.
func (m *Meter) callStock(name string, args []value.Value) (result *ast.Term, err error) {
	defer func() {
		if recover() != nil {
			err = haltf("%s", rejection(name, args))
		}
	}()
	call := topdown.BuiltinContext{Context: m.ctx, Capabilities: offline}
	err = stock[name](call, toTerms(args, ToAST), func(t *ast.Term) error {
		result = t
		return nil
	})
	if err == nil {
		return result, nil
	}
	if _, fatal := errors.AsType[topdown.Halt](err); fatal {
		return nil, haltf("%s", rejection(name, args))
	}
	return nil, failf("%s", rejection(name, args))
}

func rejection(name string, args []value.Value) string {
	if why := table()[name].fails; why != "" {
		return why
	}
	types := make([]string, len(args))
	for i, arg := range args {
		types[i] = arg.Kind().String()
	}
	return "the operands (" + strings.Join(types, ", ") + ") are not valid"
}
