// Package acsdtest holds what the tests of several packages share.
package acsdtest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"acsd/internal/engine"
)

// Files is the content of a policy root, by slash path.
type Files map[string]string

// Write writes files below dir and returns dir.
func (files Files) Write(t testing.TB, dir string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o750))
		Must(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

// Manifest judges snapshot.x at one checkpoint with data.p.verdict from ./policy.
func Manifest(checkpoint string) string {
	return fmt.Sprintf(`agent_control_specification_version: 0.3.1-beta
policies:
  p: {type: rego, bundle: ./policy, query: data.p.verdict}
intervention_points:
  %s:
    policy_target: $.x
    policy: {id: p}
`, checkpoint)
}

// DenyIf is the commonest shape of policy: allow unless one rule about the target x matches.
func DenyIf(body string) string {
	return `package p
x := input.policy_target.value
default verdict := {"decision": "allow"}
verdict := {"decision": "deny", "reason": "matched"} if {
	` + body + "\n}\n"
}

// Settings are acsd's defaults, with time to spare for a loaded machine.
func Settings() engine.Settings {
	return engine.Settings{Timeout: time.Minute, MaxSnapshotBytes: 16 << 20, MaxPolicyOutputBytes: 16 << 20, MaxEvalMemoryBytes: 128 << 20}
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until holds returns true. Its limit is for a hang, and says nothing about speed.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

// Output is a writer that can be read while it is written, and made to fail or stall.
type Output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
	err    error
	Stall  sync.RWMutex // writes wait while this is locked
}

func (o *Output) Write(p []byte) (int, error) {
	o.Stall.RLock()
	defer o.Stall.RUnlock()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		return 0, o.err
	}
	return o.buffer.Write(p)
}

// Fail makes writes fail with err, or succeed again if it is nil.
func (o *Output) Fail(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.err = err
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}
