package builtins

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/value"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/builtins.md")

func TestEveryBuiltinIsReviewed(t *testing.T) {
	for _, b := range ast.DefaultBuiltins {
		if _, reviewed := table()[b.Name]; !reviewed {
			t.Errorf("%s has no row; read its source and add one to table.go", b.Name)
		}
	}
	for name := range table() {
		if ast.BuiltinMap[name] == nil {
			t.Errorf("%s has a row but is not in OPA", name)
		}
	}
}

func TestBindReportsWhatCanNeverWork(t *testing.T) {
	var x value.Value
	for _, c := range []struct {
		name  string
		known []value.Value
		want  string
	}{
		{"http.send", []value.Value{x}, "network"},
		{"net.lookup_ip_addr", []value.Value{x}, "network"},
		{"opa.runtime", nil, "environment"},
		{"rand.intn", []value.Value{x, x}, "random"},
		{"uuid.rfc4122", []value.Value{x}, "random"},
		{"strings.render_template", []value.Value{x, x}, "loop"},
		{"no.such", nil, "not a builtin"},
		{"uuid.parse", []value.Value{x}, ""},
		{"regex.match", []value.Value{term("`(?<=a)b`"), x}, "invalid regular expression"},
		{"regex.match", []value.Value{term("`a(b`"), x}, "`a(b`"},
		{"regex.match", []value.Value{term("`a(b)`"), x}, ""},
		{"regex.match", []value.Value{x, term("`(`")}, ""},
		{"regex.replace", []value.Value{x, term("`[`"), x}, "invalid regular expression"},
		{"regex.is_valid", []value.Value{term("`[`")}, ""},
		{"glob.match", []value.Value{term(`"{a"`), term(`[]`), x}, "not valid"},
		{"glob.match", []value.Value{term(`"{a}"`), term(`[]`), x}, ""},
		{"io.jwt.encode_sign", []value.Value{term(`{"alg": "ES256"}`), x, x}, "random"},
		{"io.jwt.encode_sign", []value.Value{term(`{"alg": "HS256"}`), x, x}, ""},
	} {
		_, err := Bind(c.name, c.known, Options{})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("Bind(%s, %v) = %v, want %q", c.name, c.known, err, c.want)
		}
	}
}

func TestOnlyPureBuiltinsFold(t *testing.T) {
	for name, want := range map[string]bool{
		"concat": true, "regex.match": true, "time.parse_rfc3339_ns": true,
		"time.now_ns": false, "io.jwt.decode_verify": false, "crypto.x509.parse_and_verify_certificates": false,
		"trace": false, "http.send": false, "no.such": false,
	} {
		if Foldable(name) != want {
			t.Errorf("Foldable(%s) = %t", name, !want)
		}
	}
}

func TestDocsAreCurrent(t *testing.T) {
	const path, marker = "../../../../docs/builtins.md", "<!-- Generated below here: go test ./internal/dispatcher/rego/builtins -run Docs -update -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, tables, _ := strings.Cut(string(page), marker)
	want := docTable("Refused at load", "Why", func(b builtin) string { return b.refused }) +
		docTable("Allowed, with a limit or a difference", "Note", func(b builtin) string { return b.note }) +
		"\n## Allowed, within the limits on every call\n\n" + docNames(func(b builtin) bool { return b.refused+b.note == "" }) + "\n"
	if *update {
		err = os.WriteFile(path, []byte(prose+marker+want), 0o644)
	} else if tables != want {
		err = fmt.Errorf("%s is stale; run this test with -update", path)
	}
	if err != nil {
		t.Error(err)
	}
}

func docTable(title, column string, text func(builtin) string) string {
	out := fmt.Sprintf("\n## %s\n\n| Builtins | %s |\n|---|---|\n", title, column)
	written := map[string]bool{"": true}
	for _, name := range slices.Sorted(maps.Keys(table())) {
		if s := text(table()[name]); !written[s] {
			written[s] = true
			sentence := strings.ToUpper(s[:1]) + strings.TrimSuffix(s[1:], ".") + "."
			out += fmt.Sprintf("| %s | %s |\n", docNames(func(b builtin) bool { return text(b) == s }), sentence)
		}
	}
	return out
}

func docNames(listed func(builtin) bool) string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(table())) {
		if !listed(table()[name]) {
			continue
		}
		if infix := ast.BuiltinMap[name].Infix; infix != "" {
			names = append(names, fmt.Sprintf("`%s` (`%s`)", name, infix))
		} else {
			names = append(names, "`"+name+"`")
		}
	}
	return strings.Join(names, ", ")
}
