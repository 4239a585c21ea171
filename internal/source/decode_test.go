package source_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"acsd/internal/source"
	"acsd/internal/value"
)

func decode(name, text string) (source.Node, error) { return source.Decode(name, name, []byte(text)) }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, clean := range map[string]string{
		"m.yml":  "a:\n  - 1\n  - b: |\n      x\n      é\n",
		"m.json": "{\"a\": [\n1,\n{\"b\": \"x\\né\\n\"}]}\n",
	} {
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for _, text := range []string{clean, crlf, "\uFEFF" + crlf, utf16, clean + "\n\n"} {
			doc, err := decode(name, text)
			if err != nil || doc.String() != `{"a":[1,{"b":"x\né\n"}]}` {
				t.Fatalf("%q: got %v, %v", text, doc.Value, err)
			}
			if got := doc.Member("a").Elements()[1].Member("b").Member("c").Errorf("no").Error(); got != name+":3: a[1].b.c: no" {
				t.Errorf("%q: got %s", text, got)
			}
		}
	}
}

func TestYAMLValues(t *testing.T) {
	for text, want := range map[string]string{
		"[yes, no, on, 2026-01-02, '1', ~, True]":                   `["yes","no","on","2026-01-02","1",null,true]`,
		"[0x10, 0o17, +1, .5, 1e3, 123456789012345678901234567890]": `[16,15,1,0.5,1000.0,123456789012345678901234567890]`,
		"---\n1: a\n---\n": `{"1":"a"}`,
		"[&a {x: 1, y: 1}, &b {x: 2, z: 2}, {<<: [*a, *b], y: 3}, *b]": `[{"x":1,"y":1},{"x":2,"z":2},{"x":1,"y":3,"z":2},{"x":2,"z":2}]`,
	} {
		if doc, err := decode("m.yaml", text); err != nil || doc.String() != want {
			t.Errorf("%q: got %v, %v", text, doc.Value, err)
		}
	}
}

func TestProblemsHaveLines(t *testing.T) {
	bomb, wide := "a0: &a0 [x, 1]\n", ""
	for i := range 1000 {
		wide += fmt.Sprintf("k%d,", i)
	}
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range [][]string{
		{"m.yaml", "# Later.\n", "m.yaml:1: the file is empty"},
		{"m.yaml", "a: 1\n\tb: 2\n", "m.yaml:2: invalid YAML"},
		{"m.yaml", "a: 1\n---\nb: 2\n", "m.yaml:2: a second YAML document"},
		{"m.yaml", "a: \xff\n", "m.yaml:1: invalid YAML"},
		{"m.yaml", "a: &a\n  - *a\n", "m.yaml:2: the alias *a is inside its own anchor"},
		{"m.yaml", "a: &a {" + wide + "}\nb: {<<: [" + strings.Repeat("*a,", 1001) + "]}", "m.yaml:2: << is over the limit"},
		{"m.yaml", bomb, "m.yaml:1: size is over the limit"},
		{"m.yaml", strings.Repeat("[", 100) + strings.Repeat("]", 100), "m.yaml:1: nesting is over the limit"},
		{
			"m.yaml", "a: 1\na: 2\nb: 017\nc: .inf\nd: !Ref x\ne: {<<: 1}\nf: {[1]: 2}\ng: !!bool maybe\n",
			`m.yaml:2: duplicate key "a", first on line 1`, "m.yaml:3: 017 may be octal", "m.yaml:4: .inf is not a number",
			"m.yaml:5: the tag !Ref", "m.yaml:6: << merges only mappings", "m.yaml:7: a key must be", "m.yaml:8: maybe is not",
		},
		{"m.json", "{\n\"a\": 1,\n\"a\": 2}", `m.json:3: duplicate key "a"`},
		{"m.json", "{\n\"a\": 1,\n}", "m.json:3: "},
		{"m.json", "{}\n{}", "m.json:2: "},
		{"m.json", "", "m.json:1: "},
	} {
		_, err := decode(c[0], c[1])
		got, want := strings.Split(fmt.Sprint(err), "\n"), c[2:]
		for i := range want {
			if len(got) != len(want) || !strings.HasPrefix(got[i], want[i]) {
				t.Errorf("%.60q: got %v, want %s", c[1], err, want[i])
			}
		}
	}
}

func TestNodeChecks(t *testing.T) {
	doc, _ := decode("sub/m.yaml", "qeury: x\nowner: ' '\n\"a.b\": ../data\n")
	for _, c := range []struct {
		err  error
		want string
	}{
		{doc.Open("query", "a.b"), `sub/m.yaml:1: qeury: unknown member; did you mean "query"?`},
		{doc.Open("bundle"), "<nil>"},
		{doc.Closed("qeury", "a.b"), "sub/m.yaml:2: owner: unknown member; choose from qeury, a.b"},
		{doc.Member("owner").Optional(value.StringKind), "sub/m.yaml:2: owner: must not be blank"},
		{doc.Member("absent").Optional(value.StringKind), "<nil>"},
		{doc.Member("a.b").Required(value.ArrayKind), `sub/m.yaml:3: ["a.b"]: must be of type array, not string`},
	} {
		if fmt.Sprint(c.err) != c.want {
			t.Errorf("got %v, want %s", c.err, c.want)
		}
	}
	if got := doc.Member("a.b").Path(); got != "data" {
		t.Errorf("the path is %s", got)
	}
}

func TestATabInTheIndentIsNamed(t *testing.T) {
	for text, named := range map[string]bool{"a:\n  b: 1\n\tc: 2": true, "a:\n  b: [": false} {
		if _, err := decode("m.yaml", text); err == nil || strings.Contains(err.Error(), "line 3 is indented with") != named {
			t.Errorf("%q: %v", text, err)
		}
	}
}
