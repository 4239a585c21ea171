package hook

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"acsd/internal/host"
	"acsd/internal/host/hosttest"
	"acsd/internal/value"
)

// The names that each vendor gives to a prompt, a call and a result.
var vendors = map[string][3]string{
	"claude-code": {"UserPromptSubmit", "PreToolUse", "PostToolUse"},
	"codex":       {"UserPromptSubmit", "PreToolUse", "PostToolUse"},
	"gemini":      {"BeforeAgent", "BeforeTool", "AfterTool"},
}

func prompt(vendor, text string) string {
	return fmt.Sprintf(`{"session_id":"s","hook_event_name":%q,"prompt":%q}`, vendors[vendor][0], text)
}

func call(vendor, tool, args string) string {
	return fmt.Sprintf(`{"session_id":"s","cwd":"/w","permission_mode":"default","hook_event_name":%q,"tool_use_id":"u","tool_name":%q,"tool_input":%s}`,
		vendors[vendor][1], tool, args)
}

func result(vendor, tool, response string) string {
	return fmt.Sprintf(`{"session_id":"s","hook_event_name":%q,"tool_name":%q,"tool_input":{},"tool_response":%s}`, vendors[vendor][2], tool, response)
}

type answer struct {
	code           int
	stdout, stderr string
}

func runWith(ctx context.Context, vendor string, options host.Options, stdin io.Reader) answer {
	var stdout, stderr strings.Builder
	code := Run(ctx, vendor, options, stdin, &stdout, &stderr)
	return answer{code, stdout.String(), stderr.String()}
}

func run(t *testing.T, vendor string, options host.Options, payload string) answer {
	return runWith(t.Context(), vendor, options, strings.NewReader(payload))
}

// effect is what the vendor's reference says that its agent does with an answer:
// "blocked", "asks", "stops", or the arguments, prompt or result that go ahead.
func (a answer) effect(t *testing.T, vendor, payload string) string {
	t.Helper()
	e, _ := value.Parse([]byte(payload))
	said, err := value.Parse([]byte(a.stdout))
	if err != nil && a.stdout != "" {
		t.Fatalf("stdout is not JSON: %s", a.stdout)
	}
	if vendor == "claude-code" && a.code == 2 {
		said = value.Value{} // as its older versions do
	}
	specific := said.Get("hookSpecificOutput")
	if specific.Defined() && !value.Equal(specific.Get("hookEventName"), e.Get("hook_event_name")) {
		t.Fatalf("the reply names another event: %s", a.stdout)
	}
	blocks := a.code == 2 && a.stderr != "" || said.Get("decision").Defined() && said.Get("reason").Str() != ""
	permission := specific.Get("permissionDecision").Str()
	if permission == "allow" && vendor != "codex" {
		t.Error("the reply skips the user's permission prompt")
	}
	switch original := e.Get("tool_response"); {
	case said.Get("continue").Defined():
		return "stops"
	case original.Defined() && specific.Get("updatedToolOutput").Defined():
		return specific.Get("updatedToolOutput").String()
	case original.Defined() && blocks && vendor != "claude-code":
		return said.Get("reason").Str()
	case original.Defined():
		return original.String()
	case blocks || permission == "deny":
		return "blocked"
	case permission == "ask" && vendor == "claude-code":
		return "asks"
	case e.Get("prompt").Defined():
		return e.Get("prompt").Str()
	case specific.Get("updatedInput").Defined() && (vendor != "codex" || permission == "allow"):
		return specific.Get("updatedInput").String()
	}
	args := e.Get("tool_input")
	for _, m := range specific.Get("tool_input").Members() {
		args = args.With(m.Key, m.Value)
	}
	return args.String()
}

