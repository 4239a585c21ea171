package trace

import (
	"bytes"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"acsd/internal/terminal"
)

const (
	longestExpression = 160
	mostOperands      = 4
)

// Stop is an expression that did not hold, and what it was looking at.
type Stop struct {
	Place
	Passed int // conditions of its rule before it

	index    int // in the compiled body
	text     []byte
	operands []operand
}

type operand struct {
	text  []byte
	value *ast.Term // nil if undefined
}

// Expression returns the expression as it was written, on one line.
func (s *Stop) Expression() string { return oneLine(s.text) }

// Undefined reports whether the expression read something that is not there.
func (s *Stop) Undefined() bool {
	return slices.ContainsFunc(s.operands, func(o operand) bool { return o.value == nil })
}

// Values describes the operands, as in "args.amount is 50", in about limit characters each.
func (s *Stop) Values(limit int) []string {
	values := []string{}
	for _, o := range s.operands {
		values = append(values, oneLine(o.text)+" is "+Preview(o.value, limit))
	}
	return values
}

func oneLine(text []byte) string {
	var lines []string
	for line := range bytes.Lines(text) {
		lines = append(lines, string(bytes.TrimSpace(line)))
	}
	return terminal.Shorten(strings.Join(lines, " "), longestExpression)
}

// stop describes a compiled expression by the condition that it came from. The
// compiler splits each into several, and adds more for the rule's head.
func (r *Recording) stop(of *Outcome, expr *ast.Expr, event *topdown.Event) *Stop {
	s := &Stop{index: expr.Index}
	written := expr
	if of != nil { // it is nil inside a comprehension
		s.Passed = slices.IndexFunc(of.conditions, func(c *ast.Expr) bool {
			return c.Location.Offset <= expr.Location.Offset && expr.Location.Offset < c.Location.Offset+len(c.Location.Text)
		})
		if s.Passed >= 0 {
			written = of.conditions[s.Passed]
		} else {
			s.Passed = len(of.conditions)
		}
	}
	s.Place, s.text = placeOf(written.Location), written.Location.Text

	terms := expr.Operands()
	if term, ok := expr.Terms.(*ast.Term); ok {
		terms = []*ast.Term{term}
	}
	for _, term := range terms {
		if o, ok := r.operand(term, written, expr, event); ok && len(o.text) > 0 && len(s.operands) < mostOperands {
			s.operands = append(s.operands, o)
		}
	}
	return s
}

// operand returns the value of a term, if it is known and is not written out in the expression.
func (r *Recording) operand(term *ast.Term, written, expr *ast.Expr, event *topdown.Event) (o operand, known bool) {
	if ast.IsConstant(term.Value) {
		return o, false
	}
	if term.Location != nil {
		o.text = term.Location.Text
	}
	o.value = event.Plug(term)
	ref, isRef := o.value.Value.(ast.Ref)
	if !isRef {
		return o, o.value.IsGround()
	}
	o.value, known = r.resolve(ref, event)
	switch open := slices.IndexFunc(ref[1:], isOpen); {
	case open < 0:
		return o, known || isAssignment(expr, event) // which fails only for an undefined value
	case open == len(ref)-2:
		o.text = collectionOf(written)
		return o, known
	}
	return o, false
}

func isAssignment(expr *ast.Expr, event *topdown.Event) bool {
	if !expr.IsEquality() || expr.Negated {
		return false
	}
	_, unbound := event.Plug(expr.Operand(0)).Value.(ast.Var)
	return unbound
}

// collectionOf returns the xs of "some x in xs", and nil for any other expression.
func collectionOf(written *ast.Expr) []byte {
	if some, ok := written.Terms.(*ast.SomeDecl); ok {
		if call, ok := some.Symbols[0].Value.(ast.Call); ok && call[len(call)-1].Location != nil {
			return call[len(call)-1].Location.Text
		}
	}
	return nil
}

func isOpen(t *ast.Term) bool { return !t.IsGround() }

// resolve follows ref as far as it is ground, through the input, a variable or a rule that has been evaluated.
func (r *Recording) resolve(ref ast.Ref, event *topdown.Event) (found *ast.Term, ok bool) {
	if open := slices.IndexFunc(ref[1:], isOpen); open >= 0 {
		ref = ref[:open+1]
	}
	root, rest := ref[0], ref[1:]
	switch {
	case root.Equal(ast.InputRootDocument):
		if root = event.Input(); root == nil {
			return nil, true
		}
	case root.Equal(ast.DefaultRootDocument):
		if root, rest = r.ruleValue(ref, event); root == nil {
			return nil, false
		}
	case !root.IsGround():
		return nil, false
	}
	v, err := root.Value.Find(rest)
	if err != nil {
		return nil, true
	}
	return ast.NewTerm(v), true
}

func (r *Recording) ruleValue(ref ast.Ref, event *topdown.Event) (root *ast.Term, rest ast.Ref) {
	for i := 1; i < len(ref) && ast.IsScalar(ref[i].Value); i++ {
		if k, ok := r.values[ref[:i+1].String()]; ok && k.input == event.Input() {
			return k.value, ref[i+1:]
		}
	}
	return nil, nil
}
