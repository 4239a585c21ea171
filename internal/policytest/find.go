package policytest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acsd/internal/dispatcher/rego"
	"acsd/internal/source"
	"acsd/internal/store"
)

// suite is the tests below one path.
type suite struct {
	dir          string
	manifestFile string // set if the path named one
	cases, rego  []string
	manifestDirs []string
	visited      map[string]bool // real paths, since links may lead to a place twice
}

func find(path string, visited map[string]bool) (*suite, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	s := &suite{dir: path, visited: visited}
	start := path
	if !info.IsDir() {
		s.dir = filepath.Dir(path)
		if isRegoTest(path) || isCaseFile(path) {
			return s, s.walk(path)
		}
		if filepath.Ext(path) == ".rego" {
			return nil, source.Problem{File: path, Message: "name a test file, a manifest or a directory"}
		}
		s.manifestFile, start = path, s.dir
	}
	before := len(visited)
	if err := s.walk(start); err != nil {
		return nil, err
	}
	if len(s.cases)+len(s.rego) == 0 && len(visited) > before {
		return nil, source.Problem{File: path, Message: "there is no *_test.yaml, *_test.yml or *_test.rego here"}
	}
	return s, nil
}

func isRegoTest(name string) bool { return strings.HasSuffix(name, "_test.rego") }

func isCaseFile(name string) bool {
	return strings.HasSuffix(name, "_test.yaml") || strings.HasSuffix(name, "_test.yml")
}

// walk follows links and skips what is hidden, as loading a root does.
func (s *suite) walk(path string) error {
	info, err := os.Stat(path)
	isTest := isRegoTest(path) || isCaseFile(path)
	if !isTest && (err != nil || !info.IsDir()) {
		return nil
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || s.visited[resolved] {
		return err
	}
	s.visited[resolved] = true
	switch {
	case isRegoTest(path):
		s.rego = append(s.rego, path)
		return nil
	case isCaseFile(path):
		s.cases = append(s.cases, path)
		return nil
	case hasManifest(path):
		s.manifestDirs = append(s.manifestDirs, path)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if name := entry.Name(); err == nil && !strings.HasPrefix(name, ".") && name != "node_modules" {
			err = s.walk(filepath.Join(path, name))
		}
	}
	return err
}

func hasManifest(dir string) bool {
	return slices.ContainsFunc([]string{"manifest.yaml", "manifest.yml", "manifest.json"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// ancestors returns the directories above a test file, nearest first, up to the suite's.
func (s *suite) ancestors(file string) (dirs []string) {
	for dir := filepath.Dir(file); dir != s.dir; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return append(dirs, s.dir)
}

// manifestAbove returns the root of the nearest manifest, or "". It may be one
// level above the suite, so that a bundle can be tested from inside.
func (s *suite) manifestAbove(file string) string {
	if s.manifestFile != "" {
		return s.manifestFile
	}
	dirs := append(s.ancestors(file), filepath.Join(s.dir, ".."))
	if i := slices.IndexFunc(dirs, hasManifest); i >= 0 {
		return dirs[i]
	}
	return ""
}

// bundleAround returns the widest directory around a test file that holds no manifest.
func (s *suite) bundleAround(file string) string {
	widest := filepath.Dir(file)
	for _, dir := range s.ancestors(file) {
		if slices.ContainsFunc(s.manifestDirs, func(other string) bool {
			below, err := filepath.Rel(dir, other)
			return err == nil && filepath.IsLocal(below)
		}) {
			break
		}
		widest = dir
	}
	return widest
}

// root is a policy root as a server would load it.
type root struct {
	*store.Revision // nil if it does not load
	policies        []*rego.Policy
}

// load reads a root once, however many tests use it.
func (r *runner) load(ctx context.Context, path string) *root {
	if loaded := r.roots[path]; loaded != nil {
		return loaded
	}
	loaded := &root{}
	r.roots[path] = loaded
	revision, err := store.Load(ctx, path, r.Settings.StoreOptions())
	if r.report.Problems.Add(err) {
		return loaded
	}
	loaded.Revision = revision
	for _, name := range revision.Names() {
		runtime := revision.Manifests[name].Runtime
		for _, checkpoint := range runtime.Bound() {
			if policy, ok := runtime.Policy(checkpoint).(*rego.Policy); ok {
				loaded.policies = append(loaded.policies, policy)
			}
		}
	}
	for _, policy := range loaded.policies {
		if program, err := r.explainer.Program(policy); !r.report.Problems.Add(err) {
			r.report.Coverage.expect(program)
		}
	}
	return loaded
}
