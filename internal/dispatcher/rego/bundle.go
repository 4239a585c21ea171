package rego

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"

	"acsd/internal/fetch"
	"acsd/internal/source"
	"acsd/internal/value"
)

// Sources is the Rego and the data that a policy is made of.
type Sources struct {
	Modules []Module
	Data    value.Value // an object
}

// Module is one file of Rego.
type Module struct {
	Name    string // as the operator would type it
	Text    string
	Version ast.RegoVersion // undefined unless its bundle says
}

// Parse reads m as Rego v1 or, if it is not that and its bundle does not say, as v0.
func (m Module) Parse() (*ast.Module, error) {
	parse := func(version ast.RegoVersion) (*ast.Module, error) {
		return ast.ParseModuleWithOpts(m.Name, m.Text, ast.ParserOptions{RegoVersion: version})
	}
	if m.Version != ast.RegoUndefined {
		return parse(m.Version)
	}
	module, err := parse(ast.RegoV1)
	if err == nil && !callsDeprecated(module) {
		return module, nil
	}
	// Version 0 reads the "if" of a damaged v1 rule as the name of another
	// rule, and so would lose the condition.
	if old, oldErr := parse(ast.RegoV0); oldErr == nil && !slices.ContainsFunc(old.Rules, namedLikeKeyword) {
		return old, nil
	}
	return module, err
}

// namedLikeKeyword spares a function such as contains(list, item), which many v0 policies define.
func namedLikeKeyword(rule *ast.Rule) bool {
	name := rule.Head.Ref()[0].String()
	return name == "if" || len(rule.Head.Args) == 0 && slices.Contains([]string{"contains", "in", "every"}, name)
}

func callsDeprecated(module *ast.Module) (found bool) {
	ast.WalkRefs(module, func(ref ast.Ref) bool {
		builtin := ast.BuiltinMap[ref.String()]
		found = found || builtin != nil && builtin.IsDeprecated()
		return found
	})
	return found
}

// gatherer collects the files that a policy names.
type gatherer struct {
	Sources
	problems source.Problems
}

// addBundle reads a directory or archive as OPA reads a bundle: all Rego, and only the files called data.
func (g *gatherer) addBundle(files *source.Tree, dir string) error {
	if source.IsArchive(dir) {
		archive, err := files.Read(dir)
		if err != nil {
			return err
		}
		if files, err = source.Unpack(files.Display(dir), archive); err != nil {
			return err
		}
		dir = "."
	}
	names, err := files.Under(dir)
	if err != nil {
		return err
	}
	if slices.Contains(names, dir) {
		return source.Problem{File: files.Display(dir), Message: "a bundle is a directory or a .tar.gz; name single files in data_paths"}
	}
	var declared bundle.Bundle
	if name := path.Join(dir, ".manifest"); slices.Contains(names, name) {
		declared.Manifest = g.bundleManifest(files, name)
	}
	for _, name := range names {
		below, _ := source.Relative(dir, name)
		switch path.Base(name) {
		case "data.json", "data.yaml", "data.yml":
			g.addData(files, name, path.Dir(below))
		default:
			version, err := declared.RegoVersionForFile("/"+below, ast.RegoUndefined)
			g.problems.Add(err)
			g.addModule(files, name, version)
		}
	}
	return nil
}

// addRemoteBundle downloads the archive that a bundle_url pins.
func (g *gatherer) addRemoteBundle(ctx context.Context, files *source.Tree, client fetch.Client, node source.Node) error {
	reference, err := fetch.ReadPinned(node)
	if err != nil {
		return err
	}
	archive, err := client.Load(ctx, files, reference, source.MaxFileBytes)
	if err == nil {
		files, err = source.Unpack(fetch.Display(reference.URL), archive)
	}
	if err == nil {
		err = g.addBundle(files, ".")
	}
	return node.Locate(err)
}

func (g *gatherer) bundleManifest(files *source.Tree, name string) (manifest bundle.Manifest) {
	data, _ := files.Read(name) // it was just listed
	doc, err := source.Decode(name+".json", files.Display(name), data)
	g.problems.Add(err)
	if version, ok := doc.Get("rego_version").Int64(); ok {
		manifest.RegoVersion = new(int(version))
	}
	manifest.FileRegoVersions = map[string]int{}
	for pattern, node := range doc.Member("file_rego_versions").Entries() {
		version, _ := node.Int64()
		manifest.FileRegoVersions[pattern] = int(version)
	}
	return manifest
}

// addPath reads a file or directory as opa eval --data does: all Rego, and any JSON or YAML.
func (g *gatherer) addPath(files *source.Tree, root string) error {
	if source.IsArchive(root) {
		return g.addBundle(files, root)
	}
	names, err := files.Under(root)
	for _, name := range names {
		below, _ := source.Relative(root, name)
		switch {
		case path.Ext(name) == ".rego":
			g.addModule(files, name, ast.RegoUndefined)
		case name == root:
			g.addData(files, name, ".")
		case slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(name)) && path.Base(name) != ".signatures.json":
			g.addData(files, name, path.Dir(below))
		}
	}
	return err
}

// bareReturn is refused because an editor shows a new line where Rego may see a comment go on, over a rule.
const bareReturn = "a line ends in a carriage return alone; save the file with LF or CRLF"

func (g *gatherer) addModule(files *source.Tree, name string, version ast.RegoVersion) {
	display := files.Display(name)
	if path.Ext(name) != ".rego" || slices.ContainsFunc(g.Modules, func(m Module) bool { return m.Name == display }) {
		return
	}
	data, err := files.Read(name)
	if !g.problems.Add(err) {
		// A raw string must not change with the line ends that an editor chose.
		text := strings.ReplaceAll(string(source.Text(data)), "\r\n", "\n")
		if at := strings.IndexByte(text, '\r'); at >= 0 {
			g.problems.Add(source.Problem{File: display, Line: 1 + strings.Count(text[:at], "\n"), Message: bareReturn})
		}
		g.Modules = append(g.Modules, Module{Name: display, Text: text, Version: version})
	}
}
