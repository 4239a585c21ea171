package store_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"acsd/internal/checkpoints"
	"acsd/internal/dispatcher"
	"acsd/internal/dispatcher/rego"
	"acsd/internal/fetch"
	"acsd/internal/fetch/fetchtest"
	"acsd/internal/store"
	"acsd/internal/value"
)

func optionsWith(client fetch.Client) store.Options {
	return store.Options{Client: client, Rego: rego.Options{MemoryBudget: 1 << 26}}
}

func decideRefund(t *testing.T, runtime *checkpoints.Runtime, amount string) checkpoints.Result {
	snapshot, err := value.Parse([]byte(`{"envelope": {"agent": {"id": "bot"}}, "tool_call": {"name": "refund", "args": {"amount": ` + amount + `}}}`))
	if err != nil {
		t.Fatal(err)
	}
	return runtime.Evaluate(t.Context(),
		checkpoints.Request{Checkpoint: checkpoints.PreToolCall, Snapshot: snapshot, Deadline: time.Now().Add(time.Minute)},
		checkpoints.Limits{SnapshotBytes: 1 << 20, OutputBytes: 1 << 20, Slots: dispatcher.NewSlots(1, 1)})
}

// refundService is testdata/refunds as a custom policy.
func refundService(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	input, _ := value.Parse(body)
	switch amount := input.Get("policy_target").Get("value").Get("amount").Float64(); {
	case amount > 1000:
		fmt.Fprint(w, `{"decision": "deny", "reason": "too_large"}`)
	case amount > 200:
		fmt.Fprint(w, `{"decision": "escalate", "reason": "needs_approval", "message": "Ask a manager."}`)
	case amount > 100:
		fmt.Fprint(w, `{"decision": "transform", "reason": "capped", "transform": {"path": "$policy_target.amount", "value": 100}}`)
	case amount > 50:
		fmt.Fprint(w, `{"decision": "warn", "reason": "unusual"}`)
	default:
		fmt.Fprint(w, `{"decision": "allow"}`)
	}
}

func TestEveryPolicyTypeGivesTheSameFiveVerdicts(t *testing.T) {
	revision, err := store.Load(t.Context(), "testdata/refunds", optionsWith(fetchtest.Serve(t, refundService)))
	if err != nil {
		t.Fatal(err)
	}
	for amount, want := range map[string]string{
		"49.99": "allow ", "50.01": "warn unusual", "150": "transform capped", "1e3": "escalate needs_approval", "1000.000001": "deny too_large",
	} {
		envelopes := map[string]bool{}
		for _, name := range []string{"rego", "cedar", "custom"} {
			result := decideRefund(t, revision.Named(name).Runtime, amount)
			if got := result.Verdict.Decision.String() + " " + result.ReasonCode; got != want {
				t.Errorf("%s on %s: got %s: %s", name, amount, got, result.Verdict.Message)
			}
			envelopes[string(result.AppendJSON(nil, true))] = true
		}
		if len(envelopes) != 1 {
			t.Errorf("on %s the envelopes differ: %v", amount, envelopes)
		}
	}
}

func bundleOf(t *testing.T, module string) string {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	if err := entries.AddFS(fstest.MapFS{"p.rego": {Data: []byte(module)}}); err != nil || entries.Close() != nil || zipped.Close() != nil {
		t.Fatal("cannot write the archive", err)
	}
	return archive.String()
}

func remoteManifest(policy string) string {
	return `{"agent_control_specification_version": "0.3.1-beta", "policies": {"p": ` + policy + `},
		"intervention_points": {"pre_tool_call": {"policy_target": "$", "policy": {"id": "p"}}, "input": {"policy_target": "$", "policy": {"id": "p"}}}}`
}

func TestRemotePartsAreFetchedOnceAtLoad(t *testing.T) {
	var requests atomic.Int32
	served := map[string]string{}
	options := optionsWith(fetchtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, served[r.URL.Path])
	}))
	publish := func(decision string) fetch.Reference {
		served["/b"] = bundleOf(t, `package p`+"\n"+`verdict := {"decision": "`+decision+`"}`)
		served["/m"] = remoteManifest(
			`{"type": "rego", "query": "data.p.verdict", "bundle_url": {"url": "https://example.com/b", "sha256": "` + fetchtest.Pin(served["/b"]) + `"}}`)
		reference, _ := fetch.NewReference("https://example.com/m", nil)
		reference.Pin, _ = fetch.ParsePin(fetchtest.Pin(served["/m"]))
		return reference
	}
	revisions := map[string]bool{}
	for _, decision := range []string{"allow", "deny"} {
		requests.Store(0)
		revision, err := store.LoadURL(t.Context(), publish(decision), options)
		if err != nil {
			t.Fatal(err)
		}
		inline, _ := value.Parse([]byte(served["/m"]))
		if _, err := revision.CompileInline(t.Context(), inline); !strings.Contains(fmt.Sprint(err), "cannot name a URL") {
			t.Errorf("inline: got %v", err)
		}
		got := decideRefund(t, revision.Named("").Runtime, "1")
		if revisions[revision.ID] = true; got.Err != nil || got.Verdict.Decision.String() != decision || requests.Load() != 2 {
			t.Errorf("got %v after %d requests", got.Verdict, requests.Load())
		}
	}
	if len(revisions) != 2 {
		t.Error("what was fetched is not in the revision's digest")
	}
	reference := publish("deny")
	served["/b"] = bundleOf(t, "package p\nverdict := {\"decision\": \"allow\"}")
	if _, err := store.LoadURL(t.Context(), reference, options); !strings.Contains(fmt.Sprint(err), "does not match its pin") {
		t.Errorf("a swapped bundle: got %v", err)
	}
}
