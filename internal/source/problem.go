// Package source reads what operators write: a tree of policy files, and YAML
// or JSON documents that remember their lines so that problems can name them.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Problem is one thing to mend, and where.
type Problem struct {
	File    string
	Line    int // 0 if the whole file is meant
	Message string
}

func (p Problem) Error() string {
	switch {
	case p.File == "":
		return p.Message
	case p.Line == 0:
		return p.File + ": " + p.Message
	default:
		return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
	}
}

// Problems collects everything that is wrong, so that one run reports it all.
type Problems []Problem

// Add records err, which may be nil or hold many problems, and reports whether it was an error.
func (ps *Problems) Add(err error) bool {
	if err == nil {
		return false
	}
	if many, ok := errors.AsType[Problems](err); ok {
		*ps = append(*ps, many...)
	} else if one, ok := errors.AsType[Problem](err); ok {
		*ps = append(*ps, one)
	} else {
		*ps = append(*ps, Problem{Message: err.Error()})
	}
	return true
}

// Err returns the problems in file order, each once, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ps)
}

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// Nearest returns the known name that name is most likely a misspelling of, or "".
func Nearest(name string, known []string) string {
	const longest = 128 // keeps the quadratic distance cheap
	best, bestDistance := "", min(1+len(name)/8, 2)+1
	if len(name) > longest {
		return ""
	}
	for _, candidate := range known {
		if len(candidate) > longest {
			continue
		}
		a, b := strings.ToLower(name), strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(a, b)
		if distance == 2 && sameLetters(a, b) {
			distance = 1 // two letters swapped
		}
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// Suggest returns the end of a message about an unknown name: the likely spelling, or else the choices.
func Suggest(name string, known []string) string {
	const mostListed = 12
	if near := Nearest(name, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if len(known) == 0 || len(known) > mostListed {
		return ""
	}
	return "; choose from " + strings.Join(known, ", ")
}