func TestCalls(t *testing.T) {
	options, _ := hosttest.Serve(t, hosttest.Manifest{})
	const same = "the arguments as they were"
	masked := `{"command":"pre:transform [masked]","n":12345678901234567890123}`
	for _, c := range []struct{ tool, args, claude, codex, gemini string }{
		{"Bash", `{"command":"ls"}`, same, same, same},
		{"Bash", `{"command":"pre:warn"}`, same, same, same},
		{"Bash", `{"command":"pre:deny"}`, "blocked", "blocked", "blocked"},
		{"Bash", `{"command":"pre:escalate"}`, "asks", "blocked", "blocked"},
		{"Bash", `{"command":"pre:transform hunter2","n":12345678901234567890123}`, masked, masked, masked},
		{"Bash", `{"command":"pre:transform with nothing to mask"}`, same, same, same},
		{"Bash", `{"command":"pre:remove","extra":1}`, `{"command":"pre:remove"}`, "blocked", "blocked"},
		{"mcp__a__b", `{"command":"pre:remove","extra":1}`, `{"command":"pre:remove"}`, `{"command":"pre:remove"}`, "blocked"},
		{"mcp__a__b", `{"command":"pre:string"}`, "blocked", "blocked", "blocked"},
	} {
		for vendor, want := range map[string]string{"claude-code": c.claude, "codex": c.codex, "gemini": c.gemini} {
			payload := call(vendor, c.tool, c.args)
			a := run(t, vendor, options, payload)
			if got := a.effect(t, vendor, payload); a.code != 0 || got != strings.Replace(want, same, c.args, 1) {
				t.Errorf("%s %s %s: got %s from %+v, want %s", vendor, c.tool, c.args, got, a, want)
			}
		}
	}
}

func TestAllowIsSilentAndWarnIsNot(t *testing.T) {
	options := hosttest.Local(t, hosttest.Manifest{})
	for vendor := range vendors {
		if a := run(t, vendor, options, "\uFEFF"+call(vendor, "Bash", `{}`)+"\r\n"); a != (answer{}) {
			t.Errorf("%s: an allow gave %+v", vendor, a)
		}
		want := `{"systemMessage":"acsd: warning: cued: as asked"}` + "\n"
		if a := run(t, vendor, options, call(vendor, "Bash", `{"a":"pre:warn"}`)); a.stdout != want {
			t.Errorf("%s: a warning gave %+v", vendor, a)
		}
	}
}

func TestSnapshotShape(t *testing.T) {
	options := hosttest.Local(t, hosttest.Manifest{})
	said, _ := value.Parse([]byte(run(t, "codex", options, call("codex", "Bash", `{"a":"pre:echo"}`)).stdout))
	for _, want := range []string{
		`"agent":{"id":"codex"}`, `"session":{"id":"s"}`, `"timestamp":"`, `"hook":{"cwd":"/w","permission_mode":"default"}`,
		`"tool_call":{"args":{"a":"pre:echo"},"id":"u","name":"Bash"}`,
	} {
		if snapshot := said.Get("systemMessage").Str(); !strings.Contains(snapshot, want) {
			t.Errorf("no %s in %s", want, snapshot)
		}
	}
}

func TestEscalationWithNobodyToAsk(t *testing.T) {
	options := hosttest.Local(t, hosttest.Manifest{})
	payload := call("claude-code", "Bash", `{"command":"pre:escalate"}`)
	bypassing := strings.Replace(payload, `"default"`, `"bypassPermissions"`, 1)
	if got := run(t, "claude-code", options, bypassing).effect(t, "claude-code", bypassing); got != "blocked" {
		t.Errorf("with prompts bypassed: %s", got)
	}
	options.NoAsk = true
	if got := run(t, "claude-code", options, payload).effect(t, "claude-code", payload); got != "blocked" {
		t.Errorf("with --no-ask: %s", got)
	}
}

func TestPrompts(t *testing.T) {
	options, _ := hosttest.Serve(t, hosttest.Manifest{})
	for text, want := range map[string]string{
		"hello": "hello", "": "", "input:warn": "input:warn",
		"input:deny": "blocked", "input:escalate": "blocked", "input:transform hunter2": "blocked",
	} {
		for vendor := range vendors {
			if got := run(t, vendor, options, prompt(vendor, text)).effect(t, vendor, prompt(vendor, text)); got != want {
				t.Errorf("%s %q: got %q", vendor, text, got)
			}
		}
	}
}

