package rego

import (
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// maxAliases bounds how many names are followed from a reference back to the input.
const maxAliases = 16

// reportReads tells report of each field of the input that the operator's rules
// read on the way to query, through aliases such as args := input.policy_target.value.
func (p *Program) reportReads(query string, report func(path []string, file string, line int)) {
	r := p.reach(ast.MustParseBody(query), func(string) error { return nil })
	if len(r.replaced) > 0 {
		return // what a rule reads as input may not be the policy input
	}
	for _, rule := range r.rules {
		if strings.HasPrefix(rule.Location.File, "(library)") {
			continue
		}
		read := func(ref ast.Ref, at *ast.Location) {
			if ref = p.throughAliases(ref, rule, maxAliases); ref.HasPrefix(ast.InputRootRef) && at != nil {
				report(leadingNames(ref[1:]), at.File, at.Row)
			}
		}
		ast.WalkTerms(rule, func(t *ast.Term) bool {
			if ref, ok := t.Value.(ast.Ref); ok {
				read(ref, t.Location)
			}
			return false
		})
		ast.WalkExprs(rule, func(e *ast.Expr) bool {
			if e.IsCall() && e.Operator().Equal(ast.ObjectGet.Ref()) {
				read(asRef(e.Operand(0)).Append(e.Operand(1)), e.Location)
			}
			return false
		})
	}
}

// throughAliases rewrites the start of ref, a variable of rule or another rule, into what it stands for.
func (p *Program) throughAliases(ref ast.Ref, rule *ast.Rule, left int) ast.Ref {
	if len(ref) == 0 || ref.HasPrefix(ast.InputRootRef) || left == 0 {
		return ref
	}
	if !ref.HasPrefix(ast.DefaultRootRef) {
		if assigned := assignedTo(ref[0], rule); assigned != nil {
			return p.throughAliases(assigned.Concat(ref[1:]), rule, left-1)
		}
		return ref
	}
	rules := p.Compiler.GetRulesForVirtualDocument(ref.GroundPrefix())
	if len(rules) != 1 || rules[0].Else != nil || rules[0].Head.Value == nil || len(rules[0].Head.Args) > 0 || !rules[0].Ref().IsGround() {
		return ref
	}
	// What follows the rule's name is constant or ignored, so it needs no variable of this rule.
	if alias := asRef(rules[0].Head.Value); alias != nil && len(ref) >= len(rules[0].Ref()) {
		return p.throughAliases(alias.Concat(ref[len(rules[0].Ref()):]), rules[0], left-1)
	}
	return ref
}

func assignedTo(variable *ast.Term, rule *ast.Rule) (assigned ast.Ref) {
	ast.WalkExprs(rule, func(e *ast.Expr) bool {
		if assigned == nil && e.IsEquality() && !e.Negated && e.Operand(0).Equal(variable) {
			assigned = asRef(e.Operand(1))
		}
		return false
	})
	return assigned
}

func asRef(t *ast.Term) ast.Ref {
	switch v := t.Value.(type) {
	case ast.Ref:
		return v
	case ast.Var:
		return ast.Ref{t}
	}
	return nil
}

func leadingNames(ref ast.Ref) (names []string) {
	for _, t := range ref {
		name, ok := t.Value.(ast.String)
		if !ok {
			break
		}
		names = append(names, string(name))
	}
	return names
}
