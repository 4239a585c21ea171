package access

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"acsd/internal/acsdtest"
)

var (
	must     = acsdtest.Must
	loopback = &net.TCPAddr{IP: net.IPv6loopback}
	decider  = Caller{Name: "agent", Scopes: []Scope{Decide}, Manifests: []string{AnyManifest}}
)

func TestAListenerBeyondLoopbackNeedsAuthenticationOrAFlag(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens.yaml")
	_, err := Mint(file, decider, time.Time{})
	must(t, err)
	for _, c := range []struct {
		address  net.Addr
		settings Settings
		starts   bool
	}{
		{loopback, Settings{}, true},
		{&net.UnixAddr{}, Settings{}, true},
		{&net.TCPAddr{IP: net.IPv4zero}, Settings{}, false},
		{&net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}, Settings{}, false},
		{&net.TCPAddr{IP: net.IPv4zero}, Settings{Tokens: file}, true},
		{&net.TCPAddr{IP: net.IPv4zero}, Settings{AllowUnauthenticated: true}, true},
		{&net.TCPAddr{IP: net.IPv4zero}, Settings{Tokens: file + ".absent"}, false},
		{&net.TCPAddr{IP: net.IPv4zero}, Settings{TLSClientCA: file}, false},
	} {
		if _, err := NewGate(c.settings, c.address); (err == nil) != c.starts {
			t.Errorf("%v with %+v: %v", c.address, c.settings, err)
		}
	}
}

func TestOnlyLoopbackHostHeadersPass(t *testing.T) {
	gate, err := NewGate(Settings{}, loopback)
	must(t, err)
	for host, want := range map[string]error{
		"localhost:8484": nil, "LOCALHOST": nil, "127.0.0.1:1": nil, "[::1]:8484": nil,
		"rebound.example:8484": ErrForbidden, "localhost.example": ErrForbidden, "127.0.0.1.example": ErrForbidden, "": ErrForbidden,
	} {
		if _, err := gate.Admit(&http.Request{Host: host}); !errors.Is(err, want) {
			t.Errorf("%q: %v", host, err)
		}
	}
}

func admits(gate *Gate, token string) bool {
	_, err := gate.Admit(&http.Request{Header: http.Header{"Authorization": {"bearer " + token}}})
	return err == nil
}

func TestTheTokenFileReloadsAndFailsClosed(t *testing.T) {
	dir := acsdtest.Files{"tokens.yaml": "\uFEFF# the support team\r\nversion: 1\r\ntokens: []\r\n"}.Write(t, t.TempDir())
	file := filepath.Join(dir, "tokens.yaml")
	synctest.Test(t, func(t *testing.T) {
		first, err := Mint(file, decider, time.Time{})
		must(t, err)
		onlyFirst, _ := os.ReadFile(file)
		if text := string(onlyFirst); strings.Contains(text, first) || !strings.Contains(text, "# the support team") {
			t.Errorf("the file is now:\n%s", text)
		}
		gate, err := NewGate(Settings{Tokens: file}, loopback)
		must(t, err)
		go gate.Follow(t.Context(), zap.NewNop())
		second, err := Mint(file, decider, time.Time{})
		must(t, err)
		brief, err := Mint(file, decider, time.Now().Add(3*time.Second))
		must(t, err)
		after := func(wait time.Duration, want string) {
			t.Helper()
			time.Sleep(wait)
			if got := fmt.Sprint(admits(gate, first), admits(gate, second), admits(gate, brief)); got != want {
				t.Errorf("admitted %s, want %s", got, want)
			}
		}
		after(time.Second, "true true true")
		after(3*time.Second, "true true false")
		must(t, os.WriteFile(file, []byte("tokens: ["), 0o600))
		after(time.Second, "true true false")
		after(6*time.Second, "false false false")
		must(t, os.WriteFile(file, onlyFirst, 0o600))
		after(time.Second, "true false false")
	})
}

// A file written by the first release must load in every later one.
func TestTokenFileVersion1(t *testing.T) {
	const file = `version: 1
tokens:
  - name: agent
    sha256: 2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b
    can: [decide, inline]
    manifests: ['*']
    expires: 2999-01-01T00:00:00Z
`
	gate, err := NewGate(Settings{Tokens: acsdtest.Files{"t": file}.Write(t, t.TempDir()) + "/t"}, loopback)
	if err != nil || !admits(gate, "secret") || admits(gate, "") {
		t.Errorf("error %v", err)
	}
	for from, to := range map[string]string{"decide": "decied", "manifests": "manifest", "version: 1": "version: 2", "2bb8": "", "2999-": "soon", "2999-01-01T00:00:00Z": ""} {
		if _, err := parseTokens("t", []byte(strings.Replace(file, from, to, 1))); err == nil {
			t.Errorf("%q loads", to)
		}
	}
}
