//go:build e2e

// Package mcp_test runs the built acsd as an MCP proxy and as a hook.
package mcp_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"acsd/internal/acsdtest"
)

const policies = "testdata/policy"

var acsd = os.Getenv("ACSD_BIN")

// serve starts acsd serve, and returns its URL and a way to stop it early.
func serve(t testing.TB) (url string, stop func()) {
	t.Helper()
	dir, err := os.MkdirTemp("", "acsd") // shorter than t.TempDir, for a socket
	must(t, err)
	socket := filepath.Join(dir, "sock")
	server := exec.CommandContext(t.Context(), acsd, "serve", "--policies", policies, "--listen", "unix:"+socket, "--audit-log", "off", "--timeout", "1m")
	must(t, server.Start())
	stop = func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		os.RemoveAll(dir)
	}
	t.Cleanup(stop)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if connection, err := new(net.Dialer).DialContext(t.Context(), "unix", socket); err == nil {
			connection.Close()
			return "unix:" + socket, stop
		}
	}
	t.Fatal("acsd serve did not start")
	return "", nil
}

var must = acsdtest.Must
