package host_test

import (
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	acsd "acsd/clients/go"
	"acsd/internal/host"
	"acsd/internal/host/hosttest"
)

func decide(t *testing.T, options host.Options, prompt string) acsd.Decision {
	t.Helper()
	client, err := options.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	return client.Decide(t.Context(), acsd.Host{}.Request(acsd.OnInput(prompt))).Verdict.Decision
}

func save(t *testing.T, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestPoliciesInProcess(t *testing.T) {
	options := hosttest.Local(t, hosttest.Manifest{})
	if decide(t, options, "hello") != acsd.Allow || decide(t, options, "input:deny") != acsd.Deny {
		t.Error("the policy root does not decide")
	}
	options.Policies, options.DefaultPolicy = "", true
	if decide(t, options, "input:deny") != acsd.Allow {
		t.Error("the default policy does not decide")
	}
}

func TestTokenOverUnixSocket(t *testing.T) {
	routes := hosttest.Routes(t, hosttest.Local(t, hosttest.Manifest{}))
	running := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer right" {
			routes.ServeHTTP(w, r)
		}
	}))
	t.Chdir(t.TempDir()) // a socket's path must be short
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", "acsd.sock")
	if err != nil {
		t.Fatal(err)
	}
	running.Listener.Close()
	running.Listener = listener
	running.Start()
	defer running.Close()

	for _, c := range []struct {
		environment, file string
		want              acsd.Decision
	}{
		{"right", "", acsd.Allow},
		{"wrong", "", acsd.Deny},
		{"wrong", save(t, "\uFEFFright\r\n"), acsd.Allow},
	} {
		t.Setenv("ACSD_TOKEN", c.environment)
		if got := decide(t, host.Options{URL: "unix:acsd.sock", TokenFile: c.file, Deadline: time.Minute}, "hello"); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestServerCA(t *testing.T) {
	running := httptest.NewTLSServer(hosttest.Routes(t, hosttest.Local(t, hosttest.Manifest{})))
	defer running.Close()
	options := host.Options{URL: running.URL, Deadline: time.Minute}
	if decide(t, options, "hello") != acsd.Deny {
		t.Error("an unknown certificate was trusted")
	}
	options.ServerCA = save(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: running.Certificate().Raw})))
	if decide(t, options, "hello") != acsd.Allow {
		t.Error("the named authority was not trusted")
	}
}

func TestBadOptionsNameTheFlag(t *testing.T) {
	for flag, options := range map[string]host.Options{
		"--url":            {URL: "unix:a", Policies: ".", Deadline: time.Second},
		"--default-policy": {DefaultPolicy: true, Policies: ".", Deadline: time.Second},
		"--deadline":       {},
		"--token-file":     {TokenFile: "absent", Deadline: time.Second},
		"--server-ca":      {ServerCA: save(t, "no certificate"), Deadline: time.Second},
		"--client-key":     {ClientCert: "absent", Deadline: time.Second},
	} {
		if _, err := options.Connect(t.Context()); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}
