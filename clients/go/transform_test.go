package acsd

import (
	"fmt"
	"testing"

	"acsd/internal/value"
)

// FuzzParsePath holds the client to the server's reading of every policy target that the server accepts.
func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{"$", "$snap", "$.snap", `$snap["a.\"b"][10].c d`, "$.a[01]", "$.a\nb", "$tool.a", "$.a["} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parsePath(text)
		want, serverErr := value.ParsePath(text)
		if serverErr != nil || want.Root != value.Snapshot {
			return
		}
		var steps path
		for _, step := range want.Steps {
			if index, ok := step.Int64(); ok {
				steps = append(steps, int(index))
			} else {
				steps = append(steps, step.Str())
			}
		}
		if err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", steps) {
			t.Errorf("%q: got %#v, %v; want %#v", text, got, err, steps)
		}
	})
}
