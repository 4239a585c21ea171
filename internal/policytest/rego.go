package policytest

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"acsd/internal/dispatcher"
	"acsd/internal/dispatcher/rego"
	"acsd/internal/explain"
	"acsd/internal/explain/trace"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/policies"
)

// regoTests is a policy, and the test files that are about it.
type regoTests struct {
	policy *rego.Policy
	files  []rego.Module
}

func (r *runner) runRego(ctx context.Context, s *suite) {
	var groups []regoTests
	for _, file := range s.rego {
		data, err := source.Dir(filepath.Dir(file)).Read(filepath.Base(file))
		if r.report.Problems.Add(err) {
			continue
		}
		test := rego.Module{Name: filepath.ToSlash(file), Text: strings.ReplaceAll(string(source.Text(data)), "\r\n", "\n")}
		policy := r.subject(ctx, s, test)
		if policy == nil {
			continue
		}
		i := slices.IndexFunc(groups, func(g regoTests) bool { return g.policy == policy })
		if i < 0 {
			i, groups = len(groups), append(groups, regoTests{policy: policy})
		}
		groups[i].files = append(groups[i].files, test)
	}
	for _, group := range groups {
		r.report.Problems.Add(r.runRegoTests(ctx, group))
	}
}

// subject returns the policy that a test file is about: one that the nearest
// manifest binds, with its data, or else the Rego around the file.
func (r *runner) subject(ctx context.Context, s *suite, test rego.Module) *rego.Policy {
	if path := s.manifestAbove(test.Name); path != "" {
		loaded := r.load(ctx, path)
		if loaded.Revision == nil {
			return nil
		}
		if policy := r.nearest(loaded.policies, test); policy != nil {
			return policy
		}
	}
	dir := s.bundleAround(test.Name)
	key := "bundle:" + dir
	if r.roots[key] == nil {
		r.roots[key] = &root{policies: []*rego.Policy{r.bundle(ctx, dir)}}
	}
	return r.roots[key].policies[0]
}

// nearest returns the first policy with a file beside the test or, failing that, with a package that the test uses.
func (r *runner) nearest(candidates []*rego.Policy, test rego.Module) *rego.Policy {
	beside := func(m rego.Module) bool { return filepath.Dir(m.Name) == filepath.Dir(test.Name) }
	if i := slices.IndexFunc(candidates, func(p *rego.Policy) bool { return slices.ContainsFunc(p.Sources.Modules, beside) }); i >= 0 {
		return candidates[i]
	}
	parsed, err := test.Parse()
	if err != nil {
		return nil // it is reported when it runs
	}
	used := []ast.Ref{parsed.Package.Path}
	ast.WalkRefs(parsed, func(ref ast.Ref) bool {
		used = append(used, ref)
		return false
	})
	for _, policy := range candidates {
		program, err := r.explainer.Program(policy)
		if err != nil {
			continue // it was reported when it loaded
		}
		for name, module := range program.Modules {
			if !(trace.Place{File: name}).InLibrary() && slices.ContainsFunc(used, func(ref ast.Ref) bool { return ref.HasPrefix(module.Package.Path) }) {
				return policy
			}
		}
	}
	return nil
}

// bundle compiles a directory as a manifest's bundle would be, or reports why not and returns nil.
func (r *runner) bundle(ctx context.Context, dir string) *rego.Policy {
	options := r.Settings.StoreOptions().Rego
	options.Library = policies.Library
	definition := value.Object(value.Field("bundle", value.String(".")), value.Field("query", value.String("true")))
	compiled, err := rego.NewCompiler(options).Compile(ctx, dispatcher.Spec{Definition: source.Wrap(dir, definition), Files: source.Dir(dir)})
	r.report.Problems.Add(err)
	policy, _ := compiled.(*rego.Policy)
	return policy
}

func (r *runner) runRegoTests(ctx context.Context, group regoTests) error {
	sources, options := group.policy.Sources, group.policy.Options
	sources.Modules = slices.Concat(sources.Modules, group.files)
	checked, err := rego.NewProgram(sources, options) // which adds the library packages that only the tests import
	if err != nil {
		return err
	}
	program, err := trace.Parse(checked.Sources, options)
	if err != nil {
		return err
	}
	run := program.Record()
	tests, err := run.RunTests(ctx, r.Only, r.Settings.Timeout)
	r.report.Coverage.expect(program)
	r.report.Coverage.add(run)
	for _, test := range tests {
		r.report.Results = append(r.report.Results, regoResult(test))
	}
	return err
}

func regoResult(test trace.Test) Result {
	result := Result{File: test.File, Line: test.Line, Name: test.Name, Elapsed: test.Duration}
	switch failure, located := errors.AsType[*topdown.Error](test.Error); {
	case test.Skip:
		result.Status = Skipped
	case topdown.IsCancel(test.Error):
		result.Details = []string{"it did not finish within --timeout"}
	case located && failure.Location != nil:
		result.Details = []string{source.Problem{File: failure.Location.File, Line: failure.Location.Row, Message: failure.Message}.Error()}
	case test.Error != nil:
		result.Details = []string{test.Error.Error()}
	case !test.Fail:
		result.Status = Passed
	case test.Stop != nil:
		result.Details = []string{test.Stop.String() + "  stopped at " + explain.Stopped(test.Stop, longestShown)}
	default:
		result.Details = []string{"it is not true"}
	}
	for names, part := range test.SubResults.Iter {
		if part.Fail && len(part.SubResults) == 0 {
			result.Details = append(result.Details, "failed for "+strings.Join(names, ", "))
		}
	}
	for line := range strings.Lines(string(test.Output)) {
		result.Details = append(result.Details, "print "+strings.TrimSuffix(line, "\n"))
	}
	return result
}
