// Package builtins decides which of OPA's builtins a policy may call, and calls them on acsd's values.
//
// A builtin is OPA's own, reached through one adapter after a guard has bounded
// it, unless it is hot or only a loop of ours can bound it. Those are native.
package builtins

import (
	"errors"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/value"
	"acsd/internal/verdict"
)

// Func is a builtin at one call site. An undefined result is the zero Value.
// It must not keep args, which the caller reuses.
type Func func(m *Meter, args []value.Value) (value.Value, error)

// Error is a builtin refusing its operands, which plain OPA would treat as
// undefined. Its text holds nothing from the operands but their types.
//
// No other error from a [Func] may be treated so. It is the context's, or a
// [verdict.Error] for a breached limit or an operand that OPA accepts and acsd does not.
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
func Bind(name string, known []value.Value, options Options) (Func, error) {
	b, reviewed := table()[name]
	switch {
	case !reviewed:
		return nil, fmt.Errorf("%s is not a builtin that acsd provides", name)
	case b.refused != "":
		return nil, fmt.Errorf("%s is not allowed: %s", name, b.refused)
	}
	site := &site{builtin: b, name: name, takes: operandKinds(ast.BuiltinMap[name])}
	if b.prepare != nil {
		var err error
		if site.native, err = b.prepare(known, options); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return site.call, nil
}

// Foldable reports whether the result of a builtin depends on its operands alone,
// so that a call on constants may be made once, at load.
func Foldable(name string) bool {
	b, reviewed := table()[name]
	return reviewed && b.refused == "" && !b.clock && !b.diagnostic
}

// site is one place where a policy calls a builtin.
type site struct {
	builtin
	name  string
	takes []kinds
}

// errNotNative is a native builtin leaving an unusual case to OPA's.
var errNotNative = errors.New("left to OPA")

func (s *site) call(m *Meter, args []value.Value) (value.Value, error) {
	if m.budget-m.left > m.budget/memoShare {
		return s.recallOrRun(m, args)
	}
	return s.run(m, args)
}

func (s *site) run(m *Meter, args []value.Value) (result value.Value, err error) {
	if !s.anyOperands {
		for i, takes := range s.takes {
			if kind := args[i].Kind(); !takes.has(kind) {
				return result, s.named(failf("operand %d must be %v but got %v", i+1, takes, kind))
			}
		}
	}
	if s.guard != nil {
		if err = s.guard(m, args); err != nil {
			return result, s.named(err)
		}
	}
	if s.native != nil {
		result, err = s.native(m, args)
	}
	if s.native == nil || err != nil && errors.Is(err, errNotNative) {
		result, err = m.adapt(s.name, args...)
	}
	switch {
	case m.stopped != nil:
		return value.Value{}, m.stopped
	case err != nil:
		return value.Value{}, s.named(err)
	}
	return result, nil
}

// named starts the text of err with the builtin as a policy spells it.
func (s *site) named(err error) error {
	name := s.name
	if infix := ast.BuiltinMap[name].Infix; infix != "" {
		name = "operator " + infix
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		return &Error{name + ": " + failure.Message}
	}
	if breach, ok := errors.AsType[*verdict.Error](err); ok {
		return breach.Reason.Errorf("%s: %w", name, breach)
	}
	return err
}

// failf returns an [Error]. Like limitf and haltf, it must be given nothing from an operand but its type.
func failf(format string, args ...any) error { return &Error{fmt.Sprintf(format, args...)} }

// mild reports whether err is an [Error].
func mild(err error) bool {
	_, is := errors.AsType[*Error](err)
	return is
}

// limitf reports a breached limit.
func limitf(format string, args ...any) error {
	return verdict.ResourceLimitExceeded.Errorf(format, args...)
}

// haltf fails where OPA would have given an answer. Were that undefined under
// Lenient, a deny rule that works on OPA would vanish.
func haltf(format string, args ...any) error {
	return verdict.PolicyInvocationFailed.Errorf(format, args...)
}
