package replay

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"acsd/internal/engine"
	"acsd/internal/store"
)

func TestAStreamEndsWithItsCause(t *testing.T) {
	for stream, want := range map[string]string{
		"{}\n\n{\"a\": \n":                  "in:3: the input ends inside the JSON value that starts here",
		"{}\n{\n\"a\": 1,\n}":               "in:2: invalid JSON: ",
		"{\"a\":\n{}\n{}\n":                 "on line 3",
		"{},\n{}":                           "in:1: invalid JSON: invalid character ','",
		"input: hello\n":                    "in:1: invalid JSON: invalid character 'i'",
		"{}\n\"" + strings.Repeat("a", 200): "in:2: this JSON value is over the limit of 100 bytes",
		"\xff\xfe{\x00}\x00\n\x00":          "EOF", // UTF-16, as PowerShell redirects
	} {
		documents := newDocuments("in", strings.NewReader(stream), 100)
		var err error
		for err == nil {
			_, _, err = documents.next()
		}
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q ended with %q, want %q", stream, err, want)
		}
	}
}

// However a stream arrives, each document is whole and on the line that it is said to be.
func FuzzDocuments(f *testing.F) {
	f.Add("\n{\"a\": \"}\\\"\"}\r\n\r\n[\n1]{} 7\n")
	f.Fuzz(func(t *testing.T, stream string) {
		stream = " " + stream // so that it has no byte order mark
		documents, offset := newDocuments("in", iotest.OneByteReader(strings.NewReader(stream)), 1<<20), 0
		for {
			document, line, err := documents.next()
			if errors.Is(err, io.EOF) && strings.TrimSpace(stream[offset:]) != "" {
				t.Fatalf("%q was passed over", stream[offset:])
			}
			if err != nil {
				return
			}
			offset += strings.Index(stream[offset:], string(document))
			if want := 1 + strings.Count(stream[:offset], "\n"); line != want || !json.Valid(document) {
				t.Fatalf("%q is on line %d, not %d", document, want, line)
			}
			offset += len(document)
		}
	})
}

var settings = engine.Settings{Timeout: time.Minute, MaxSnapshotBytes: 1 << 20, MaxPolicyOutputBytes: 1 << 20, MaxEvalMemoryBytes: 1 << 26}

func newReplay(tb testing.TB, out io.Writer) *Replay {
	revision, err := store.Load(tb.Context(), "", settings.StoreOptions())
	if err != nil {
		tb.Fatal(err)
	}
	return New(revision, settings, Options{Checkpoint: "input"}, out, io.Discard)
}

func TestEachAnswerComesBeforeTheNextQuestion(t *testing.T) {
	questions, asking := io.Pipe()
	answers, answering := io.Pipe()
	r, done := newReplay(t, answering), make(chan error, 1)
	go func() { done <- r.Read(t.Context(), "in", questions) }()
	reader := bufio.NewReader(answers)
	for _, turn := range [][2]string{{`{"input": "hello"}`, `"allow"`}, {`{}`, `"deny"`}} {
		_, _ = io.WriteString(asking, turn[0]+"\n")
		if answer, err := reader.ReadString('\n'); err != nil || !strings.Contains(answer, turn[1]) {
			t.Fatalf("%s got %s (%v)", turn[0], answer, err)
		}
	}
	asking.Close()
	if err := <-done; err != nil {
		t.Fatal(err)
	}
}

func BenchmarkStream(b *testing.B) {
	stream := bytes.Repeat([]byte(`{"input": "Where is my order?"}`+"\n"), 1000)
	r := newReplay(b, io.Discard)
	b.SetBytes(int64(len(stream)))
	for b.Loop() {
		if err := r.Read(b.Context(), "in", bytes.NewReader(stream)); err != nil {
			b.Fatal(err)
		}
	}
}
