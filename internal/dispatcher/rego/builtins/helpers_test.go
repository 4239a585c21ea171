package builtins

import (
	"errors"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/value"
	"acsd/internal/verdict"
)

// testBudget is the server's default.
const testBudget = 128 << 20

// term reads a Rego term.
func term(text string) value.Value { return FromAST(ast.MustParseTerm(text).Value) }

// call runs a builtin on operands that are not constant.
func call(t testing.TB, m *Meter, name string, args ...value.Value) (value.Value, error) {
	t.Helper()
	f, err := Bind(name, make([]value.Value, len(args)), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return f(m, args)
}

func newMeter(t testing.TB) *Meter {
	m := NewMeter(t.Context(), value.Value{}, testBudget)
	return &m
}

// The ways that a call can fail.
const (
	failed  = "an error that Lenient may hide"
	halted  = "an error that nothing may hide"
	limited = "a breached limit"
)

// outcome describes how a call ended.
func outcome(result value.Value, err error) string {
	if _, ok := errors.AsType[*Error](err); ok {
		return failed
	}
	breach, ok := errors.AsType[*verdict.Error](err)
	switch {
	case ok && breach.Reason == verdict.ResourceLimitExceeded:
		return limited
	case ok:
		return halted
	case err != nil:
		return err.Error()
	case !result.Defined():
		return "undefined"
	}
	return ToAST(result).String()
}
