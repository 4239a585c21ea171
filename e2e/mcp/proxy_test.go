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
	"time"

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

// BenchmarkAdded alternates direct and proxied calls, so that both meet the same load, and reports the medians.
func BenchmarkAdded(b *testing.B) {
	url, _ := serve(b)
	for _, size := range []int{10, 100_000, 1_000_000} {
		for _, flags := range [][]string{{"--url", url}, {"--policies", policies}} {
			b.Run(fmt.Sprint(size, "B", flags[0]), func(b *testing.B) {
				dir := b.TempDir()
				file := filepath.Join(dir, "file")
				must(b, os.WriteFile(file, []byte(strings.Repeat("some text\n", size/10)), 0o600))
				sessions := []*mcp.ClientSession{connect(b, "2025-11-25", filesystem(dir)), connect(b, "2025-11-25", behindProxy(dir, flags...))}
				var took [2][]float64
				for b.Loop() {
					for i, session := range sessions {
						start := time.Now()
						if call(b, session, "read_text_file", map[string]string{"path": file}).IsError {
							b.Fatal("the read failed")
						}
						took[i] = append(took[i], time.Since(start).Seconds()*1000)
					}
				}
				slices.Sort(took[0])
				slices.Sort(took[1])
				direct, proxied := took[0][b.N/2], took[1][b.N/2]
				b.ReportMetric(direct, "direct-ms")
				b.ReportMetric(proxied-direct, "added-ms")
			})
		}
	}
}
