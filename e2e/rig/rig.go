//go:build e2e

// Package rig runs real programs for the deployment suites.
package rig

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"acsd/internal/acsdtest"
)

// Acsd is the binary under test.
func Acsd() string { return os.Getenv("ACSD_BIN") }

// Repository returns the absolute path of a file in the checkout.
func Repository(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("../..", name))
	acsdtest.Must(t, err)
	return path
}

// Read returns a file's text.
func Read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	acsdtest.Must(t, err)
	return string(text)
}

// Edit returns text with each old string of the pairs, which must be there, replaced by the next.
func Edit(t testing.TB, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		Contains(t, text, pairs[i])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Contains ends the test unless text has each of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s is not in:\n%s", part, text)
		}
	}
}

// Command is a program that is killed when the test ends.
func Command(t testing.TB, args ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), args[0], args[1:]...)
}

// Output runs a program, which must succeed, and returns its standard output.
func Output(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, output, &complaints)
	}
	return strings.TrimSpace(string(output))
}

// Run is [Output] for a program with no settings but its arguments.
func Run(t testing.TB, args ...string) string {
	t.Helper()
	return Output(t, Command(t, args...))
}

// Start runs a server until the test ends, and shows the end of its log if the test fails.
func Start(t testing.TB, command *exec.Cmd) *exec.Cmd {
	t.Helper()
	log := new(acsdtest.Output)
	command.Stderr = log
	acsdtest.Must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Wait()
		if text := log.String(); t.Failed() {
			t.Logf("%s:\n%s", command, text[max(0, len(text)-4000):])
		}
	})
	return command
}

// Mint adds a token with one scope to a file, and returns the token.
func Mint(t testing.TB, file, scope string) string {
	t.Helper()
	return Run(t, Acsd(), "token", "--file", file, "--name", scope, "--can", scope)
}

// Caller makes requests, each once.
type Caller struct {
	http.Client
	URL, Token string
}

// Answer is a response. Its status is 0 if there was none, and then its body says why.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Get fetches a path.
func (c *Caller) Get(path string) Answer { return c.do(http.MethodGet, path, "") }

// Decide posts a request to a checkpoint.
func (c *Caller) Decide(checkpoint, request string) Answer {
	return c.do(http.MethodPost, "/v1/checkpoints/"+checkpoint, request)
}

// Await waits until a path answers 200.
func (c *Caller) Await(t testing.TB, path string) {
	t.Helper()
	acsdtest.Eventually(t, c.URL+path+" answered", func() bool { return c.Get(path).Status == http.StatusOK })
}

func (c *Caller) do(method, path, body string) Answer {
	request, err := http.NewRequestWithContext(context.Background(), method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return Answer{Body: err.Error()}
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := c.Do(request)
	if err != nil {
		return Answer{Body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return Answer{Body: err.Error()}
	}
	return Answer{response.StatusCode, response.Header, string(text)}
}
