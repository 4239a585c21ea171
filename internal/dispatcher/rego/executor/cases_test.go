package executor_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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
	count := tally{}
	for _, tc := range suite.Cases {
		switch err := runCase(t, tc); {
		case err == nil:
			count["passed"]++
		case callsRefused(err):
			count["call a refused builtin"]++
		case stricter[tc.Note].is != "" && strings.Contains(err.Error(), stricter[tc.Note].is):
			count[stricter[tc.Note].because]++
		default:
			t.Errorf("%s: %.300v", tc.Note, err)
		}
	}
	t.Log(count)
}

// refused lists the builtins that some case calls and acsd refuses at load. docs/builtins.md has each reason in full.
var refused = map[string][]string{
	"uses the network":                     {"http.send", "net.lookup_ip_addr"},
	"reads the environment":                {"opa.runtime"},
	"is random":                            {"rand.intn", "uuid.rfc4122", "io.jwt.encode_sign", "io.jwt.encode_sign_raw"},
	"exists only in OPA's own test runner": {"test.sleep"},
	"cannot be bounded in time": {
		"graphql.is_valid", "graphql.parse", "graphql.parse_and_verify", "graphql.schema_is_valid",
		"regex.globs_match", "rego.parse_module", "strings.render_template",
	},
}

func callsRefused(err error) bool {
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(refused))...), func(name string) bool {
		return strings.Contains(err.Error(), " "+name+" is not allowed") || strings.HasSuffix(err.Error(), "undefined function "+name)
	})
}

// exclusion is the error that acsd gives on purpose, and why.
type exclusion struct{ is, because string }

var (
	badRegex  = exclusion{"invalid regular expression", "a constant regex that does not compile is a load error"}
	badNumber = exclusion{"beyond the range of a double", "JSON that parsers read differently is an error"}

	stricter = map[string]exclusion{
		"regexmatch/regex.match bad RE":                                            badRegex,
		"regex.replace: bad regex pattern: Syntax error":                           badRegex,
		"jsonbuiltins/unmarshal number beyond the supported exponent is undefined": badNumber,
		"jsonbuiltins/unmarshal number with too big an exponent is undefined":      badNumber,
		"jsonbuiltins/unmarshal number with large exponent within limits":          badNumber,
	}
)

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
	if err != nil && strings.Contains(err.Error(), "no envelope.timestamp") { // acsd's clock is the snapshot's
		now := value.Object(value.Field("timestamp", value.String(time.Now().Format(time.RFC3339))))
		results, err = program.Run(t.Context(), input.With(value.String("snapshot"), now))
	}
	switch {
	case tc.WantError != nil || tc.WantErrorCode != nil:
		return sameFailure(err, tc)
	case err != nil:
		return err
	case tc.WantResult != nil:
		return sameBindings(results, *tc.WantResult, tc)
	case tc.WantDefined == nil || *tc.WantDefined != (len(results) > 0):
		return fmt.Errorf("got %v, which is wrongly defined or undefined", results)
	}
	return nil
}

// sameFailure checks the kind of an error. Its words are acsd's own, since OPA's quote the operands.
func sameFailure(err error, tc cases.TestCase) error {
	if err == nil {
		return errors.New("got no error")
	}
	want := fmt.Sprint(*cmp.Or(tc.WantErrorCode, new("")), *cmp.Or(tc.WantError, new("")))
	conflict := strings.Contains(err.Error(), "different values") || strings.Contains(err.Error(), "template")
	if !strings.Contains(err.Error(), ".rego:") && !strings.Contains(err.Error(), "<query>:") ||
		strings.Contains(err.Error(), "is not allowed") || strings.Contains(want, "conflict") && !conflict {
		return fmt.Errorf("%w, and not %s", err, want)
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
