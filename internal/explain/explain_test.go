package explain

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"acsd/internal/engine"
	"acsd/internal/store"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const regoPolicy = "{type: rego, bundle: ., query: data.p.verdict}"

// decide asks a policy about {"input": input}. The rules start on line 3 of p.rego.
func decide(t *testing.T, policy, rules, input string) engine.Decision {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"manifest.yaml": "agent_control_specification_version: 0.3.1-beta\npolicies: {p: " + policy + "}\n" +
			"intervention_points: {input: {policy_target: $.input, policy: {id: p}}}",
		"p.rego": "package p\nx := input.policy_target.value\n" + strings.TrimSpace(rules),
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	settings := engine.Settings{Timeout: time.Minute, MaxSnapshotBytes: 1 << 24, MaxPolicyOutputBytes: 1 << 24, MaxEvalMemoryBytes: 1 << 28}
	revision, err := store.Load(t.Context(), ".", settings.StoreOptions())
	if err != nil {
		t.Fatal(err)
	}
	snapshot, err := value.Parse([]byte(input))
	if err != nil {
		t.Fatal(err)
	}
	return engine.New(settings).Decide(t.Context(), revision, &engine.Request{Checkpoint: "input", Snapshot: snapshot})
}

const limits = `
default verdict := {"decision": "allow"}
verdict := {"decision": "deny", "reason": sort(faults)[0]} if count(faults) > 0
faults contains "too_much" if {
	x.tool == "refund"
	x.amount > 100
}
faults contains "wrong_currency" if {
	x.tool == "refund"
	x.currency == "XTS"
}
faults contains "stranger" if {
	x.tool == "email"
	some to in x.to
	not endswith(to, "@example.com")
}`

func TestLines(t *testing.T) {
	for name, c := range map[string]struct {
		policy, rules, snapshot string
		want                    []string
	}{
		"the rules that carry the reason come first": {regoPolicy, limits, `{"input": {"tool": "refund", "amount": 500, "currency": "EUR"}}`, []string{
			`fired     p.rego:5  faults gave "too_much"`,
			`fired     p.rego:4  verdict gave {"decision": "deny", "reason": "too_much"}`,
			"near miss p.rego:11  faults stopped at `x.currency == \"XTS\"`: x.currency is \"EUR\"",
		}},
		"a missing field shows": {regoPolicy, limits, `{"input": {"tool": "refund", "currency": "EUR"}}`, []string{
			`fired     p.rego:3  default verdict gave {"decision": "allow"}`,
			"near miss p.rego:7  faults stopped at `x.amount > 100`: x.amount is undefined",
			"near miss p.rego:11  faults stopped at `x.currency == \"XTS\"`: x.currency is \"EUR\"",
			"near miss p.rego:4  verdict stopped at `count(faults) > 0`: count(faults) is 0",
		}},
		"a builtin fails on one element": {regoPolicy, limits, `{"input": {"tool": "email", "to": ["a@example.com", 5, "b@other.test"]}}`, []string{
			"failed    p.rego:16  `not endswith(to, \"@example.com\")`: to is 5",
			"A policy that fails, or gives no result, denies.",
		}},
		"an ordering across types fails": {regoPolicy, limits, `{"input": {"tool": "refund", "amount": null}}`, []string{
			"failed    p.rego:7  `x.amount > 100`: x.amount is null",
			"A policy that fails, or gives no result, denies.",
		}},
		"a rule that the index skips is a near miss": {
			regoPolicy, `default verdict := {"decision": "deny"}` + "\n" + `verdict := {"decision": "allow"} if input.snapshot.input == "yes"`, `{"input": "no"}`, []string{
				`fired     p.rego:3  default verdict gave {"decision": "deny"}`,
				"near miss p.rego:4  verdict stopped at `input.snapshot.input == \"yes\"`: input.snapshot.input is \"no\"",
			},
		},
		"a head that is undefined": {regoPolicy, `verdict := {"decision": "deny", "message": x.why} if x.bad`, `{"input": {"bad": true}}`, []string{
			"A policy that fails, or gives no result, denies.",
			"near miss p.rego:3  verdict stopped at `x.why`: x.why is undefined",
		}},
		"two rules conflict": {regoPolicy, "verdict := {\"decision\": \"allow\"} if x\nverdict := {\"decision\": \"warn\"} if x", `{"input": 1}`, []string{
			"A policy that fails, or gives no result, denies.",
			`fired     p.rego:4  verdict gave {"decision": "warn"}`,
			`fired     p.rego:3  verdict gave {"decision": "allow"}`,
		}},
		"the result is no verdict": {regoPolicy, `verdict := "allow"`, `{"input": 1}`, []string{
			`The policy's result is not a verdict, which is an object such as {"decision": "allow"}.`,
			`fired     p.rego:3  verdict gave "allow"`,
		}},
		"print stays text": {regoPolicy, `verdict := {"decision": "allow"} if print("saw", x)`, `{"input": "a\u001b\nb"}`, []string{
			`fired     p.rego:3  verdict gave {"decision": "allow"}`,
			`print     p.rego:3  saw a\u001b\u000ab`,
		}},
		"the library stays out of sight": {regoPolicy, `verdict := data.acsd.verdicts.combine([{"decision": "warn"}])`, `{"input": 1}`, []string{
			`fired     p.rego:3  verdict gave {"decision": "warn"}`,
		}},
		"the query is the verdict": {`{type: rego, bundle: ., query: '{"decision": "warn"}'}`, "", `{"input": 1}`, []string{
			`No rule fired. The verdict is the value of the query {"decision": "warn"}.`,
		}},
		"the policy never ran": {regoPolicy, limits, `{}`, []string{
			"No rule gave this verdict. The snapshot lacks a field that the manifest names.",
		}},
		"not Rego": {"{type: test, verdict: {decision: allow}}", "", `{"input": 1}`, []string{
			"The policy at input gave this verdict. It is not Rego, so there are no rules to follow.",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d := decide(t, c.policy, c.rules, c.snapshot)
			if got := Decision(t.Context(), d).Lines; !slices.Equal(got, c.want) {
				t.Errorf("%s\ngot\n%s\nwant\n%s", Headline(d.Verdict), strings.Join(got, "\n"), strings.Join(c.want, "\n"))
			}
		})
	}
}

