//go:build e2e

package mcp_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

var vendors = []string{"claude-code", "codex", "gemini"}

// payload returns an event with the members that the vendor documents.
func payload(t testing.TB, vendor, kind, word string) string {
	data, err := os.ReadFile(filepath.Join("testdata", vendor, kind+".json"))
	must(t, err)
	return strings.ReplaceAll(string(data), "WORD", word)
}

// documentedCommand returns what the settings in docs/hooks.md run for a vendor's event.
func documentedCommand(t *testing.T, vendor, event string) string {
	page, err := os.ReadFile("../../docs/hooks.md")
	must(t, err)
	var named struct {
		Name string `json:"hook_event_name"`
	}
	must(t, json.Unmarshal([]byte(event), &named))
	for _, block := range regexp.MustCompile("(?s)```json\n(.*?)```").FindAllSubmatch(page, -1) {
		var settings struct {
			Hooks map[string][]struct{ Hooks []struct{ Command string } }
		}
		must(t, json.Unmarshal(block[1], &settings))
		for _, group := range settings.Hooks[named.Name] {
			if command := group.Hooks[0].Command; strings.Contains(command, "acsd hook "+vendor) {
				return command
			}
		}
	}
	t.Fatalf("docs/hooks.md has no settings for %s of %s", named.Name, vendor)
	return ""
}

func runShell(t *testing.T, command, stdin string, environment ...string) (code int, stdout, stderr string) {
	var out, errOut strings.Builder
	shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", command)
	shell.Env, shell.Stdin, shell.Stdout, shell.Stderr = environment, strings.NewReader(stdin), &out, &errOut
	_ = shell.Run()
	return shell.ProcessState.ExitCode(), out.String(), errOut.String()
}

// installed returns a PATH on which the binary is called acsd.
func installed(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.Symlink(acsd, filepath.Join(dir, "acsd")))
	return "PATH=" + dir
}

func TestHookVerdicts(t *testing.T) {
	url, _ := serve(t)
	const deny, warning = `"permissionDecision":"deny"`, `{"systemMessage":"acsd: warning: unusual"}`
	promptBlocked := [3]string{`"decision":"block"`, `"decision":"block"`, `"decision":"deny"`}
	resultHidden := [3]string{`"stdout":"[withheld]"`, `"decision":"block"`, `"decision":"deny"`}
	for _, c := range []struct {
		kind, word string
		want       [3]string // in each vendor's reply
	}{
		{"call", "plain", [3]string{}},
		{"call", "unusual", [3]string{warning, warning, warning}},
		{"call", "forbidden", [3]string{deny, deny, `"decision":"deny"`}},
		{"call", "reviewed", [3]string{`"permissionDecision":"ask"`, deny, `"decision":"deny"`}},
		{"call", "hunter2", [3]string{
			`"PreToolUse","updatedInput":{"command":"echo [masked]"`,
			`"allow","updatedInput":{"command":"echo [masked]"}`,
			`"tool_input":{"command":"echo [masked]"}`,
		}},
		{"prompt", "plain", [3]string{}},
		{"prompt", "unusual", [3]string{warning, warning, warning}},
		{"prompt", "forbidden", promptBlocked},
		{"prompt", "reviewed", promptBlocked},
		{"prompt", "hunter2", promptBlocked},
		{"result", "plain", [3]string{}},
		{"result", "unusual", [3]string{warning, warning, warning}},
		{"result", "forbidden", resultHidden},
		{"result", "reviewed", resultHidden},
		{"result", "hunter2", [3]string{`"stdout":"[masked]"`, `policy:\n[masked]`, `policy:\nOutput: [masked]`}},
	} {
		for i, vendor := range vendors {
			event := payload(t, vendor, c.kind, c.word)
			for _, from := range []string{"ACSD_URL=" + url, "ACSD_POLICIES=" + policies} {
				code, stdout, stderr := runShell(t, documentedCommand(t, vendor, event), event, installed(t), from)
				if code != 0 || !strings.Contains(stdout, c.want[i]) || (stdout == "") != (c.want[i] == "") || strings.Contains(stdout, "hunter2") {
					t.Errorf("%s %s %s with %s: exit %d: %s%s", vendor, c.kind, c.word, from, code, stdout, stderr)
				}
			}
		}
	}
}

func TestHookFailuresExitTwo(t *testing.T) {
	running, _ := serve(t)
	stopped, stop := serve(t)
	stop()
	for _, vendor := range vendors {
		event, bare := payload(t, vendor, "call", "plain"), "acsd hook "+vendor
		for name, c := range map[string]struct{ command, stdin, url string }{
			"stopped, call":   {bare, event, stopped},
			"stopped, prompt": {bare, payload(t, vendor, "prompt", "plain"), stopped},
			"no input":        {bare, "", running},
			"half an event":   {bare, event[:len(event)/2], running},
			"mistyped flag":   {bare + " --ulr x", event, running},
			"mistyped vendor": {bare + "x", event, running},
			"not installed":   {"PATH=/absent; " + documentedCommand(t, vendor, event), event, running},
		} {
			if code, _, stderr := runShell(t, c.command, c.stdin, installed(t), "ACSD_URL="+c.url); code != 2 || stderr == "" {
				t.Errorf("%s, %s: exit %d: %s", vendor, name, code, stderr)
			}
		}
		// Claude Code hides a result only for a reply, and not for an exit code.
		code, stdout, _ := runShell(t, bare, payload(t, vendor, "result", "plain"), installed(t), "ACSD_URL="+stopped)
		if vendor == "claude-code" && (code != 0 || !strings.Contains(stdout, `"stdout":"[withheld]"`)) || vendor != "claude-code" && code != 2 {
			t.Errorf("%s, stopped, result: exit %d: %s", vendor, code, stdout)
		}
	}
}

func TestStalledHookExitsTwo(t *testing.T) {
	for signal, deadline := range map[syscall.Signal]string{0: "50ms", syscall.SIGTERM: "1h", syscall.SIGINT: "1h", syscall.SIGHUP: "1h"} {
		hook := exec.CommandContext(t.Context(), acsd, "hook", "codex", "--default-policy", "--deadline", deadline)
		stdin, err := hook.StdinPipe()
		must(t, err)
		must(t, hook.Start())
		// More than a pipe holds, so the hook is reading by the time this returns.
		_, _ = stdin.Write(make([]byte, 1<<20))
		_ = hook.Process.Signal(signal) // signal 0 does nothing
		if _ = hook.Wait(); hook.ProcessState.ExitCode() != 2 {
			t.Errorf("signal %d: %s", signal, hook.ProcessState)
		}
	}
}
