//go:build e2e

// Package clients runs the Go client against the acsd that e2e/clients/serve.sh starts.
package clients

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	acsd "acsd/clients/go"
	"acsd/internal/acsdtest"
)

type scenario struct {
	Name, Text, Manifest, Approver, Reply, Token, Server string
	Trust                                                bool
	Decisions, Told                                      string
	Saved                                                []string
}

func (s scenario) guard(t testing.TB) acsd.Guard {
	url := os.Getenv(cmp.Or(s.Server, "LIVE") + "_URL")
	if url == "" {
		t.Fatal("there is no server; use e2e/clients/run")
	}
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	if s.Trust {
		certificate, err := os.ReadFile(os.Getenv("WORK") + "/tls.crt")
		must(t, err)
		trust.RootCAs.AppendCertsFromPEM(certificate)
	}
	client, err := acsd.New(acsd.Config{URL: url, TLS: trust, Token: cmp.Or(s.Token, os.Getenv("LIVE_TOKEN")), Manifest: s.Manifest, Timeout: 30 * time.Second})
	must(t, err)
	guard := acsd.Guard{Client: client, Host: acsd.Host{Tenant: "acme"}}
	if s.Approver != "" {
		guard.Approve = s.approve
	}
	return guard
}

func (s scenario) approve(ctx context.Context, _ acsd.Checkpoint, escalation acsd.Result) (acsd.Approval, error) {
	if s.Approver == "host" {
		return acsd.Approval{Approved: true}, nil
	}
	sign := exec.CommandContext(ctx, os.Getenv("ACSD_BIN"), "approve", "--key", os.Getenv("WORK")+"/"+s.Approver+".key", "--yes", "-")
	sign.Stdin = bytes.NewReader(escalation.Raw)
	grant, err := sign.Output()
	return acsd.Approval{Grant: string(grant)}, err
}

var must = acsdtest.Must

func TestScenarios(t *testing.T) {
	type note struct {
		Text string `json:"text"`
	}
	var scenarios []scenario
	text, err := os.ReadFile("../scenarios.json")
	must(t, errors.Join(err, json.Unmarshal(text, &scenarios)))
	for _, s := range scenarios {
		var saved, decisions []string
		guard := s.guard(t)
		guard.Observe = func(_ acsd.Checkpoint, r acsd.Result) { decisions = append(decisions, string(r.Verdict.Decision)) }
		told := fmt.Sprint(acsd.Wrap(guard, "save_note", func(_ context.Context, n note) (string, error) {
			saved = append(saved, n.Text)
			return cmp.Or(s.Reply, "saved"), nil
		})(t.Context(), note{s.Text}))
		if !slices.Equal(saved, s.Saved) || strings.Join(decisions, " ") != s.Decisions || !strings.Contains(told, s.Told) || strings.Contains(told, "SECRET") {
			t.Errorf("%s: %v saved %q and told the model %q", s.Name, decisions, saved, told)
		}
	}
}

func TestRawArgumentsReachTheServerAsTheyAre(t *testing.T) {
	for args, want := range map[string]string{
		`{"text":"please-deny","text":"hello"}`:                acsd.ReasonRequestInvalid,
		"{\"text\":\"\xff\"}":                                  acsd.ReasonRequestInvalid,
		`{"text": "hello"},"name":"wipe"`:                      acsd.ReasonRequestInvalid,
		`{"text": "hello", "n": 1.50}`:                         `{"text": "hello", "n": 1.50}`,
		`{"n":123456789012345678901234567890,"text":"SECRET"}`: `{"n":123456789012345678901234567890,"text":"***"}`,
	} {
		got, result, _ := scenario{}.guard(t).Check(t.Context(), acsd.BeforeTool(acsd.ToolCall{Name: "save_note", Args: json.RawMessage(args)}))
		if cmp.Or(string(got), result.Verdict.Reason) != want {
			t.Errorf("%s: got %s, %+v", args, got, result.Verdict)
		}
	}
}

func TestBatchConfinesAFailureToItsItem(t *testing.T) {
	guard := scenario{}.guard(t)
	masked := acsd.BeforeTool(acsd.ToolCall{Name: "save_note", Args: json.RawMessage(`{"text":"SECRET"}`)})
	results := guard.Client.Batch(t.Context(), []acsd.Request{
		guard.Host.Request(acsd.BeforeTool(acsd.ToolCall{Name: "save_note"})),
		guard.Host.Request(acsd.BeforeTool(acsd.ToolCall{Name: "wipe"})),
		guard.Host.Request(masked),
	})
	if args, err := masked.Apply(results[2]); !results[0].Permits() || results[1].Permits() || string(args) != `{"text":"***"}` {
		t.Errorf("got %+v, %s, %v", results, args, err)
	}
}

// BenchmarkDecide takes turns between a bare request and the client, and reports the median of each.
func BenchmarkDecide(b *testing.B) {
	var snapshot map[string]any
	text, err := os.ReadFile(os.Getenv("WORK") + "/snapshot.json")
	must(b, errors.Join(err, json.Unmarshal(text, &snapshot)))
	client := scenario{}.guard(b).Client
	ways := map[string]func() bool{
		"bare-us": func() bool {
			body, _ := json.Marshal(map[string]any{"snapshot": snapshot})
			request, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, os.Getenv("LIVE_URL")+"/v1/checkpoints/pre_tool_call", bytes.NewReader(body))
			request.Header.Set("Authorization", "Bearer "+os.Getenv("LIVE_TOKEN"))
			response, err := http.DefaultClient.Do(request)
			must(b, err)
			defer response.Body.Close()
			var result acsd.Result
			body, _ = io.ReadAll(response.Body)
			return json.Unmarshal(body, &result) == nil && result.Permits()
		},
		"client-us": func() bool {
			return client.Decide(b.Context(), acsd.Request{Checkpoint: acsd.PreToolCall, Snapshot: snapshot}).Permits()
		},
	}
	times := map[string][]time.Duration{}
	for b.Loop() {
		for unit, allowed := range ways {
			start := time.Now()
			if !allowed() {
				b.Fatal("not allowed")
			}
			times[unit] = append(times[unit], time.Since(start))
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, taken := range times {
		slices.Sort(taken)
		b.ReportMetric(float64(taken[len(taken)/2].Microseconds()), unit)
	}
}
