//go:build e2e

package mcp_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// sizes are of the JSON that the policy is asked about.
var sizes = []struct {
	name  string
	bytes int
}{{"small", 32}, {"1MiB", 1 << 20}, {"10MiB", 10 << 20}}

// text returns lines that take about that many bytes as a JSON string.
func text(bytes int) string { return strings.Repeat("some more text\n", bytes/16) }

// medians takes turns between the ways, so that all meet the same load, and returns the milliseconds of each.
func medians(b *testing.B, ways ...func()) []float64 {
	took := make([][]float64, len(ways))
	for b.Loop() {
		for i, way := range ways {
			start := time.Now()
			way()
			took[i] = append(took[i], time.Since(start).Seconds()*1000)
		}
	}
	b.ReportMetric(0, "ns/op")
	var middle []float64
	for _, times := range took {
		slices.Sort(times)
		middle = append(middle, times[len(times)/2])
	}
	return middle
}

func BenchmarkHook(b *testing.B) {
	url, _ := serve(b)
	run := func(name, event, want string, flags ...string) {
		b.Run(name, func(b *testing.B) {
			b.ReportMetric(medians(b, func() {
				hook := exec.CommandContext(b.Context(), acsd, append([]string{"hook", "claude-code"}, flags...)...)
				hook.Stdin = strings.NewReader(event)
				if said, err := hook.Output(); err != nil || !strings.Contains(string(said), want) {
					b.Fatalf("%v: %.200s", err, said)
				}
			})[0], "ms")
		})
	}
	run("call", payload(b, "claude-code", "call", "plain"), "", "--url", url)
	run("call--default-policy", payload(b, "claude-code", "call", "plain"), "", "--default-policy")
	for _, size := range sizes[1:] {
		result := func(last string) string {
			output, _ := json.Marshal(text(size.bytes) + last)
			return strings.Replace(payload(b, "claude-code", "result", "X"), `"stdout": "X"`, `"stdout": `+string(output), 1)
		}
		run(size.name, result("unusual"), "warning", "--url", url)
		run(size.name+"-masked", result("hunter2"), "[masked]", "--url", url)
	}
}

func BenchmarkProxy(b *testing.B) {
	url, _ := serve(b)
	for _, size := range sizes {
		for _, flags := range [][]string{{"--url", url}, {"--policies", policies}} {
			b.Run(size.name+flags[0], func(b *testing.B) {
				dir := b.TempDir()
				file := filepath.Join(dir, "file")
				must(b, os.WriteFile(file, []byte(text(size.bytes/2)), 0o600)) // the result holds it twice
				read := func(session *mcp.ClientSession) func() {
					return func() {
						if call(b, session, "read_text_file", map[string]string{"path": file}).IsError {
							b.Fatal("the read failed")
						}
					}
				}
				ms := medians(b, read(connect(b, "2025-11-25", filesystem(dir))), read(connect(b, "2025-11-25", behindProxy(dir, flags...))))
				b.ReportMetric(ms[0], "direct-ms")
				b.ReportMetric(ms[1]-ms[0], "added-ms")
			})
		}
	}
}
