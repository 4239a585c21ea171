package value_test

import (
	"fmt"
	"strings"
	"testing"

	"acsd/internal/value"
)

func documents(b *testing.B, each func(b *testing.B, text []byte, v value.Value)) {
	row := `{"id":"G-17","tenant":"green","total":4200,"status":"paid","labels":["public","internal"]}`
	line := `The order was shipped on time, and the café asked about a \"refund\" for the previous item.\n`
	for _, doc := range [][2]string{
		{"call", `{"snapshot":{"envelope":{"agent":{"id":"support","version":"1.4.2"},"timestamp":"2026-09-14T10:00:00Z"},"tool_call":{"name":"read","args":` + row + `}}}`},
		{"rows", "[" + strings.Repeat(row+",", 200) + row + "]"},
		{"text", fmt.Sprintf(`{"text":"%s"}`, strings.Repeat(line, 200))},
	} {
		b.Run(doc[0], func(b *testing.B) {
			b.SetBytes(int64(len(doc[1])))
			b.ReportAllocs()
			each(b, []byte(doc[1]), parse(b, doc[1]))
		})
	}
}

func BenchmarkParse(b *testing.B) {
	documents(b, func(b *testing.B, text []byte, _ value.Value) {
		for b.Loop() {
			_, _ = value.Parse(text)
		}
	})
}

// BenchmarkIdentity hashes a document twice over, as a policy input holds its target.
func BenchmarkIdentity(b *testing.B) {
	documents(b, func(b *testing.B, _ []byte, v value.Value) {
		input := value.Object(value.Field("policy_target", v), value.Field("snapshot", v))
		for b.Loop() {
			value.Identity(input)
		}
	})
}