func TestNoRulesAreShownForAnotherVerdict(t *testing.T) {
	d := decide(t, regoPolicy, limits, `{"input": {"tool": "refund", "amount": 500}}`)
	d.Verdict = verdict.Verdict{Decision: verdict.Allow}
	if x := Decision(t.Context(), d); len(x.Fired)+len(x.NearMisses) > 0 || !strings.HasPrefix(x.Lines[0], "The verdict stands") {
		t.Errorf("got %+v", x)
	}
}

func TestSizeIsBounded(t *testing.T) {
	rules := `verdict := {"decision": "allow"} if { count(hits) > 0; every i in numbers.range(1, 300) { print(i, x) } }`
	for i := range 60 {
		rules += fmt.Sprintf("\nhits contains [%d, x] if x\nhits contains 0 if x == \"%[1]d\"", i)
	}
	x := Decision(t.Context(), decide(t, regoPolicy, rules, `{"input": "`+strings.Repeat("a", 100_000)+`"}`))
	encoded, _ := json.Marshal(x)
	if len(x.Fired) != mostFired || len(x.NearMisses) != mostNearMisses || len(x.Lines) > 32 || len(encoded) > 150_000 {
		t.Errorf("%d fired, %d near misses, %d lines, %d bytes", len(x.Fired), len(x.NearMisses), len(x.Lines), len(encoded))
	}
}

func TestAHugeSnapshotIsNotFollowed(t *testing.T) {
	d := decide(t, regoPolicy, limits, `{"input": [`+strings.Repeat("0,", 200_000)+`0]}`)
	if x := Decision(t.Context(), d); len(x.Lines) != 1 || !strings.Contains(x.Lines[0], "too large to follow") {
		t.Errorf("got %q", x.Lines)
	}
}

func TestEveryReservedReasonThatEvalCanGiveHasAdvice(t *testing.T) {
	for _, reason := range verdict.Reserved {
		if remedies[reason] == "" && !strings.Contains(string(reason), "approval") {
			t.Errorf("no advice for %s", reason)
		}
	}
}
