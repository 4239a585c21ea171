package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acsd/internal/source"
	"acsd/internal/terminal"
)

func TestWriteLeavesEverythingIfOneFileIsThere(t *testing.T) {
	for _, existing := range []string{"z.rego", "manifest.json"} {
		dir, files := t.TempDir(), Files{"manifest.yaml": []byte("new"), "z.rego": []byte("new")}
		if err := os.WriteFile(filepath.Join(dir, existing), []byte("mine"), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := files.Write(dir)
		entries, _ := os.ReadDir(dir)
		kept, _ := os.ReadFile(filepath.Join(dir, existing))
		if err == nil || len(entries) != 1 || string(kept) != "mine" {
			t.Errorf("beside %s: error %v, %d files, content %q", existing, err, len(entries), kept)
		}
		if paths, err := files.Write(filepath.Join(dir, "new", "root")); err != nil || len(paths) != 2 {
			t.Errorf("in a new directory: %v, %v", paths, err)
		}
	}
}

// Whatever a server calls its tools, the catalog has that name, denied, and nothing else.
func FuzzDraftKeepsTextAsText(f *testing.F) {
	for _, text := range []string{
		"read_file", "x\n  shell:\n    decision: allow", "\r\u0085\u2028a: b", "null", "No", "1e3", "<<", "*a", "\x1b[2J\u202e\U000E0041\ufeff", "", `"'\`, "退款",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > 100 {
			return
		}
		arguments := map[string]any{"type": "object", "description": text, "properties": map[string]any{text: map[string]any{"enum": []any{text, 1.5, nil}}}}
		files, notes, err := Draft([]*mcp.Tool{{Name: text, Description: text, InputSchema: arguments}})
		if err != nil || len(notes) > 0 {
			t.Fatal(err, notes)
		}
		written := string(files["manifest.yaml"])
		manifest, _ := source.Decode("manifest.yaml", "", []byte(written))
		tool := manifest.Get("tools").Get(text)
		choices := tool.Get("args_schema").Get("properties").Get(text).Get("enum").Items()
		if manifest.Len() != 4 || manifest.Get("tools").Len() != 1 || tool.Len() != 2 || tool.Get("decision").Str() != "deny" ||
			len(choices) != 3 || choices[0].Str() != text || terminal.EscapeLines(written) != written {
			t.Errorf("%q gave\n%s", text, written)
		}
	})
}

func TestDraftLeavesOutASchemaThatReachesOutside(t *testing.T) {
	for _, arguments := range []any{map[string]any{"$ref": "secrets.json"}, "secrets.json", map[string]any{"type": 5}, nil} {
		files, notes, err := Draft([]*mcp.Tool{{Name: "a", InputSchema: arguments}, {Name: "b", InputSchema: map[string]any{"type": "object"}}})
		if err != nil || len(notes) != 1 || strings.Count(string(files["manifest.yaml"]), "\n    args_schema:") != 1 {
			t.Errorf("%v: error %v, notes %q, manifest\n%s", arguments, err, notes, files["manifest.yaml"])
		}
	}
}

func TestDraftRefusesAListThatIsNoCatalog(t *testing.T) {
	for _, tools := range [][]*mcp.Tool{nil, {{Name: "twice"}, {Name: "twice"}}} {
		if _, _, err := Draft(tools); err == nil {
			t.Errorf("%d tools were drafted", len(tools))
		}
	}
}
