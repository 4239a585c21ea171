//go:build unix

package policies_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"acsd/internal/acsdtest"
	"acsd/internal/engine"
	"acsd/internal/store"
	"acsd/internal/verdict"
)

const (
	prose  = "The order was shipped on 2026-09-14, and the customer asked about a refund of 4200 for the previous item.\n"
	source = "func login(user string, password string) error {\n\ttoken := newToken(user) // see docs/auth.md\n" +
		"\tif err := store.Save(ctx, user, token); err != nil {\n\t\treturn fmt.Errorf(\"saving: %w\", err)\n\t}\n\treturn nil\n}\n"
	card = "Paid with 4111 1111 1111 1111. "
)

type object = map[string]any

// workload is a snapshot of about the size that it is given, and its verdict under the default policy.
type workload struct {
	name, checkpoint string
	want             verdict.Decision
	snapshot         func(size int) object
}

var workloads = []workload{
	{"transcript", "pre_model_call", verdict.Allow, func(size int) object { return transcript(size, fill(prose, 2000)) }},
	{"transcript of code", "pre_model_call", verdict.Allow, func(size int) object { return transcript(size, fill(source, 2000)) }},
	{"card in every message", "pre_model_call", verdict.Transform, func(size int) object { return transcript(size, fill(prose, 2000)+card) }},
	{"page", "post_tool_call", verdict.Allow, func(size int) object { return object{"tool_result": fill(prose, size)} }},
	{"page with a card", "post_tool_call", verdict.Transform, func(size int) object { return object{"tool_result": fill(prose, size) + card} }},
	{"rows", "post_tool_call", verdict.Allow, func(size int) object { return rows(size, "left at the door") }},
	{"rows and a card", "post_tool_call", verdict.Transform, func(size int) object {
		return object{"tool_result": []any{rows(size, "left at the door"), card}}
	}},
	{"card in every row", "post_tool_call", verdict.Transform, func(size int) object { return rows(size/10, card) }},
	{"file written by a command", "pre_tool_call", verdict.Allow, func(size int) object {
		return command("cat > login.go <<'EOF'\n" + fill(source, size) + "EOF")
	}},
	{"many files written", "pre_tool_call", verdict.Allow, func(size int) object {
		return command(fill("cat > login.go <<'EOF'\n"+source+"EOF\n", size/10))
	}},
	{"script", "pre_tool_call", verdict.Deny, func(size int) object {
		return command(fill("rm -rf 'build/a b' && make -j4 | tee build.log\n", size/100) + "rm -rf /")
	}},
}

func fill(text string, size int) string { return strings.Repeat(text, size/len(text)+1) }

func command(text string) object {
	return object{"tool_call": object{"name": "bash", "args": object{"command": text}}}
}

func transcript(size int, content string) object {
	messages := make([]object, size/len(content)+1)
	for i := range messages {
		messages[i] = object{"role": []string{"user", "assistant", "tool"}[i%3], "content": fmt.Sprint(i, ". ", content)}
	}
	return object{"model_request": object{"model": "m", "messages": messages}}
}

func rows(size int, note string) object {
	result := make([]object, size/(len(note)+70))
	for i := range result {
		result[i] = object{"id": fmt.Sprint("G-", i), "total": i, "labels": []string{"public", "paid"}, "note": fmt.Sprint(note, "#", i)}
	}
	return object{"tool_result": result}
}

// decider returns a function that decides the snapshot under a policy root, and the snapshot's size.
func decider(tb testing.TB, root, checkpoint string, snapshot object, want verdict.Decision) (func(), int) {
	settings := defaults(tb)
	settings.Timeout *= 30 // speed is for the benchmarks to judge
	revision, err := store.Load(tb.Context(), root, settings.StoreOptions())
	if err != nil {
		tb.Fatal(err)
	}
	body, _ := json.Marshal(snapshot)
	parsed, err := engine.ParseBody(body)
	if err != nil {
		tb.Fatal(err)
	}
	e := engine.New(settings)
	return func() {
		got := e.Decide(tb.Context(), revision, &engine.Request{Checkpoint: checkpoint, Snapshot: parsed}).Verdict
		if got.Decision != want || verdict.IsReserved(got.Reason) {
			tb.Fatalf("got %v (%s: %s), want %v", got.Decision, got.Reason, got.Message, want)
		}
	}, len(body)
}

// cpuTime is steadier than the clock on a busy machine.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func measure(b *testing.B, root, checkpoint string, snapshot object, want verdict.Decision) {
	decide, size := decider(b, root, checkpoint, snapshot, want)
	decide() // the patterns' automata are built on first use
	start := cpuTime()
	b.ReportAllocs()
	for b.Loop() {
		decide()
	}
	each := (cpuTime() - start).Seconds() / float64(b.N)
	b.ReportMetric(each*1e6, "cpu-µs/op")
	b.ReportMetric(float64(size)/1e6/each, "MB/cpu-s")
}

// BenchmarkSchemas decides a refund under the example's manifest, with each of its schemas and without.
func BenchmarkSchemas(b *testing.B) {
	const example = "../examples/refund"
	manifest, err := os.ReadFile(example + "/manifest.yaml")
	acsdtest.Must(b, err)
	snapshot := object{
		"caller":    object{"tenant": "green", "user": "u-17"},
		"order":     object{"id": "G-1", "tenant": "green", "owner": "u-17", "minor_units": 8400, "currency": "USD", "refundable": true},
		"tool_call": object{"name": "refund_order", "args": object{"order_id": "G-1", "minor_units": 4200, "currency": "USD"}},
	}
	for name, off := range map[string][]string{"none": {"args", "snapshot"}, "arguments": {"snapshot"}, "snapshot": {"args"}, "both": nil} {
		b.Run(name, func(b *testing.B) {
			root := b.TempDir()
			acsdtest.Must(b, os.CopyFS(root, os.DirFS(example)))
			// Under another name a schema is still hashed with its tool, so only the check differs.
			text := string(manifest)
			for _, kind := range off {
				text = strings.ReplaceAll(text, kind+"_schema:", "unchecked:")
			}
			acsdtest.Files{"manifest.yaml": text}.Write(b, root)
			measure(b, root, "pre_tool_call", snapshot, verdict.Escalate)
		})
	}
}

func BenchmarkDefault(b *testing.B) {
	run := func(name, checkpoint string, snapshot object, want verdict.Decision) {
		b.Run(name, func(b *testing.B) { measure(b, "", checkpoint, snapshot, want) })
	}
	run("question", "input", object{"input": "Where is my order?"}, verdict.Allow)
	run("call", "pre_tool_call", object{"tool_call": object{"name": "read_order", "args": object{"order_id": "G-1"}}}, verdict.Allow)
	run("command", "pre_tool_call", command("go test ./... 2>&1 | tail -20"), verdict.Allow)
	run("removal", "pre_tool_call", command("rm -rf node_modules && npm ci"), verdict.Allow)
	for _, w := range workloads {
		for _, mib := range []int{1, 10} {
			run(fmt.Sprintf("%s/%dMiB", w.name, mib), w.checkpoint, w.snapshot(mib<<20), w.want)
		}
	}
}
