//go:build e2e

package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// filesystem returns the command line of the npm server, confined to dir.
func filesystem(dir string) []string {
	return []string{"node", "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", dir}
}

func behindProxy(dir string, flags ...string) []string {
	return slices.Concat([]string{acsd, "mcp", "--deadline", "1m"}, flags, []string{"--"}, filesystem(dir))
}

// connect returns a client whose user approves whatever is said to be wanted.
func connect(t testing.TB, revision string, command []string) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "e2e"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": strings.Contains(r.Params.Message, "wanted")}}, nil
		},
	})
	transport := &mcp.CommandTransport{Command: exec.CommandContext(t.Context(), command[0], command[1:]...)}
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	must(t, err)
	t.Cleanup(func() { session.Close() })
	return session
}

func call(t testing.TB, session *mcp.ClientSession, tool string, args map[string]string) *mcp.CallToolResult {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	must(t, err)
	return result
}

func asJSON(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func TestFilesystemServer(t *testing.T) {
	url, _ := serve(t)
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		for _, flags := range [][]string{{"--url", url}, {"--policies", policies, "--timeout", "1m"}} {
			t.Run(revision+flags[0], func(t *testing.T) {
				dir := t.TempDir()
				session := connect(t, revision, behindProxy(dir, flags...))
				checkWrites(t, session, dir)
				checkReads(t, session, dir)
				checkCatalog(t, session, dir)
			})
		}
	}
}

func checkWrites(t *testing.T, session *mcp.ClientSession, dir string) {
	for i, c := range []struct{ content, onDisk string }{
		{"plain", "plain"},
		{"unusual", "unusual"},
		{"forbidden", ""},
		{"reviewed", ""},
		{"reviewed and wanted", "reviewed and wanted"},
		{"key=hunter2", "key=[masked]"},
	} {
		file := filepath.Join(dir, fmt.Sprint(i))
		result := call(t, session, "write_file", map[string]string{"path": file, "content": c.content})
		written, err := os.ReadFile(file)
		if blocked := c.onDisk == ""; string(written) != c.onDisk || os.IsNotExist(err) != blocked || result.IsError != blocked {
			t.Errorf("%s: the file holds %q (%v) after %s", c.content, written, err, asJSON(result))
		}
	}
}

func checkReads(t *testing.T, session *mcp.ClientSession, dir string) {
	file := filepath.Join(dir, "settings.env")
	for content, shown := range map[string]bool{"plain": true, "unusual": true, "forbidden": false, "reviewed": false} {
		must(t, os.WriteFile(file, []byte(content+" text"), 0o600))
		result := call(t, session, "read_text_file", map[string]string{"path": file})
		if strings.Contains(asJSON(result), content+" text") != shown || result.IsError == shown {
			t.Errorf("%s: read %s", content, asJSON(result))
		}
	}
	must(t, os.WriteFile(file, []byte("PASSWORD=hunter2"), 0o600))
	result := call(t, session, "read_text_file", map[string]string{"path": file})
	if asJSON(result.Content) != `[{"type":"text","text":"PASSWORD=[masked]"}]` || asJSON(result.StructuredContent) != `{"content":"PASSWORD=[masked]"}` {
		t.Errorf("the secret is not masked in both copies: %s", asJSON(result))
	}
	if result = call(t, session, "read_media_file", map[string]string{"path": file}); !strings.Contains(asJSON(result), "--allow-binary") || result.StructuredContent != nil {
		t.Errorf("the secret came through as base64: %s", asJSON(result))
	}
}

func checkCatalog(t *testing.T, session *mcp.ClientSession, dir string) {
	var names []string
	for tool, err := range session.Tools(t.Context(), nil) {
		must(t, err)
		names = append(names, tool.Name)
	}
	if slices.Sort(names); strings.Join(names, " ") != "list_allowed_directories read_media_file read_text_file write_file" {
		t.Errorf("listed %q", names)
	}
	made := filepath.Join(dir, "made")
	result := call(t, session, "create_directory", map[string]string{"path": made})
	if _, err := os.Stat(made); err == nil || !result.IsError {
		t.Errorf("a hidden tool ran: %s", asJSON(result))
	}
}

func TestStoppedServerWritesNothing(t *testing.T) {
	url, stop := serve(t)
	dir := t.TempDir()
	session := connect(t, "", behindProxy(dir, "--url", url))
	call(t, session, "write_file", map[string]string{"path": filepath.Join(dir, "before"), "content": "plain"})
	stop()
	result := call(t, session, "write_file", map[string]string{"path": filepath.Join(dir, "after"), "content": "plain"})
	if files, _ := os.ReadDir(dir); len(files) != 1 || files[0].Name() != "before" || !result.IsError {
		t.Errorf("found %v after %s", files, asJSON(result))
	}
}

func TestCatalogDraftedFromTheServer(t *testing.T) {
	dir, root := t.TempDir(), t.TempDir()
	if output, err := exec.CommandContext(t.Context(), acsd, slices.Concat([]string{"init", root, "--"}, filesystem(dir))...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	write := func(args map[string]string) (written bool) {
		args["path"] = filepath.Join(dir, "note")
		call(t, connect(t, "", behindProxy(dir, "--policies", root, "--timeout", "1m")), "write_file", args)
		return os.Remove(args["path"]) == nil
	}
	if write(map[string]string{"content": "hello"}) {
		t.Error("a draft allows a tool")
	}
	file := filepath.Join(root, "manifest.yaml")
	draft, err := os.ReadFile(file)
	must(t, err)
	must(t, os.WriteFile(file, []byte(strings.ReplaceAll(string(draft), "decision: deny", "decision: allow")), 0o600))
	if !write(map[string]string{"content": "hello"}) || write(map[string]string{"content": "hello", "mode": "777"}) {
		t.Error("an allowed tool must take the arguments in its schema, and no others")
	}
}
