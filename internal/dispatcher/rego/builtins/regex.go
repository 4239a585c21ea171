package builtins

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"acsd/internal/pattern"
	"acsd/internal/value"
)

// patterns holds the expressions that are not constant at their call site. What
// it holds changes how soon a request is answered, and never the answer.
var patterns pattern.Cache

// matcher describes a builtin that runs a regular expression.
type matcher struct {
	// from lists the operands that make up the expression.
	from []int
	// translate turns them into one, if the first is not one as it stands.
	translate func(m *Meter, args []value.Value) (string, error)
	run       func(m *Meter, p *pattern.Pattern, args []value.Value) (value.Value, error)
}

// prepare compiles a constant expression now, and any other at each call.
func (r matcher) prepare(known []value.Value, _ Options) (Func, error) {
	if slices.ContainsFunc(r.from, func(i int) bool { return i >= len(known) || !known[i].Defined() }) ||
		known[r.from[0]].Kind() != value.StringKind {
		return r.compileAndRun, nil
	}
	atLoad := NewMeter(context.Background(), value.Value{}, 0)
	expr, err := r.expression(&atLoad, known)
	if err != nil {
		return nil, err
	}
	p, err := pattern.Compile(expr)
	if bad, ok := errors.AsType[*pattern.Error](err); ok && bad.Fragment != "" {
		return nil, fmt.Errorf("%w: `%s`", bad, bad.Fragment)
	} else if err != nil {
		return nil, err
	}
	return func(m *Meter, args []value.Value) (value.Value, error) { return r.run(m, p, args) }, nil
}

func (r matcher) compileAndRun(m *Meter, args []value.Value) (value.Value, error) {
	expr, err := r.expression(m, args)
	if err != nil {
		return value.Value{}, err
	}
	p, err := m.compile(expr)
	if err != nil {
		return value.Value{}, err
	}
	return r.run(m, p, args)
}

func (r matcher) expression(m *Meter, args []value.Value) (string, error) {
	source := args[r.from[0]].Str()
	switch {
	case len(source) > shortText:
		return "", limitf("the pattern is over the limit of %d KiB", shortText>>10)
	case r.translate != nil:
		return r.translate(m, args)
	}
	return source, nil
}

func (m *Meter) compile(expr string) (*pattern.Pattern, error) {
	// A miss can take a fifth of a second, and the cache does not say which this is.
	if err := m.Work(checkEvery); err != nil {
		return nil, err
	}
	p, err := patterns.Compile(expr)
	if bad, ok := errors.AsType[*pattern.Error](err); ok && bad.TooLarge {
		return nil, limitf("%w", bad)
	} else if ok {
		return nil, failf("%v", bad)
	}
	return p, err
}

func regexCompile(m *Meter, args []value.Value) (value.Value, error) {
	_, err := m.compile(args[0].Str())
	return value.Value{}, err
}

// matchOperand returns a run that searches the operand at that index.
func matchOperand(i int) func(*Meter, *pattern.Pattern, []value.Value) (value.Value, error) {
	return func(m *Meter, p *pattern.Pattern, args []value.Value) (value.Value, error) {
		found, err := p.Match(args[i].Str(), m.Work)
		return value.Bool(found), err
	}
}

// findAll returns the indexes of at most n matches, or of all for a negative n, if they fit the budget.
func (m *Meter) findAll(p *pattern.Pattern, s string, n int, submatches bool) ([][]int, error) {
	size := 2*valueSize + 16
	if submatches {
		size += 16 * p.Regexp().NumSubexp()
	}
	if room := m.left/size + 1; n < 0 || n > room {
		n = room
	}
	matches, err := p.FindAll(s, n, submatches, m.Work)
	if err == nil {
		err = m.borrow(len(matches), size)
	}
	return matches, err
}

