package rego

import (
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/dispatcher/rego/builtins"
	"acsd/internal/source"
	"acsd/internal/value"
)

// inputMembers is the fixed shape of the policy input (section 7).
var (
	inputMembers  = []string{"annotations", "intervention_point", "policy_target", "snapshot", "tool"}
	targetMembers = []string{"kind", "path", "value"}
)

// checkReachable refuses a query that can reach a reference which nothing
// defines. In Rego such a reference is undefined, so the rule that holds it
// never fires, and a deny rule that never fires allows.
func (p *Program) checkReachable(query source.Node, body ast.Body) error {
	r := p.reach(body, func(message string) error { return query.Errorf("%s", message) })
	if r.replacesInput {
		return r.problems.Err()
	}
	return append(r.problems, r.inputProblems...).Err()
}

func (p *Program) reach(query ast.Body, inQuery func(message string) error) *reach {
	r := &reach{Program: p, seen: map[*ast.Rule]bool{}}
	r.visit(query, nil, func(_ *ast.Location, message string) error { return inQuery(message) })
	for i := 0; i < len(r.rules); i++ {
		r.visit(r.rules[i], r.rules[i], func(at *ast.Location, message string) error {
			if at == nil {
				at = r.rules[i].Location
			}
			return problemAt(at, message)
		})
	}
	return r
}

// reach walks the rules that a query depends on.
type reach struct {
	*Program
	rules                   []*ast.Rule
	seen                    map[*ast.Rule]bool
	replaced                []ast.Ref // the targets of with
	replacesInput           bool
	problems, inputProblems source.Problems
}

// visit checks the references in node, which is rule or else the query.
func (r *reach) visit(node any, rule *ast.Rule, report func(*ast.Location, string) error) {
	ast.WalkWiths(node, func(w *ast.With) bool {
		if target, ok := w.Target.Value.(ast.Ref); ok {
			r.replaced = append(r.replaced, target)
			r.replacesInput = r.replacesInput || target.HasPrefix(ast.InputRootRef) && (len(target) == 1 || undefinedInput(target) != "")
		}
		return false
	})
	ast.WalkTerms(node, func(t *ast.Term) bool {
		ref, _ := t.Value.(ast.Ref)
		if ref.HasPrefix(ast.DefaultRootRef) && !r.follow(ref) {
			r.problems.Add(report(t.Location, r.undefinedData(ref)))
		}
		// Not so for data, where a member below an alias is often an optional setting.
		if rule != nil && len(ref) > 1 && len(r.replaced) == 0 {
			ref = r.throughAliases(ref, rule, maxAliases)
		}
		if ref.HasPrefix(ast.InputRootRef) {
			if message := undefinedInput(ref); message != "" {
				r.inputProblems.Add(report(t.Location, message))
			}
		}
		return false
	})
}

// follow queues the rules that ref may read, and reports whether anything can define it.
func (r *reach) follow(ref ast.Ref) bool {
	rules := r.Compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{})
	for _, rule := range rules {
		if !r.seen[rule] {
			r.seen[rule] = true
			r.rules = append(r.rules, rule)
		}
	}
	ground := ref.GroundPrefix()
	if len(rules) > 0 || slices.ContainsFunc(r.replaced, func(t ast.Ref) bool { return ground.HasPrefix(t) || t.HasPrefix(ground) }) {
		return true
	}
	_, depth := r.deepestData(ground)
	return depth == len(ground)
}

// deepestData follows ref through the data files, and returns where it stopped and after how many terms.
func (r *reach) deepestData(ref ast.Ref) (value.Value, int) {
	at := r.Sources.Data
	for i, term := range ref[1:] {
		next := at.Lookup(builtins.FromAST(term.Value))
		if !next.Defined() {
			return at, i + 1
		}
		at = next
	}
	return at, len(ref)
}

func (r *reach) undefinedData(ref ast.Ref) string {
	ground := ref.GroundPrefix()
	data, depth := r.deepestData(ground)
	var known []string
	for _, m := range data.Members() {
		known = append(known, m.Key.Str())
	}
	for i := depth; i < len(ground); i++ {
		if node := r.Compiler.RuleTree.Find(ground[:i]); node != nil {
			if i > depth {
				known, depth = nil, i
			}
			for key := range node.Children {
				known = append(known, builtins.FromAST(key).Str())
			}
		}
	}
	slices.Sort(known)
	remedy := "; define it in a rule, or in a file called data.json or data.yaml in the bundle"
	if name := builtins.FromAST(ground[depth].Value).Str(); source.Nearest(name, known) != "" {
		remedy = source.Suggest(name, known)
	}
	return fmt.Sprintf("nothing defines %v%s", ground, remedy)
}

func undefinedInput(ref ast.Ref) string {
	known := inputMembers
	for i, term := range ref.GroundPrefix()[1:] {
		name := builtins.FromAST(term.Value).Str()
		if !slices.Contains(known, name) {
			remedy := source.Suggest(name, known)
			if i == 0 && source.Nearest(name, known) == "" {
				remedy = fmt.Sprintf("; the host's fields are below input.snapshot, as in input.snapshot.%s", name)
			}
			return fmt.Sprintf("the policy input has no %v%s", ref[:i+2], remedy)
		}
		if name != "policy_target" {
			break
		}
		known = targetMembers
	}
	return ""
}
