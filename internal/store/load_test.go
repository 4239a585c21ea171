package store_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"acsd/internal/acsdtest"
	"acsd/internal/engine"
	"acsd/internal/store"
	"acsd/internal/value"
)

var must = acsdtest.Must

func blocking(word string) acsdtest.Files {
	return acsdtest.Files{
		"manifest.yaml": acsdtest.Manifest("input"), "policy/p.rego": acsdtest.DenyIf("x in data.blocked"),
		"policy/data.json": fmt.Sprintf(`{"blocked": [%q]}`, word),
	}
}

func with(files acsdtest.Files, nameAndContent ...string) acsdtest.Files {
	files = maps.Clone(files)
	for i := 0; i < len(nameAndContent); i += 2 {
		if files[nameAndContent[i]] = nameAndContent[i+1]; nameAndContent[i+1] == "" {
			delete(files, nameAndContent[i])
		}
	}
	return files
}

func archive(t *testing.T, files acsdtest.Files) string {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	entries := tar.NewWriter(zipped)
	for name, content := range files {
		must(t, entries.WriteHeader(&tar.Header{Name: "/" + name, Size: int64(len(content))}))
		_, err := entries.Write([]byte(content))
		must(t, err)
	}
	must(t, entries.Close())
	must(t, zipped.Close())
	return packed.String()
}

var decider = engine.New(acsdtest.Settings())

// reason decides the snapshot {"x": word}, and returns "" for an allow.
func reason(t *testing.T, r *store.Revision, manifest, word string) string {
	request := engine.Request{Checkpoint: "input", Snapshot: value.Object(value.Field("x", value.String(word)))}
	if manifest != "" {
		request.Manifest = value.String(manifest)
	}
	return strings.TrimPrefix(decider.Decide(t.Context(), r, &request).Verdict.Reason, "runtime_error:")
}

func load(t *testing.T, path string) (*store.Revision, error) {
	return store.Load(t.Context(), path, acsdtest.Settings().StoreOptions())
}