func TestResults(t *testing.T) {
	options, _ := hosttest.Serve(t, hosttest.Manifest{})
	shapes := map[string]string{
		"claude-code": `{"stdout":%q,"stderr":"","interrupted":false,"isImage":false}`,
		"codex":       `%q`,
		"gemini":      `{"llmContent":%q,"returnDisplay":""}`,
	}
	for cue, want := range map[string]string{
		"allow": "hunter2", "warn": "hunter2", "transform": "[masked]", "deny": "withheld", "escalate": "withheld",
	} {
		for vendor, shape := range shapes {
			payload := result(vendor, "Bash", fmt.Sprintf(shape, "post:"+cue+" hunter2"))
			got := run(t, vendor, options, payload).effect(t, vendor, payload)
			if !strings.Contains(got, want) || want != hosttest.Secret && strings.Contains(got, hosttest.Secret) {
				t.Errorf("%s %s: the model reads %s", vendor, cue, got)
			}
		}
	}
}

func TestClaudeResultsKeepTheirShape(t *testing.T) {
	options := hosttest.Local(t, hosttest.Manifest{})
	const notice = `"acsd: the tool ran, so do not call it again, but its result is withheld by policy: cued: as asked"`
	for _, c := range []struct{ tool, response, want string }{
		{"Bash", `{"stdout":"post:deny","stderr":"","isImage":true}`, `{"isImage":false,"stderr":"","stdout":"[withheld]"}`},
		{"Bash", `{"stdout":"post:string"}`, `{"stdout":"[withheld]"}`},
		{"Bash", `{"stdout":"post:remove","extra":"x"}`, `{"extra":"[withheld]","stdout":"[withheld]"}`},
		{"Grep", `{"mode":"content","filenames":["a"],"numFiles":1,"content":"post:deny"}`, `{"content":"[withheld]","filenames":[],"mode":"content","numFiles":1}`},
		{"Write", `{"type":"create","content":"post:deny","status":"hunter2"}`, `{"content":"[withheld]","status":"[withheld]","type":"create"}`},
		{
			"Read", `{"type":"image","file":{"base64":"post:deny","type":"image/png"}}`,
			`{"file":{"content":` + notice + `,"filePath":"","numLines":1,"startLine":1,"totalLines":1},"type":"text"}`,
		},
		{"mcp__a__b", `{"post:deny":4111111111111111}`, `[{"text":` + notice + `,"type":"text"}]`},
		{"mcp__a__b", `[{"type":"text","text":"post:string"}]`, `"replaced"`},
		{"Future", `{"text":"post:transform hunter2"}`, `{"text":"post:transform [masked]"}`},
		{"Future", `{"text":"post:deny"}`, "stops"},
	} {
		payload := result("claude-code", c.tool, c.response)
		if got := run(t, "claude-code", options, payload).effect(t, "claude-code", payload); got != c.want {
			t.Errorf("%s %s:\n got %s\nwant %s", c.tool, c.response, got, c.want)
		}
	}
}

func TestClaudeToolFailureEndsTheTurn(t *testing.T) {
	options := hosttest.Local(t, hosttest.Manifest{})
	for text, stops := range map[string]bool{"Exit code 1": false, "post:deny": true, "post:transform hunter2": true} {
		payload := fmt.Sprintf(`{"hook_event_name":"PostToolUseFailure","tool_name":"Bash","tool_input":{},"error":%q}`, text)
		if a := run(t, "claude-code", options, payload); strings.Contains(a.stdout, `"continue":false`) != stops || a.code != 0 {
			t.Errorf("%s: got %+v", text, a)
		}
	}
}

func TestResultCutInsideACharacterIsStillChecked(t *testing.T) {
	payload := result("claude-code", "Bash", `{"stdout":"post:transform hunter2 \ud83d"}`)
	if a := run(t, "claude-code", hosttest.Local(t, hosttest.Manifest{}), payload); !strings.Contains(a.stdout, "[masked] \uFFFD") {
		t.Errorf("got %+v", a)
	}
}

func TestManifestWithoutAPolicyForResults(t *testing.T) {
	options := hosttest.Local(t, hosttest.Manifest{SkipResults: true})
	payload := result("codex", "Bash", `"output"`)
	if a := run(t, "codex", options, payload); a.effect(t, "codex", payload) != `"output"` || !strings.Contains(a.stdout, "not checked") {
		t.Errorf("got %+v", a)
	}
}

// failureCode is 2 but for a result of Claude Code's, which only a reply can hide.
func failureCode(vendor, payload string) int {
	if vendor == "claude-code" && strings.Contains(payload, "PostToolUse") {
		return 0
	}
	return 2
}

