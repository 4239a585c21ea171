package rego

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/source"
	"acsd/internal/value"
)

// Program is Rego that has passed OPA's checks, with its data. It lives only
// while a manifest loads, since a syntax tree is large and the collector would walk it for ever.
type Program struct {
	Sources  Sources // with the library modules that it imports
	Compiler *ast.Compiler
	options  Options
	reasons  map[string]bool
	policies map[string]*Policy // by query, since checkpoints often share one
}

// NewProgram parses and checks sources.
func NewProgram(sources Sources, options Options) (*Program, error) {
	var problems source.Problems
	modules := map[string]*ast.Module{}
	sources.Modules = slices.Clone(sources.Modules)
	library, err := libraryModules(options.Library)
	problems.Add(err)
	whole := maps.Clone(library)
	for i := 0; i < len(sources.Modules); i++ {
		module, err := sources.Modules[i].Parse()
		if problems.Add(located(err)) {
			continue
		}
		modules[sources.Modules[i].Name] = module
		problems.Add(whole.rival(module, sources.Modules[i].Text))
		sources.Modules = append(sources.Modules, library.take(module, sources.Modules)...)
	}
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	compiler := ast.NewCompiler().SetErrorLimit(0).WithPathConflictsCheck(occupied(sources.Data))
	if compiler.Compile(modules); compiler.Failed() {
		return nil, located(compiler.Errors)
	}
	return &Program{
		Sources: sources, Compiler: compiler,
		options: options, reasons: constantReasons(modules, sources.Data), policies: map[string]*Policy{},
	}, nil
}

// occupied reports whether data leaves no room for a rule at a path.
func occupied(data value.Value) func([]string) (bool, error) {
	return func(path []string) (bool, error) {
		at := data
		for _, key := range path {
			if at.Kind() != value.ObjectKind {
				break
			}
			at = at.Get(key)
		}
		return at.Defined(), nil
	}
}

// library is the modules of data.acsd that a program has not yet imported, by the name after data.acsd.
type library map[string][]Module

// libraryModules lists acsd/NAME.rego and acsd/NAME/*.rego, which hold package acsd.NAME.
func libraryModules(fsys fs.FS) (library, error) {
	modules := library{}
	if fsys == nil {
		return modules, nil
	}
	err := fs.WalkDir(fsys, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".rego") || strings.HasSuffix(name, "_test.rego") {
			return err
		}
		text, err := fs.ReadFile(fsys, name)
		pkg, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(name, "acsd/"), ".rego"), "/")
		modules[pkg] = append(modules[pkg], Module{Name: "(library)/" + name, Text: string(text), Version: ast.RegoV1})
		return err
	})
	return modules, err
}

// take removes and returns the packages that module refers to, so that a policy pays only for what it uses.
// A package that the program already has, from a copy of the library or an earlier load, is not added again.
func (l library) take(module *ast.Module, have []Module) (taken []Module) {
	root := ast.MustParseRef("data.acsd")
	ast.WalkRefs(module, func(ref ast.Ref) bool {
		if !ref.HasPrefix(root) {
			return false
		}
		for pkg, modules := range l {
			if len(ref) > 2 && ref[2].IsGround() && !ref[2].Equal(ast.StringTerm(pkg)) {
				continue
			}
			delete(l, pkg)
			for _, m := range modules {
				if !slices.ContainsFunc(have, func(other Module) bool { return other.Text == m.Text }) {
					taken = append(taken, m)
				}
			}
		}
		return false
	})
	return taken
}

// rival refuses a changed copy of a library package, whose rules would be added to the library's and could loosen them.
func (l library) rival(module *ast.Module, text string) error {
	pkg := strings.TrimPrefix(module.Package.Path.String(), "data.acsd.")
	if l[pkg] == nil || slices.ContainsFunc(l[pkg], func(m Module) bool { return m.Text == text }) {
		return nil
	}
	return problemAt(module.Package.Location, "package acsd."+pkg+" is built into acsd, and this differs from it; move the copy out of the bundle, or rename the package")
}

// located turns OPA's errors into problems with a file and a line.
func located(err error) error {
	var problems source.Problems
	all, ok := errors.AsType[ast.Errors](err)
	if one, isOne := errors.AsType[*ast.Error](err); isOne && !ok {
		all = ast.Errors{one}
	} else if !ok {
		return err
	}
	for _, e := range all {
		problems.Add(problemAt(e.Location, strings.Join(strings.Fields(e.Message), " ")))
	}
	return problems.Err()
}

func problemAt(at *ast.Location, message string) source.Problem {
	if at == nil {
		return source.Problem{Message: message}
	}
	return source.Problem{File: at.File, Line: at.Row, Message: message}
}
