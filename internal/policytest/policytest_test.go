package policytest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"acsd/internal/engine"
	"acsd/internal/value"
)

// The commands' own output is tested by the scripts in cmd/acsd/testdata.

func write(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mutate(t *testing.T, paths ...string) (*Report, string) {
	settings := engine.Settings{Timeout: time.Minute, MaxSnapshotBytes: 1 << 20, MaxPolicyOutputBytes: 1 << 20, MaxEvalMemoryBytes: 1 << 26}
	report := Run(t.Context(), paths, Options{Settings: settings, Mutate: true})
	var text strings.Builder
	report.Print(&text, true)
	return report, text.String()
}

const (
	version = "agent_control_specification_version: 0.3.1-beta\n"
	denyAll = version + "policies: {p: {type: test, verdict: {decision: deny}}}\nintervention_points: {input: {policy_target: $, policy: {id: p}}}"
	denied  = "cases: [{name: a, checkpoint: input, snapshot: {input: hi}, expect: {decision: deny}}]"
)

func TestAnAnnotatorIsCalledOnlyForACaseThatLacksItsOutput(t *testing.T) {
	var calls atomic.Int32
	classifier := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		_, _ = io.WriteString(w, `{"decision": "deny"}`)
	}))
	defer classifier.Close()
	report, text := mutate(t, write(t, map[string]string{
		"manifest.yaml": version + "policies: {p: {type: rego, query: input.annotations.judge}}\n" +
			"annotators: {judge: {type: endpoint, endpoint: '" + classifier.URL + "'}}\n" +
			"intervention_points: {input: {policy_target: $.input, annotations: {judge: {from: $.input}}, policy: {id: p}}}",
		"a_test.yaml": denied,
		"b_test.yaml": "cases: [{name: b, checkpoint: input, snapshot: {input: hi}, annotations: {judge: {decision: warn}}, expect: {decision: warn}}]",
	}))
	if !report.OK() || report.Count(Passed) != 2 || report.Mutation.Mutants == 0 || calls.Load() != 1 {
		t.Errorf("%d calls\n%s", calls.Load(), text)
	}
}

func TestEachTestRunsOnceHoweverItIsReached(t *testing.T) {
	dir := write(t, map[string]string{"manifest.yaml": denyAll, "a_test.yaml": denied, ".#a_test.yaml": "an editor's lock"})
	if err := os.Symlink(dir, filepath.Join(dir, ".loop")); err != nil {
		t.Fatal(err)
	}
	if report, text := mutate(t, dir, filepath.Join(dir, ".loop"), filepath.Join(dir, "a_test.yaml")); !report.OK() || len(report.Results) != 1 {
		t.Error(text)
	}
}

func TestAManifestMayHaveAnyName(t *testing.T) {
	dir := write(t, map[string]string{"guardrails.yaml": denyAll, "a_test.yaml": denied})
	if report, text := mutate(t, dir); report.OK() || !strings.Contains(text, "give acsd test the manifest file") {
		t.Error(text)
	}
	if report, text := mutate(t, filepath.Join(dir, "guardrails.yaml")); !report.OK() {
		t.Error(text)
	}
}

func TestACaseTooLargeToMutateIsRefused(t *testing.T) {
	large := strings.Replace(denied, "hi", "["+strings.Repeat("0,", maxFields)+"0]", 1)
	if report, text := mutate(t, write(t, map[string]string{"manifest.yaml": denyAll, "a_test.yaml": large})); report.OK() || !strings.Contains(text, "cut the snapshot down") {
		t.Error(text)
	}
}

func TestDiff(t *testing.T) {
	long := strings.Repeat("é", 300)
	for _, c := range []struct {
		want, got string
		lines     []string
	}{
		{`{"a": [1.0]}`, `{"a": [1]}`, nil},
		{`{"a b": [1, 2], "c": 1}`, `{"a b": [1, 3]}`, []string{`t["a b"][1]: expected 2, got 3`, `t.c: expected 1, got nothing`}},
		{`[1]`, `[1, 2]`, []string{`t: expected [1], got [1,2]`}},
		{`"` + long + `a"`, `"` + long + `b"`, []string{`t: expected "…` + long[:40] + `a", got "…` + long[:40] + `b"`}},
		{`"` + long + `"`, `"` + long + `b"`, []string{`t: expected "…` + long[:40] + `", got "…` + long[:40] + `b"`}},
	} {
		want, _ := value.Parse([]byte(c.want))
		got, _ := value.Parse([]byte(c.got))
		if lines := diff(nil, "t", want, got); !slices.Equal(lines, c.lines) {
			t.Errorf("got %q, want %q", lines, c.lines)
		}
	}
}