func TestNoVerdictBlocksAndHides(t *testing.T) {
	answering := func(handler http.HandlerFunc, deadline time.Duration) host.Options {
		running := httptest.NewServer(handler)
		t.Cleanup(running.Close)
		return host.Options{URL: running.URL, Deadline: deadline}
	}
	stopped, running := hosttest.Serve(t, hosttest.Manifest{})
	running.Close()
	misnamed := hosttest.Local(t, hosttest.Manifest{})
	misnamed.Manifest = "absent"
	for name, options := range map[string]host.Options{
		"stopped":  stopped,
		"misnamed": misnamed,
		"unloaded": {Policies: t.TempDir(), Deadline: time.Minute},
		"nonsense": answering(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"verdict":{"decision":"yes"}}`) }, time.Minute),
		"slow": answering(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}, 30*time.Millisecond),
	} {
		for vendor := range vendors {
			for _, payload := range []string{prompt(vendor, "hunter2"), call(vendor, "Bash", `{"a":"hunter2"}`), result(vendor, "Bash", `{"stdout":"hunter2"}`)} {
				a := run(t, vendor, options, payload)
				if a.code != failureCode(vendor, payload) || !strings.HasPrefix(a.stderr, "acsd: ") || strings.Contains(a.effect(t, vendor, payload)+a.stderr, hosttest.Secret) {
					t.Errorf("%s, %s, %s: got %+v", name, vendor, payload, a)
				}
			}
		}
	}
}

func TestBrokenInputExitsTwo(t *testing.T) {
	options := hosttest.Local(t, hosttest.Manifest{})
	for vendor, names := range vendors {
		good := call(vendor, "Bash", `{"a":1}`)
		for _, payload := range []string{
			"", "null", "[]", "{}", good[:len(good)-1], good + good,
			call(vendor, "", `{}`), call(vendor, "Bash", `{"a":1,"a":2}`), call(vendor, "Bash", `{"a":"\ud83d"}`),
			call(vendor, "Bash", strings.Repeat("[", 100)+strings.Repeat("]", 100)),
			strings.Replace(good, "tool_input", "input", 1), strings.Replace(good, names[1], "Unheard", 1),
			strings.Replace(good, names[1], names[0], 1), strings.Replace(good, names[1], names[2], 1),
		} {
			if a := run(t, vendor, options, payload); a.code != failureCode(vendor, payload) || a.stderr == "" {
				t.Errorf("%s %q: got %+v", vendor, payload, a)
			}
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestTroubleWhileReadingExitsTwo(t *testing.T) {
	signalled, signal := context.WithCancel(t.Context())
	defer signal()
	stall := func([]byte) (int, error) { <-t.Context().Done(); return 0, io.EOF }
	for want, c := range map[string]struct {
		ctx      context.Context
		deadline time.Duration
		stdin    readerFunc
	}{
		"deadline":       {t.Context(), time.Millisecond, stall},
		"canceled":       {signalled, time.Minute, func(p []byte) (int, error) { signal(); return stall(p) }},
		"internal error": {t.Context(), time.Minute, func([]byte) (int, error) { panic("hunter2") }},
		"larger than":    {t.Context(), time.Minute, func(p []byte) (int, error) { return len(p), nil }},
	} {
		if a := runWith(c.ctx, "claude-code", host.Options{Deadline: c.deadline}, c.stdin); a.code != 2 || !strings.Contains(a.stderr, want) {
			t.Errorf("%s: got %+v", want, a)
		}
	}
}

// FuzzDeniedCall checks that no mangling of a denied call gets through with its cue intact.
func FuzzDeniedCall(f *testing.F) {
	options, _ := hosttest.Serve(f, hosttest.Manifest{})
	f.Add(call("claude-code", "Bash", `{"command":"pre:deny"}`))
	f.Add(result("claude-code", "Bash", `{"stdout":"post:deny","a":[{"type":"x"}]}`))
	f.Fuzz(func(t *testing.T, payload string) {
		a := run(t, "claude-code", options, payload)
		e, _ := value.Parse([]byte(payload))
		denied := e.Get("hook_event_name").Str() == "PreToolUse" && strings.Contains(e.Get("tool_input").Get("command").Str(), "pre:deny")
		if strings.Contains(a.stderr, "internal error") || denied && a.effect(t, "claude-code", payload) != "blocked" {
			t.Errorf("got %+v", a)
		}
	})
}
