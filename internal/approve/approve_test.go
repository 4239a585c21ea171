package approve

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"acsd/internal/acsdtest"
	"acsd/internal/engine"
	"acsd/internal/store"
	"acsd/internal/value"
)

func TestApprove(t *testing.T) {
	dir := acsdtest.Files{
		"manifest.yaml": acsdtest.Manifest("input") + "approval: {resolvers: {r: {type: signed_grant, keys: [desk.pub]}}}\n",
		"policy/p.rego": "package p\nverdict := {\"decision\": \"escalate\"}",
	}.Write(t, t.TempDir())
	var out, prompt bytes.Buffer
	session := Session{Out: &out, Prompt: &prompt}
	acsdtest.Must(t, session.NewKey(dir+"/desk"))
	if session.NewKey(dir+"/desk") == nil {
		t.Error("a key was overwritten")
	}
	revision, err := store.Load(t.Context(), dir, acsdtest.Settings().StoreOptions())
	acsdtest.Must(t, err)
	snapshot, _ := value.Parse([]byte(`{"caller": "u-17", "x": {"cents": 4200.0, "note": "\u001b[2K\u202e"}}`))
	decide := func(grant string) engine.Decision {
		return engine.New(acsdtest.Settings()).Decide(t.Context(), revision, &engine.Request{Checkpoint: "input", Snapshot: snapshot, Grant: grant})
	}
	escalated := decide("")
	result := string(escalated.AppendJSON(nil, false))
	for _, c := range []struct{ result, key, answer, problem string }{
		{result, "desk.key", "n\n", "not approved"},
		{result, "desk.key", "", "not approved"},
		{result, "desk.pub", "y\n", "not an Ed25519 private key"},
		{strings.ReplaceAll(result, "4200.0", "42"), "desk.key", "y\n", "does not match"},
		{strings.Replace(result, "escalate", "deny", 1), "desk.key", "y\n", "only an escalate"},
		{"\uFEFF" + result + "\r\n", "desk.key", "Y\r\n", "<nil>"},
	} {
		acsdtest.Files{"result": c.result}.Write(t, dir)
		session.In = strings.NewReader(c.answer)
		err := session.Approve(dir+"/"+c.key, dir+"/result", Terms{Manifest: "default", Expires: time.Hour})
		if !strings.Contains(fmt.Sprint(err), c.problem) || (err == nil) != (out.Len() > 0) {
			t.Errorf("got %v and %q, want %s", err, out.String(), c.problem)
		}
	}
	if d := decide(strings.TrimSpace(out.String())); d.Verdict.Reason != "approved" || d.Grant.Approver != "desk" {
		t.Errorf("resumed: %s", d.AppendJSON(nil, false))
	}
	if shown := prompt.String(); strings.ContainsAny(shown, "\x1b\u202e") || !strings.Contains(shown, `"cents": 4200.0`) || !strings.Contains(shown, "u-17") {
		t.Errorf("the approver saw:\n%s", shown)
	}
}
