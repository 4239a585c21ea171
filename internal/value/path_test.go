package value_test

import (
	"errors"
	"strings"
	"testing"

	"acsd/internal/value"
)

const pathDocument = `{"a":[1,{"b":null}],"a.b":2,"é \"]":3,"0":4}`

func TestPathsResolve(t *testing.T) {
	root, _ := value.Parse([]byte(pathDocument))
	for text, want := range map[string]any{
		`$.a[1].b`: "null", `$snap["a.b"]`: "2", `$pi["\u00e9 \"]"]`: "3", `$tool.0`: "4", `$policy_target.a[00]`: "1",
		`$.b`: value.ErrPathMissing, `$.a[2]`: value.ErrPathMissing,
		`$.a.b`: value.ErrPathMismatch, `$snap[0]`: value.ErrPathMismatch, `$.a[1].b.c`: value.ErrPathMismatch,
	} {
		path, err := value.ParsePath(text)
		if err != nil {
			t.Fatal(text, err)
		}
		got, err := path.Resolve(root)
		if wantErr, fails := want.(error); fails && !errors.Is(err, wantErr) || !fails && got.String() != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

var malformedPaths = []string{
	``, `a`, `$snapshot`, `$target`, `$[0]`, `$.`, `$..a`, `$.a]`, `$.a[`, `$.a[]`, `$.a[-1]`, `$.a[+1]`, `$.a[*]`, `$.a['b']`,
	`$.a["b"`, `$.a["b\"]`, `$.a["b"]c`, `$.a[99999999999999999999]`, ` $.a`,
}

func TestMalformedPathsAreRefused(t *testing.T) {
	for _, text := range malformedPaths {
		if _, err := value.ParsePath(text); err == nil {
			t.Errorf("%q parses", text)
		}
	}
}

// FuzzPath holds that a path means what its plainest spelling does, and that it replaces exactly what it resolves to.
func FuzzPath(f *testing.F) {
	for _, text := range append([]string{`$`, `$.a[1].b`, `$snap["a.b"]`, `$pi["\u00e9 \"]"]`}, malformedPaths...) {
		f.Add(text, pathDocument)
	}
	f.Fuzz(func(t *testing.T, text, document string) {
		path, err := value.ParsePath(text)
		if err != nil {
			return
		}
		var plain strings.Builder
		for _, step := range path.Steps {
			plain.WriteString("[" + step.String() + "]")
		}
		again, err := value.ParsePath(string(path.Root) + plain.String())
		if err != nil || path.String() != text || !value.Equal(value.Array(again.Steps...), value.Array(path.Steps...)) {
			t.Fatalf("%s is not the same path: %v", plain.String(), err)
		}
		root, err := value.Parse([]byte(document))
		if err != nil {
			return
		}
		before := root.String()
		old, resolveErr := path.Resolve(root)
		changed, err := path.Replace(root, value.String("new"))
		if (err == nil) != (resolveErr == nil) || root.String() != before {
			t.Fatalf("resolving gives %v, replacing gives %v, and the document is now %v", resolveErr, err, root)
		} else if err != nil {
			return
		}
		now, _ := path.Resolve(changed)
		if restored, _ := path.Replace(changed, old); now.Str() != "new" || restored.String() != before {
			t.Fatalf("it became %v", changed)
		}
	})
}
