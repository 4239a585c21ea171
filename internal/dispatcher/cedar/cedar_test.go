package cedar_test

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	cedargo "github.com/cedar-policy/cedar-go"
	"pgregory.net/rapid"

	"acsd/internal/dispatcher"
	"acsd/internal/dispatcher/cedar"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const permitAll = "permit (principal, action, resource);\n"

var checkpoints = []string{"input", "pre_tool_call", "output"}

func forbidWhen(condition string) string {
	return permitAll + `@id("matched") forbid (principal, action, resource) when {` + condition + "};"
}

func compileInline(ctx context.Context, text string) (dispatcher.Policy, error) {
	definition := source.Wrap("inline", value.Object(value.Field("policy_set", value.String(text))))
	return cedar.NewCompiler(checkpoints).Compile(ctx, dispatcher.Spec{Definition: definition, Binding: source.Wrap("inline", value.Object()), Inline: true})
}

// inputWith returns a policy input whose snapshot has x, overlaid with the given members.
func inputWith(t testing.TB, x string, overlay value.Value) value.Value {
	input, err := value.Parse([]byte(`{"intervention_point": "input", "policy_target": {"kind": null, "value": "SECRET"},
		"annotations": {}, "tool": null, "snapshot": {"envelope": {"agent": {"id": "bot"}}, "x": ` + x + `}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, member := range overlay.Members() {
		input = input.With(member.Key, member.Value)
	}
	return input
}

// outcome is "decision reason", or the reserved reason and message of a failure.
func outcome(ctx context.Context, policy dispatcher.Policy, input value.Value) string {
	output, err := policy.Evaluate(ctx, input)
	if failure, ok := errors.AsType[*verdict.Error](err); ok {
		return string(failure.Reason) + " " + err.Error()
	} else if err != nil {
		return err.Error()
	}
	if reason := output.Get("reason").Str(); reason != "" && !policy.Spells(reason) || policy.Spells("SECRET") {
		return "the wrong reasons are spelled"
	}
	return strings.TrimSpace(output.Get("decision").Str() + " " + output.Get("reason").Str())
}

func TestCases(t *testing.T) {
	text, _ := os.ReadFile("testdata/cases.yaml")
	cases, err := source.Decode("m.yaml", "m.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range cases.Entries() {
		t.Run(name, func(t *testing.T) {
			files := fstest.MapFS{}
			for file, content := range c.Member("files").Entries() {
				files[file] = &fstest.MapFile{Data: []byte(content.Str())}
			}
			policy, err := cedar.NewCompiler(checkpoints).Compile(t.Context(), dispatcher.Spec{
				Definition: c.Member("policy"), Binding: c.Member("binding").Or(source.Wrap("m.yaml", value.Object())),
				Files: source.NewTree(".", files), Inline: c.Get("inline").True(),
			})
			for _, want := range c.Get("problems").Items() {
				if !strings.Contains(fmt.Sprint(err), want.Str()) {
					t.Errorf("got %v, want %s", err, want)
				}
			}
			if (err != nil) != c.Get("problems").Present() {
				t.Fatalf("got %v", err)
			}
			for _, ask := range c.Member("asks").Elements() {
				got := outcome(t.Context(), policy, inputWith(t, ask.Get("x").String(), ask.Get("input")))
				if want := ask.Get("want").Str(); !strings.HasPrefix(got, want) || strings.Contains(got, "SECRET") {
					t.Errorf("%s: got %s, want %s", ask.Where(), got, want)
				}
			}
		})
	}
}

func TestValuesThatCedarLacks(t *testing.T) {
	const matched, passed, failed = "deny matched", "allow", "runtime_error:policy_invocation_failed"
	for _, c := range [][3]string{
		{`context.x > 100`, `100.00001`, matched},
		{`context.x > 100`, `99.5`, passed},
		{`context.x >= 100 && context.x <= 100 && context.x >= 99 && context.x <= 101`, `100`, matched},
		{`context.x >= 101 || context.x <= 99 || context.x > 100 || context.x < 100`, `100`, passed},
		{`context.x > 100`, `123456789012345678901234567890`, matched},
		{`context.x > 100`, `1e300`, matched},
		{`context.x > 100`, `"SECRET"`, failed},
		{`context.x > 100`, `null`, failed},
		{`context.x.a > 100`, `{}`, failed},
		{`context.x.a > 100`, `5`, failed},
		{`principal.limit > 100`, `5`, failed},
		{`context.x == 1000`, `1e3`, matched},
		{`context.x == 1000`, `1000.5`, passed},
		{`context.x == decimal("1.0")`, `1`, matched},
		{`[decimal("0.25"), 7].contains(context.x)`, `0.25`, matched},
		{`context.x.greaterThan(decimal("0.8"))`, `0.800001`, matched},
		{`context.x.greaterThan(decimal("0.8"))`, `0.8`, passed},
		{`context.x.greaterThan(decimal("0.8"))`, `1`, matched},
		{`context.x.a > context.x.b`, `{"a": 0.123412, "b": 0.123411}`, matched},
		{`decimal(context.x) <= 1`, `"1.0"`, matched},
		{`decimal(context.x) <= 1`, `"SECRET"`, failed},
		{`context.x * 2 > 4`, `2.5`, failed},
		{`context.x * 2 > 4`, `2.0`, passed},
		{`datetime(context.x) < datetime("2030-01-01")`, `"2029-01-01"`, matched},
		{`context has x && context.x != "ok"`, `null`, matched},
		{`context.x == Json::"null"`, `null`, matched},
		{`context.x like "*"`, `null`, failed},
		{`context.x.SECRET`, `{}`, failed},
		{`context has x.a.b && context.x.a.b`, `{"a": {"b": true}}`, matched},
		{`context has x.a.b && context.x.a.b`, `{"a": {}}`, passed},
		{`context.x has a`, `[1]`, failed},
		{`context.x == {a: [1, 2]}`, `{"a": [2, 1, 1]}`, matched},
		{`context.x == {a: 1}`, `{"a": 1, "b": 2}`, passed},
		{`(if true then context else context).x.a`, `{"a": true}`, matched},
		{`context.x != principal`, `{"__entity": {"type": "Agent", "id": "bot"}}`, matched},
		{`context.x == ";" /* ; " */`, `";"`, matched},
		{`context.x.contains(0)`, `[` + strings.Repeat("1,", 4999) + `0]`, matched},
		{`context.x.contains(0)`, `[` + strings.Repeat("1,", 5000) + `0]`, "runtime_error:resource_limit_exceeded"},
		{`context has x`, `[` + strings.Repeat("1,", 300_000) + `0]`, matched},
	} {
		policy, err := compileInline(t.Context(), forbidWhen(c[0]))
		if err != nil {
			t.Fatal(c[0], err)
		}
		if got := outcome(t.Context(), policy, inputWith(t, c[1], value.Value{})); !strings.HasPrefix(got, c[2]) || strings.Contains(got, "SECRET") {
			t.Errorf("%s on %.40s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestNumbersCompareExactly(t *testing.T) {
	less, _ := compileInline(t.Context(), forbidWhen("context.x.a < context.x.b"))
	equal, _ := compileInline(t.Context(), forbidWhen("[context.x.a].contains(context.x.b)"))
	numbers := rapid.StringMatching(`-?(0|1|[1-9][0-9]{17,20}|[01]\.[01]{1,7}(e-?[0-9])?)`)
	for seed := range 500 {
		a, b := numbers.Example(2*seed), numbers.Example(2*seed+1)
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		input := inputWith(t, `{"a":`+a+`,"b":`+b+`}`, value.Value{})
		if isLess, isEqual := outcome(t.Context(), less, input), outcome(t.Context(), equal, input); (isLess == "deny matched") != (x.Cmp(y) < 0) ||
			(isEqual == "deny matched") != (x.Cmp(y) == 0) {
			t.Errorf("%s and %s: less: %s, equal: %s", a, b, isLess, isEqual)
		}
	}
}

func TestHostileTextIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		"brackets":           forbidWhen(strings.Repeat("(", 100_000) + "true" + strings.Repeat(")", 100_000)),
		"hidden brackets":    forbidWhen(`/* " */` + strings.Repeat("[", 100_000) + `"`),
		"conditionals":       forbidWhen(strings.Repeat("if ", 80_000)),
		"negations":          forbidWhen(strings.Repeat("!", 200_000) + "true"),
		"a long chain":       forbidWhen("context" + strings.Repeat(".a", 100_000)),
		"a long has":         forbidWhen("context has a" + strings.Repeat(".a", 5_000)),
		"doubling":           forbidWhen(strings.Repeat("(", 60) + "context" + strings.Repeat(" has a.a)", 60)),
		"repeated hashing":   forbidWhen("[" + strings.Repeat("context.x,", 1000) + "1].isEmpty()"),
		"an endless comment": permitAll + "/* forbid (principal, action, resource);",
		"no last semicolon":  permitAll + "forbid (principal, action, resource)",
	} {
		if _, err := compileInline(t.Context(), text); err == nil || len(err.Error()) > 500 {
			t.Errorf("%s: got %.600v", name, err)
		}
	}
}

func TestOnePolicyStopsAtItsDeadline(t *testing.T) {
	policy, err := compileInline(t.Context(), forbidWhen(strings.Repeat(`[context.x].isEmpty() || `, 9_000)+"true"))
	if err != nil {
		t.Fatal(err)
	}
	input := inputWith(t, `"`+strings.Repeat("a", 16<<20)+`"`, value.Value{}) // minutes of hashing in all
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := policy.Evaluate(ctx, input); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestManyPoliciesOnALargeSnapshot(t *testing.T) {
	input := inputWith(t, `"`+strings.Repeat("a", 4<<20)+`"`, value.Value{})
	for condition, want := range map[string]string{
		`context.x like "a*"`:        "deny matched",
		`context.x like "b*"`:        "allow",
		`ip(context.x).isLoopback()`: "runtime_error:policy_invocation_failed", // with an error that quotes x
	} {
		policy, err := compileInline(t.Context(), strings.Repeat(forbidWhen(condition), 100))
		if err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := outcome(t.Context(), policy, input)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !strings.HasPrefix(got, want) || allocated > 128<<20 {
			t.Errorf("%s: got %s with %d MiB, want %s", condition, got, allocated>>20, want)
		}
	}
}

// BenchmarkComparisons shows what exact numbers and the deadline cost, beside cedar-go alone.
func BenchmarkComparisons(b *testing.B) {
	text := strings.Repeat("forbid (principal, action, resource) when { context.x.amount > 1000 };", 100)
	b.Run("acsd", func(b *testing.B) {
		policy, _ := compileInline(b.Context(), text)
		input := inputWith(b, `{"amount": 75}`, value.Value{})
		for b.Loop() {
			_, _ = policy.Evaluate(b.Context(), input)
		}
	})
	b.Run("cedar-go", func(b *testing.B) {
		policies, _ := cedargo.NewPolicySetFromBytes("", []byte(text))
		request := cedargo.Request{Context: cedargo.NewRecord(cedargo.RecordMap{"x": cedargo.NewRecord(cedargo.RecordMap{"amount": cedargo.Long(75)})})}
		for b.Loop() {
			cedargo.Authorize(policies, nil, request)
		}
	})
}

func FuzzCedar(f *testing.F) {
	f.Add(forbidWhen(`context has x.a && context.x.a > decimal("0.5") || [1, {a: "\";"}].contains(context.x)`))
	f.Add("// ;\n" + `@advice("{\"verdict\":\"warn\"}") permit (principal is Agent, action in [Action::"input"], resource) /* ; */;`)
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := compileInline(t.Context(), text)
		if err != nil {
			return
		}
		if _, err := cedargo.NewPolicyListFromBytes("", []byte(text)); err != nil {
			t.Fatalf("accepted what Cedar refuses: %v", err)
		}
		output, err := policy.Evaluate(t.Context(), inputWith(t, `{"a": 0.75}`, value.Value{}))
		if _, invalid := verdict.Normalize(output); err == nil && invalid != nil {
			t.Fatal(invalid)
		}
	})
}
