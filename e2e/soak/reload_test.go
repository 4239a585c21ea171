//go:build e2e

package soak_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"acsd/internal/acsdtest"
)

// generation has its number in the manifest, the Rego and the data, and allows only if all three agree.
func generation(n int) acsdtest.Files {
	return acsdtest.Files{
		"manifest.yaml":    acsdtest.Manifest("input") + fmt.Sprintf("    policy_target_kind: g%d\n", n),
		"policy/data.json": fmt.Sprintf(`{"generation": "g%d"}`, n),
		"policy/p.rego": fmt.Sprintf(`package p
default verdict := {"decision": "deny", "reason": "mixed"}
verdict := {"decision": "allow", "message": data.generation} if {
	{input.policy_target.kind, data.generation} == {"g%d"}
	regex.match("^[a-z]+(%[1]d)?", input.policy_target.value)
}`, n),
	}
}

func TestAThousandReloadsUnderLoad(t *testing.T) {
	dir := t.TempDir()
	root := filepath.Join(dir, "current")
	publish := func(n int) {
		must(t, os.Symlink(generation(n).Write(t, filepath.Join(dir, fmt.Sprint(n))), root+".new"))
		must(t, os.Rename(root+".new", root))
	}
	publish(0)
	s := serve(t, root)

	var generations sync.Map // by revision
	var answered atomic.Int64
	var over atomic.Bool
	var running sync.WaitGroup
	for range 8 {
		running.Go(func() {
			for caller := s.caller(); !over.Load() && !t.Failed(); answered.Add(1) {
				answer := caller.Decide("input", `{"snapshot":{"x":"text"}}`)
				got := verdictOf(answer)
				if first, _ := generations.LoadOrStore(answer.Header.Get("Acs-Policy-Revision"), got.Message); got.Decision != "allow" || first != got.Message {
					t.Errorf("got %d %s from the revision of %s", answer.Status, answer.Body, first)
				}
			}
		})
	}
	defer running.Wait()
	defer over.Store(true)
	watcher := s.caller()
	for n := 1; n <= 1000 && !t.Failed(); n++ {
		publish(n)
		must(t, s.Process.Signal(syscall.SIGHUP))
		acsdtest.Eventually(t, "the edit took effect", func() bool {
			return verdictOf(watcher.Decide("input", `{"snapshot":{"x":"text"}}`)).Message == fmt.Sprint("g", n)
		})
		s.noteMemory(t)
	}
	t.Logf("%d requests", answered.Load())
	s.wantFlatMemory(t)
}