func TestRootsAsPeopleLayThemOut(t *testing.T) {
	clean := blocking("rm")
	windows := acsdtest.Files{}
	for name, content := range clean {
		windows[name] = "\uFEFF" + strings.ReplaceAll(content, "\n", "\r\n") + "\r\n\r\n"
	}
	bundle := archive(t, acsdtest.Files{"p.rego": clean["policy/p.rego"], "data.json": clean["policy/data.json"]})
	for name, c := range map[string]struct {
		files acsdtest.Files
		path  string
	}{
		"a directory":      {clean, "."},
		"a file":           {clean, "manifest.yaml"},
		"Windows":          {windows, "."},
		"yml":              {with(clean, "manifest.yaml", "", "manifest.yml", clean["manifest.yaml"]), "."},
		"litter":           {with(clean, "policy/.p.rego.swp", "{", "policy/#p.rego#", "{", "policy/p.rego~", "{", "policy/._p.rego", "{", "policy/p_test.rego", "{"), "."},
		"an archive":       {acsdtest.Files{"root.tar.gz": archive(t, clean)}, "root.tar.gz"},
		"a tar bundle":     {acsdtest.Files{"manifest.yaml": strings.Replace(clean["manifest.yaml"], "./policy", "b.tar.gz", 1), "b.tar.gz": bundle}, "."},
		"a bundle outside": {with(clean, "manifest.yaml", "", "team/manifest.yaml", strings.Replace(clean["manifest.yaml"], "./policy", "../policy", 1)), "team"},
	} {
		r, err := load(t, filepath.Join(c.files.Write(t, t.TempDir()), c.path))
		if err != nil || reason(t, r, "", "rm") != "matched" || reason(t, r, "", "ls") != "" {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheRevisionIsADigestOfContent(t *testing.T) {
	id := func(files acsdtest.Files) string {
		r, err := load(t, files.Write(t, t.TempDir()))
		must(t, err)
		return r.ID
	}
	if id(blocking("a")) != id(with(blocking("a"), "audit.log", "1", ".git/HEAD", "1")) || id(blocking("a")) == id(blocking("b")) {
		t.Error("the revision must change with the policy, and with nothing else")
	}
}

func TestWhatWouldLetADenyRuleVanishDoesNotLoad(t *testing.T) {
	clean := blocking("rm")
	rule := func(body string) acsdtest.Files { return with(clean, "policy/p.rego", acsdtest.DenyIf(body)) }
	schemas := func(body string) acsdtest.Files {
		return with(rule(body), "manifest.yaml", strings.Replace(acsdtest.Manifest("pre_tool_call"), "{id: p}",
			"{id: p, snapshot_schema: {properties: {x: {}, tool: {}, caller: {properties: {tenant: {}}}}}}", 1)+
			"    tool_name_from: $.tool\ntools:\n  a: {args_schema: {properties: {amount: {}}}}\n  b: {args_schema: {properties: {order: {}}}}\n")
	}
	annotated := func(body string) acsdtest.Files {
		return with(rule(body), "manifest.yaml", clean["manifest.yaml"]+"annotators:\n  judge: {type: llm}\n")
	}
	inCedar := func(condition string) acsdtest.Files {
		manifest := regexp.MustCompile(`\{type: rego.*`).ReplaceAllString(annotated("")["manifest.yaml"], "{type: cedar, policy_path: p.cedar}")
		return acsdtest.Files{"manifest.yaml": manifest, "p.cedar": "forbid (principal, action, resource) when { " + condition + " };"}
	}
	for want, files := range map[string]acsdtest.Files{
		`p.rego:5: the policy input has no input.policy_target.valu;`:                       rule("target := input.policy_target; target.valu"),
		`p.rego:5: the policy reads the annotation jugde, which`:                            annotated("input.annotations.jugde.flagged"),
		`annotation judg, which the manifest does not declare; did you mean "judge"`:        inCedar("context has annotations.judg"),
		`annotation judges, which`:                                                          inCedar(`context has "annotations.judges"`),
		`p.rego:5: nothing defines data.blokced; did you mean "blocked"?`:                   rule("x in data.blokced"),
		`p.rego:5: nothing defines data.lib.bad`:                                            rule("data.lib.bad[x]"),
		`p.rego:5: the policy input has no input.tool_call; the host's fields are below`:    rule("input.tool_call.name"),
		`p.rego:5: the policy input has no input.policy_target.vaule; did you mean "value"`: rule("input.policy_target.vaule"),
		`p.rego:5: every tool's args_schema rules out the field amuont; did you mean`:       schemas("x.amuont > 1"),
		`p.rego:5: the snapshot_schema rules out the field caller.tenat; did you mean`:      schemas(`c := input.snapshot.caller; object.get(c, "tenat", 1) == 2`),
		`manifest.yaml:3: policies.p.query: nothing defines data.p.verdcit; did you mean`:   with(clean, "manifest.yaml", strings.Replace(clean["manifest.yaml"], "verdict", "verdcit", 1)),
		`data.blocked has another value`:                                                    with(clean, "policy/data.yaml", "blocked: []"),
		`policy/q.rego:2: `:                                                                 with(clean, "policy/q.rego", "package q\nallow if {"),
		`is also the manifest "default"`:                                                    with(clean, "manifest.yml", clean["manifest.yaml"]),
		`snapshot_schema: must be a JSON Schema`:                                            with(clean, "manifest.yaml", strings.Replace(clean["manifest.yaml"], "id: p", "id: p, snapshot_schema: ", 1)),
		`there is no manifest.yaml`:                                                         {"README.md": "nothing"},
		`unexpected EOF`:                                                                    with(clean, "manifest.yaml", strings.Replace(clean["manifest.yaml"], "./policy", "b.tgz", 1), "b.tgz", archive(t, clean)[:100]),
	} {
		if _, err := load(t, files.Write(t, t.TempDir())); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
	for _, files := range []acsdtest.Files{
		schemas("x.amount > 1; x.order.id; input.snapshot.caller.tenant"),
		annotated("target := input.policy_target; target.value; input.annotations.judge; input.annotations.optional"),
		inCedar("context has annotations.judge || context has annotations.optional"),
		with(clean, "policy/unused.rego", "package unused\nrule if input.tool_call == data.absent"),
	} {
		_, err := load(t, files.Write(t, t.TempDir()))
		must(t, err)
	}
}

func TestAnUnreadableFileFailsTheRoot(t *testing.T) {
	for target, want := range map[string]string{"gone": "no such file", ".": "loop"} {
		dir := blocking("rm").Write(t, t.TempDir())
		must(t, os.Symlink(target, filepath.Join(dir, "policy", "link")))
		if _, err := load(t, dir); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAPolicyFileWhoseNameIsNotUTF8IsNotSkipped(t *testing.T) {
	for name, loads := range map[string]bool{"r\xe8gles.rego": false, "r\xe8gles.txt": true, "règles.rego": true} {
		dir := blocking("rm").Write(t, t.TempDir())
		if err := os.WriteFile(filepath.Join(dir, "policy", name), []byte("package q"), 0o600); err != nil {
			t.Skip("this file system allows no such name")
		}
		if _, err := load(t, dir); loads != (err == nil) || !loads && !strings.Contains(err.Error(), "r?gles.rego: has a name that is not UTF-8") {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestLinksThatMultiplyDirectoriesAreBounded(t *testing.T) {
	dir := blocking("rm").Write(t, t.TempDir())
	for level := range 25 {
		here := filepath.Join(dir, fmt.Sprint("d", level))
		must(t, os.Mkdir(here, 0o700))
		for _, link := range []string{"a", "b"}[:min(2, 2*level)] {
			must(t, os.Symlink(fmt.Sprint("../d", level-1), filepath.Join(here, link)))
		}
	}
	if _, err := load(t, dir); !strings.Contains(fmt.Sprint(err), "20000 directories") {
		t.Errorf("got %v", err)
	}
}
