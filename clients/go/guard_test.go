package acsd_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	acsd "acsd/clients/go"
)

const (
	deny     = `{"verdict":{"decision":"deny","reason":"no"}}`
	escalate = `{"verdict":{"decision":"escalate"}}`
	unbound  = `{"verdict":{"decision":"deny","reason":"runtime_error:intervention_point_unknown"}}`
)

func transform(target, before, after string) string {
	path, _ := json.Marshal(target)
	return fmt.Sprintf(`{"verdict":{"decision":"transform"},"transformed_policy_target":%s,"policy_input":{"policy_target":{"path":%s,"value":%s}}}`,
		after, path, before)
}

// scripted returns a guard whose server gives each answer in turn, and the snapshots that it is sent.
func scripted(t *testing.T, answers ...string) (acsd.Guard, chan string) {
	snapshots, script := make(chan string, 8), make(chan string, len(answers))
	for _, answer := range answers {
		script <- answer
	}
	close(script)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Snapshot json.RawMessage }
		_ = json.NewDecoder(r.Body).Decode(&request)
		snapshots <- string(request.Snapshot)
		_, _ = io.WriteString(w, <-script)
	})
	return acsd.Guard{Client: connect(t, acsd.Config{URL: url})}, snapshots
}

func TestRun(t *testing.T) {
	const withheld = "the tool ran, so do not call it again, but its result is withheld by policy: "
	granted := acsd.Approval{Approved: true, Grant: "g"}
	for name, c := range map[string]struct {
		answers  []string
		approval acsd.Approval
		failure  error
		runs     int
		want     string
	}{
		"allow":               {answers: []string{allow, allow}, runs: 1, want: `"done"`},
		"deny":                {answers: []string{deny}, want: "blocked by policy: no"},
		"refused":             {answers: []string{escalate}, want: "blocked until a person approves"},
		"approved twice":      {answers: []string{escalate, escalate}, approval: acsd.Approval{Approved: true}, runs: 1, want: `"done"`},
		"granted":             {answers: []string{escalate, allow, allow}, approval: granted, runs: 1, want: `"done"`},
		"bad grant":           {answers: []string{escalate, deny}, approval: granted, want: "blocked by policy: no"},
		"escalated again":     {answers: []string{escalate, escalate}, approval: granted, want: "blocked until a person approves"},
		"result denied":       {answers: []string{allow, deny}, runs: 1, want: withheld + "no"},
		"result unanswered":   {answers: []string{allow}, runs: 1, want: withheld + acsd.ReasonNoVerdict + ": acsd gave no verdict"},
		"result masked":       {answers: []string{allow, transform("$.tool_result", `"done"`, `"***"`)}, runs: 1, want: `"***"`},
		"no policy after":     {answers: []string{allow, unbound}, runs: 1, want: `"done"`},
		"no policy before":    {answers: []string{unbound}, want: "blocked by policy: " + acsd.ReasonUnbound},
		"error passed":        {answers: []string{allow, allow}, failure: io.EOF, runs: 1, want: "EOF"},
		"error denied":        {answers: []string{allow, deny}, failure: io.EOF, runs: 1, want: withheld + "no"},
		"error masked":        {answers: []string{allow, transform("$.tool_result.error", `"EOF"`, `"*"`)}, failure: io.EOF, runs: 1, want: `{"error":"*"}`},
		"too late to rewrite": {answers: []string{allow, transform("$.tool_call.args", `{}`, `1`)}, runs: 1, want: withheld + acsd.ReasonTransformInvalid + ": the transform changes a part of the snapshot that the host cannot change"},
	} {
		guard, _ := scripted(t, c.answers...)
		guard.Approve = func(context.Context, acsd.Checkpoint, acsd.Result) (acsd.Approval, error) { return c.approval, nil }
		runs := 0
		got, err := guard.Run(t.Context(), acsd.ToolCall{Name: "send"}, func(context.Context, json.RawMessage) (any, error) {
			runs++
			return "done", c.failure
		})
		if err != nil {
			got = append(got, err.Error()...)
		}
		if runs != c.runs || string(got) != c.want {
			t.Errorf("%s: ran %d times and gave %s", name, runs, got)
		}
	}
}

func TestTransforms(t *testing.T) {
	for _, c := range cases[struct {
		Name, Target        string
		Args, Before, After json.RawMessage
		Want                any
	}](t, "transforms.json") {
		guard, _ := scripted(t, transform(c.Target, string(c.Before), string(c.After)), allow)
		var got any
		_, err := guard.Run(t.Context(), acsd.ToolCall{Name: "send", Args: c.Args}, func(_ context.Context, args json.RawMessage) (any, error) {
			return nil, json.Unmarshal(args, &got)
		})
		blocked, _ := errors.AsType[*acsd.Blocked](err)
		if !reflect.DeepEqual(got, c.Want) || c.Want == nil && blocked.Result.Verdict.Reason != acsd.ReasonTransformInvalid {
			t.Errorf("%s: got %v, %v", c.Name, got, err)
		}
	}
}

func TestResumeRepeatsTheSnapshot(t *testing.T) {
	guard, snapshots := scripted(t, escalate, allow)
	guard.Host = acsd.Host{Tenant: "acme", Facts: map[string]any{"caller": "ada", "tool_call": "forged"}}
	args := json.RawMessage(`{"amount":1.0}`)
	guard.Approve = func(context.Context, acsd.Checkpoint, acsd.Result) (acsd.Approval, error) {
		args[10] = '9'
		return acsd.Approval{Grant: "g"}, nil
	}
	allowed, _, err := guard.Check(t.Context(), acsd.BeforeTool(acsd.ToolCall{Name: "refund", Args: args}))
	first, second := <-snapshots, <-snapshots
	if err != nil || string(allowed) != `{"amount":1.0}` || first != second {
		t.Errorf("got %s, %v after %s and %s", allowed, err, first, second)
	}
	const start = `{"caller":"ada","envelope":{"intervention_point":"pre_tool_call","tenant":{"id":"acme"},"timestamp":"`
	if !strings.HasPrefix(first, start) || !strings.HasSuffix(first, `Z"},"tool_call":{"args":{"amount":1.0},"name":"refund"}}`) {
		t.Errorf("the snapshot is %s", first)
	}
}

func TestFailingApproverBlocks(t *testing.T) {
	guard, _ := scripted(t, escalate)
	guard.Approve = func(context.Context, acsd.Checkpoint, acsd.Result) (acsd.Approval, error) {
		return acsd.Approval{Approved: true}, io.EOF
	}
	if _, result, err := guard.Check(t.Context(), acsd.OnInput("hello")); !errors.Is(err, io.EOF) || result.Verdict.Reason != acsd.ReasonApproverFailed {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestWrap(t *testing.T) {
	type refund struct {
		Amount int64 `json:"amount"`
	}
	for after, want := range map[string]int64{`{"amount":9007199254740993}`: 9007199254740993, `{"amount":"x"}`: 0, `{"amout":1}`: 0} {
		guard, _ := scripted(t, transform("$.tool_call.args", "{}", after))
		guard.BeforeOnly = true
		runs := 0
		got, err := acsd.Wrap(guard, "refund", func(_ context.Context, r refund) (int64, error) {
			runs++
			return r.Amount, nil
		})(t.Context(), refund{1})
		if got != want || (err == nil) != (want != 0) || (runs == 1) != (want != 0) {
			t.Errorf("%s: ran %d times and gave %d, %v", after, runs, got, err)
		}
	}
}
