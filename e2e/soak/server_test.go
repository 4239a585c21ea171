//go:build e2e

// Package soak_test holds the long runs of make soak. It needs Linux.
package soak_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"acsd/e2e/rig"
	"acsd/internal/acsdtest"
)

var must = acsdtest.Must

type server struct {
	*exec.Cmd
	url, audit string
	resident   []int // MiB, at even steps of the run
}

func serve(t *testing.T, root string, flags ...string) *server {
	address := acsdtest.FreeAddress(t)
	s := &server{url: "http://" + address, audit: filepath.Join(t.TempDir(), "audit.jsonl")}
	command := append([]string{rig.Acsd(), "serve", "--listen", address, "--policies", root, "--audit-log", s.audit}, flags...)
	s.Cmd = rig.Start(t, rig.Command(t, command...))
	s.caller().Await(t, "/readyz")
	return s
}

// caller has a connection of its own.
func (s *server) caller() *rig.Caller {
	return &rig.Caller{URL: s.url, Client: http.Client{Transport: &http.Transport{}}}
}

var residentKiB = regexp.MustCompile(`VmRSS:\s+(\d+)`)

func (s *server) noteMemory(t *testing.T) {
	kib, _ := strconv.Atoi(residentKiB.FindStringSubmatch(rig.Read(t, fmt.Sprintf("/proc/%d/status", s.Process.Pid)))[1])
	s.resident = append(s.resident, kib>>10)
}

// wantFlatMemory compares the run's second quarter, by when it is warm, with its last.
func (s *server) wantFlatMemory(t *testing.T) {
	quarter := len(s.resident) / 4
	median := func(samples []int) int { return slices.Sorted(slices.Values(samples))[len(samples)/2] }
	early, late := median(s.resident[quarter:2*quarter]), median(s.resident[3*quarter:])
	t.Logf("resident: %d MiB early, %d MiB late, %d MiB at most", early, late, slices.Max(s.resident))
	if late > early+early/10 {
		t.Errorf("memory grew: %v", s.resident)
	}
}

type verdict struct{ Decision, Reason, Message string }

func verdictOf(answer rig.Answer) verdict {
	var result struct{ Verdict verdict }
	_ = json.Unmarshal([]byte(answer.Body), &result) // no verdict is one that no test expects
	return result.Verdict
}
