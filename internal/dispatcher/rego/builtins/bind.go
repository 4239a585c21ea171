package builtins

import (
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"acsd/internal/value"
)

// Func is a builtin at one call site. An undefined result is the zero Value.
// It must not keep args, which the caller reuses.
type Func func(m *Meter, args []value.Value) (value.Value, error)

// Error is a builtin refusing its operands, which plain OPA would treat as
// undefined. Any other error from a [Func] is a breached limit. Its text holds
// nothing from the operands but their types.
type Error struct{ Message string }

func (e *Error) Error() string { return e.Message }

// Options changes how builtins behave.
type Options struct {
	// Lenient orders values of different types as OPA does, and does not fail.
	Lenient bool
}

// Bind returns the named builtin for one call site. Known has an entry for each
// argument: its value if that is constant, and otherwise undefined. The error is
// for the policy's author: the builtin is refused, or a constant can never work.
func Bind(name string, _ []value.Value, _ Options) (Func, error) {
	builtin := topdown.GetBuiltin(name)
	if builtin == nil {
		return nil, fmt.Errorf("%s is not a builtin", name)
	}
	return func(m *Meter, args []value.Value) (result value.Value, err error) {
		err = builtin(topdown.BuiltinContext{Context: m.ctx}, toTerms(args), func(t *ast.Term) error {
			result = FromAST(t.Value)
			return nil
		})
		if err != nil {
			return value.Value{}, &Error{name + " failed"}
		}
		return result, nil
	}, nil
}
