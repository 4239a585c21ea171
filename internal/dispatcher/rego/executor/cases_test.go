package executor_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/test/cases"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/dispatcher/rego/executor"
	"acsd/internal/value"
)

// TestOPACases runs OPA's own evaluation cases, from the module that acsd is built with.
func TestOPACases(t *testing.T) {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/open-policy-agent/opa").Output()
	if err != nil {
		t.Fatal(err)
	}
	suite, err := cases.Load(filepath.Join(strings.TrimSpace(string(dir)), "v1/test/cases/testdata/v1"))
	if err != nil || len(suite.Cases) < 2392 {
		t.Fatalf("found %d cases: %v", len(suite.Cases), err)
	}
	for _, tc := range suite.Cases {
		if err := runCase(t, tc); err != nil {
			t.Errorf("%s: %.300v", tc.Note, err)
		}
	}
}

func runCase(t *testing.T, tc cases.TestCase) error {
	data, input := value.Object(), value.Value{}
	if tc.Data != nil {
		data = fromGo(*tc.Data)
	}
	if tc.InputTerm != nil {
		input = builtins.FromAST(ast.MustParseTerm(*tc.InputTerm).Value)
	} else if tc.Input != nil {
		input = fromGo(*tc.Input)
	}
	compiler, err := check(tc.Modules, "")
	if err != nil {
		return err
	}
	// The cases expect a failing builtin to be undefined unless they say otherwise.
	options := executor.Options{MemoryBudget: budget, Lenient: !tc.StrictError}
	program, err := executor.Compile(t.Context(), compiler, ast.MustParseBody(tc.Query), data, options)
	var results []value.Value
	if err == nil {
		results, err = program.Run(t.Context(), input)
	}
	if tc.WantError != nil || tc.WantErrorCode != nil {
		if err == nil {
			return fmt.Errorf("got %v, want an error", results)
		}
		return nil
	}
	switch {
	case err != nil:
		return err
	case tc.WantResult != nil:
		return sameBindings(results, *tc.WantResult, tc)
	case tc.WantDefined == nil || *tc.WantDefined != (len(results) > 0):
		return fmt.Errorf("got %v, which is wrongly defined or undefined", results)
	}
	return nil
}

// sameBindings compares results as JSON and in any order, as OPA's own runner does.
func sameBindings(results []value.Value, expected []map[string]any, tc cases.TestCase) error {
	normal := func(all []value.Value) value.Value {
		var set []value.Value
		for _, result := range all {
			members := slices.DeleteFunc(slices.Clone(result.Members()), func(m value.Member) bool {
				return strings.HasPrefix(m.Key.Str(), "^") || strings.HasPrefix(m.Key.Str(), "$") || strings.HasPrefix(m.Key.Str(), "__local")
			})
			for i, m := range members {
				if members[i].Value = asJSON(m.Value); tc.SortBindings && m.Value.Items() != nil {
					members[i].Value = value.Array(slices.SortedFunc(slices.Values(members[i].Value.Items()), value.Compare)...)
				}
			}
			set = append(set, value.Object(members...))
		}
		return value.Set(set...)
	}
	var want []value.Value
	for _, bindings := range expected {
		want = append(want, fromGo(bindings))
	}
	if got, want := normal(results), normal(want); !value.Equal(got, want) {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}

func fromGo(v any) value.Value { return builtins.FromAST(ast.MustInterfaceToValue(v)) }

// asJSON turns sets into arrays and keys into strings, and leaves every digit of a number alone.
func asJSON(v value.Value) value.Value {
	plain, err := ast.JSON(builtins.ToAST(v).Value)
	if err != nil {
		panic(err)
	}
	return fromGo(plain)
}
