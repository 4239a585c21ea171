package manifest_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"acsd/internal/fetch"
	"acsd/internal/fetch/fetchtest"
	"acsd/internal/manifest"
	"acsd/internal/source"
	"acsd/internal/value"
)

const (
	version = "agent_control_specification_version: 0.3.1-beta\n"
	minimal = version + "policies: {p: {type: test}}\nintervention_points: {input: {policy_target: $.input, policy: {id: p}}}\n"
)

func tree(files map[string]string) *source.Tree {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return source.NewTree(".", fsys)
}

// summary names what a manifest defines.
func summary(m *manifest.Manifest) string {
	names := slices.Concat(slices.Sorted(maps.Keys(m.Policies)), slices.Sorted(maps.Keys(m.Tools)))
	for _, name := range slices.Sorted(maps.Keys(m.Points)) {
		for _, annotation := range m.Points[name].Annotations {
			name += "+" + annotation.Name
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func cases(t testing.TB) source.Node {
	text, _ := os.ReadFile("testdata/cases.yaml")
	doc, err := source.Decode("cases.yaml", "cases.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// expand fills in the shorthands of testdata/cases.yaml. A file may pin any that sorts after it.
func expand(files source.Node) map[string]string {
	expanded, shorthands := map[string]string{}, []string{"MINIMAL\n", minimal, "VERSION\n", version}
	for _, file := range slices.Backward(files.Members()) {
		name := file.Key.Str()
		expanded[name] = strings.NewReplacer(shorthands...).Replace(file.Value.Str())
		shorthands = append(shorthands, "PIN("+name+")", fetchtest.Pin(expanded[name]))
	}
	return expanded
}

func TestCases(t *testing.T) {
	for name, c := range cases(t).Entries() {
		t.Run(name, func(t *testing.T) {
			files, served := expand(c.Member("files")), map[string]string{}
			for name, text := range files {
				served["/"+name] = text
			}
			m, err := manifest.Load(t.Context(), tree(files), fetchtest.Files(t, served), "m.yaml")
			problems, _ := errors.AsType[source.Problems](err)
			if want := c.Get("problems").Items(); len(problems) != len(want) || strings.Contains(fmt.Sprint(err), "SECRET") {
				t.Fatalf("got %v", err)
			}
			for i, want := range c.Get("problems").Items() {
				if where, what, _ := strings.Cut(want.Str(), " "); !strings.HasPrefix(problems[i].Error(), where) || !strings.Contains(problems[i].Message, what) {
					t.Errorf("got %v, want %s", problems[i], want)
				}
			}
			if err == nil && summary(m) != c.Get("defines").Str() {
				t.Errorf("defines %s", summary(m))
			}
		})
	}
}

func TestExtendsIsBounded(t *testing.T) {
	client := fetchtest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/deep"):
			fmt.Fprintf(w, "%sextends: [%sp]", version, r.URL.Path)
		case strings.HasPrefix(r.URL.Path, "/wide"):
			fmt.Fprintf(w, "%sextends: [%[2]sa, %[2]sb, %[2]sc]", version, r.URL.Path)
		default:
			fmt.Fprint(w, minimal, strings.Repeat("\n", fetch.MaxTextBytes))
		}
	})
	for path, want := range map[string]string{"deep": "16 levels", "wide": "64 manifests", "large": "over the limit of 4194304 bytes"} {
		reference, _ := fetch.NewReference("https://example.com/"+path, nil)
		if _, err := manifest.LoadURL(t.Context(), tree(nil), client, reference); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestInline(t *testing.T) {
	for text, valid := range map[string]bool{
		minimal: true, minimal + "extends: []": true, minimal + "extends: [base.yaml]": false,
		minimal + "extends: 'https://example.com/m.yaml'": false, version: false,
	} {
		doc, _ := source.Decode("m.yaml", "m.yaml", []byte(text))
		if _, err := manifest.Inline(doc.Value); (err == nil) != valid {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, os.ErrPermission }

// FuzzManifest holds that any text either loads soundly, and then alike as JSON and inline, or has located problems.
func FuzzManifest(f *testing.F) {
	for _, c := range cases(f).Entries() {
		for _, text := range expand(c.Member("files")) {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		load := func(name, text string) (*manifest.Manifest, error) {
			return manifest.Load(t.Context(), tree(map[string]string{name: text, "base.yaml": minimal}), fetch.Client{Transport: offline{}}, name)
		}
		_, _ = load("m.json", text)
		m, err := load("m.yaml", text)
		if err != nil {
			if problems, ok := errors.AsType[source.Problems](err); !ok || problems[0].File == "" {
				t.Fatalf("a problem has no place: %v", err)
			}
			return
		}
		for name, point := range m.Points {
			if point.Target.Root != value.Snapshot || !m.Policies[point.Binding.Get("id").Str()].Defined() {
				t.Fatalf("%s is unsound", name)
			}
		}
		doc, _ := source.Decode("m.yaml", "m.yaml", []byte(text))
		if again, err := load("m.json", doc.String()); err != nil || summary(again) != summary(m) {
			t.Fatalf("as JSON: %v", err)
		}
		if _, err := manifest.Inline(doc.Value); (err == nil) != (doc.Get("extends").Len() == 0) {
			t.Fatalf("inline: %v", err)
		}
	})
}

func TestOnlyTheFirstUndefinedNamesGetASuggestion(t *testing.T) {
	var points strings.Builder
	for i := range 100 {
		fmt.Fprintf(&points, "c%d: {policy: {id: egres}},", i)
	}
	doc, _ := source.Decode("", "", []byte("{policies: {egress: {}}, intervention_points: {"+points.String()+"}}"))
	_, err := manifest.Inline(doc.Value)
	if text := fmt.Sprint(err); strings.Count(text, "is not defined") != 100 || strings.Count(text, `did you mean "egress"`) != 20 {
		t.Errorf("got %.500s", text)
	}
}