// regexFind returns regex.find_n, or with submatches regex.find_all_string_submatch_n.
func regexFind(submatches bool) func(*Meter, *pattern.Pattern, []value.Value) (value.Value, error) {
	return func(m *Meter, p *pattern.Pattern, args []value.Value) (value.Value, error) {
		n, ok := integer(args[2])
		if !ok {
			return value.Value{}, errFraction
		}
		s := args[1].Str()
		matches, err := m.findAll(p, s, n, submatches)
		if err != nil {
			return value.Value{}, err
		}
		found, err := m.slots(len(matches))
		for i := 0; i < len(matches) && err == nil; i++ {
			v := group(s, matches[i], 0)
			if submatches {
				v, err = m.groups(s, matches[i])
			}
			found = append(found, v)
		}
		return value.Array(found...), err
	}
}

func (m *Meter) groups(s string, match []int) (value.Value, error) {
	texts, err := m.slots(len(match) / 2)
	for i := range cap(texts) {
		texts = append(texts, group(s, match, i))
	}
	return value.Array(texts...), err
}

func group(s string, match []int, i int) value.Value {
	if match[2*i] < 0 {
		return value.String("")
	}
	return value.String(s[match[2*i]:match[2*i+1]])
}

// regexSplit is [regexp.Regexp.Split], which gives no part for an empty match at either end.
func regexSplit(m *Meter, p *pattern.Pattern, args []value.Value) (value.Value, error) {
	s := args[1].Str()
	if s == "" && args[0].Len() > 0 {
		return value.Array(args[1]), nil
	}
	matches, err := m.findAll(p, s, -1, false)
	if err != nil {
		return value.Value{}, err
	}
	parts, err := m.slots(len(matches) + 1)
	if err != nil {
		return value.Value{}, err
	}
	from, lastStart := 0, 0
	for _, match := range matches {
		if match[1] > 0 {
			parts = append(parts, value.String(s[from:match[0]]))
		}
		lastStart, from = match[0], match[1]
	}
	if lastStart < len(s) {
		parts = append(parts, value.String(s[from:]))
	}
	return value.Array(parts...), nil
}

func regexReplace(m *Meter, p *pattern.Pattern, args []value.Value) (value.Value, error) {
	s, template := args[0].Str(), args[2].Str()
	references := m.occurrences(template, "$")
	matches, err := m.findAll(p, s, -1, references > 0)
	if err != nil || len(matches) == 0 {
		return args[0], err
	}
	size := len(s) + len(matches)*len(template)
	for _, match := range matches {
		size += (references - 1) * (match[1] - match[0]) // no group is longer than its match
	}
	if err := m.allocate(size); err != nil {
		return value.Value{}, err
	}
	var out strings.Builder
	out.Grow(size)
	var expanded []byte
	from := 0
	for _, match := range matches {
		out.WriteString(s[from:match[0]])
		if from = match[1]; references == 0 {
			out.WriteString(template)
			continue
		}
		if err := m.afford(references, len(match)); err != nil { // a name is looked for among all groups
			return value.Value{}, err
		}
		expanded = slices.Grow(expanded[:0], len(template)+references*(match[1]-match[0]))
		expanded = p.Regexp().ExpandString(expanded, template, s, match)
		out.Write(expanded)
	}
	out.WriteString(s[from:])
	return value.String(out.String()), nil
}

// templateExpression translates for regex.template_match, where only what is between the delimiters is a pattern.
func templateExpression(m *Meter, args []value.Value) (string, error) {
	template, opening, closing := args[0].Str(), args[2].Str(), args[3].Str()
	if len(opening) != 1 || len(closing) != 1 {
		return "", failf("each delimiter must be one character")
	}
	var expr strings.Builder
	from, depth := 0, 0
	for i := 0; i < len(template) && depth >= 0; i++ {
		switch template[i] {
		case opening[0]:
			if depth++; depth == 1 {
				expr.WriteString(regexp.QuoteMeta(template[from:i]))
				from = i + 1
			}
		case closing[0]:
			if depth--; depth == 0 {
				if _, err := m.compile("^" + template[from:i] + "$"); err != nil {
					return "", err
				}
				expr.WriteString("(" + template[from:i] + ")")
				from = i + 1
			}
		}
	}
	if depth != 0 {
		return "", failf("the delimiters are not balanced")
	}
	return "^" + expr.String() + regexp.QuoteMeta(template[from:]) + "$", nil
}
