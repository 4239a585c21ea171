package trace

import (
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"acsd/internal/terminal"
)

// Preview returns the start of a value as Rego, in about limit characters. It reads no more than it shows.
func Preview(t *ast.Term, limit int) string {
	if t == nil {
		return "undefined"
	}
	p := preview{limit: limit}
	p.term(t)
	return terminal.Shorten(p.text.String(), limit)
}

type preview struct {
	text  strings.Builder
	limit int
}

// full allows for characters of four bytes, so that the cut is always marked.
func (p *preview) full() bool { return p.text.Len() > 4*p.limit }

func (p *preview) term(t *ast.Term) {
	switch v := t.Value.(type) {
	case ast.String:
		p.text.WriteString(ast.String(terminal.Shorten(string(v), p.limit)).String())
	case *ast.Array:
		p.collection("[", "]", v.Until, p.term)
	case ast.Set:
		if v.Len() == 0 {
			p.text.WriteString("set()")
			return
		}
		p.collection("{", "}", v.Until, p.term)
	case ast.Object:
		keys := func(f func(*ast.Term) bool) bool { return v.Until(func(key, _ *ast.Term) bool { return f(key) }) }
		p.collection("{", "}", keys, func(key *ast.Term) {
			p.term(key)
			p.text.WriteString(": ")
			p.term(v.Get(key))
		})
	default:
		p.text.WriteString(t.String())
	}
}

func (p *preview) collection(open, end string, until func(func(*ast.Term) bool) bool, each func(*ast.Term)) {
	p.text.WriteString(open)
	separator := ""
	until(func(t *ast.Term) bool {
		p.text.WriteString(separator)
		separator = ", "
		each(t)
		return p.full()
	})
	p.text.WriteString(end)
}
