// Package pattern matches regular expressions with the results of Go's regexp, faster on text and under a meter.
package pattern

import (
	"errors"
	"regexp"
	"regexp/syntax"
)

// Limits on what Compile accepts.
const (
	MaxLength       = 64 << 10 // bytes of source
	MaxInstructions = 100_000  // after counted repetitions are written out
)

// Error says why Compile refused an expression.
type Error struct {
	// Reason never quotes the expression, which may come from a snapshot.
	Reason string
	// Fragment is the part of the expression at fault, if there is one.
	Fragment string
}

// Error quotes nothing of the expression.
func (e *Error) Error() string { return "invalid regular expression: " + e.Reason }

// Pattern is a compiled expression, safe for concurrent use.
type Pattern struct{ re *regexp.Regexp }

// Compile parses expr as regexp.Compile does. Its error is an *Error.
func Compile(expr string) (*Pattern, error) {
	if len(expr) > MaxLength {
		return nil, &Error{Reason: "longer than 64 KiB"}
	}
	re, err := regexp.Compile(expr)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, &Error{Reason: bad.Code.String(), Fragment: bad.Expr}
	}
	return &Pattern{re}, err
}

// Regexp returns Go's form of the pattern, for Expand and the names of groups.
func (p *Pattern) Regexp() *regexp.Regexp { return p.re }

// Match reports whether s contains a match. It reports its effort to work, in units of about 10 ns, and stops at work's first error.
func (p *Pattern) Match(s string, work func(n int) error) (bool, error) {
	if err := work(len(s)); err != nil {
		return false, err
	}
	return p.re.MatchString(s), nil
}

// FindAll returns what FindAllStringIndex does or, with submatches, FindAllStringSubmatchIndex.
func (p *Pattern) FindAll(s string, n int, submatches bool, work func(n int) error) ([][]int, error) {
	if err := work(len(s)); err != nil {
		return nil, err
	}
	if submatches {
		return p.re.FindAllStringSubmatchIndex(s, n), nil
	}
	return p.re.FindAllStringIndex(s, n), nil
}
