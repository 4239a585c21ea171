package cedar

import (
	"cmp"
	"context"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/ast"
	xast "github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/schema/validate"
)

// cedar-go's parser recurses without a limit, so text is measured before it gets there.
const (
	maxPolicyBytes = 256 << 10
	maxBrackets    = 64
	maxProblems    = 50
)

// rule is one Cedar policy.
type rule struct {
	key      cedar.PolicyID    // its position, as in policy0
	name     string            // its @id, or else its key
	actions  []cedar.EntityUID // in its scope
	compiled *cedar.Policy
	advice   advice
	at       locator
	line     int
}

func (r *rule) errorf(format string, args ...any) error {
	return r.at.errorf(r.line, "policy %q "+format, append([]any{r.name}, args...)...)
}

type parser struct {
	*program
	validator *validate.Validator // or nil
	untrusted bool
}

func (p parser) parse(ctx context.Context, text string, at locator) {
	// In Cedar a carriage return ends a comment too, but cedar-go would read on through the next policy.
	for s := range statements(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		if len(p.problems) >= maxProblems || p.problems.Add(ctx.Err()) {
			return
		}
		p.problems.Add(p.add(s, at))
	}
}

func (p parser) add(s statement, at locator) error {
	if len(s.text) > maxPolicyBytes || s.brackets > maxBrackets {
		return at.errorf(s.line, "a policy is over the limit of %d KiB or %d levels of brackets", maxPolicyBytes>>10, maxBrackets)
	}
	var parsed ast.Policy
	if err := parsed.UnmarshalCedar([]byte(s.text)); err != nil {
		return syntaxError(s, at, err)
	}
	annotations := map[string]string{}
	for _, annotation := range parsed.Annotations {
		annotations[string(annotation.Key)] = string(annotation.Value)
	}
	key := "policy" + strconv.Itoa(len(p.rules))
	r := &rule{key: cedar.PolicyID(key), name: cmp.Or(annotations["id"], key), actions: actionsOf(parsed.Action), at: at, line: s.line}
	p.rules, p.byID[r.key] = append(p.rules, r), r

	rewritten, err := p.rewrite(parsed, len(s.text))
	if err != nil {
		return r.errorf("%v", err)
	}
	if p.validator != nil {
		if err := p.validator.Policy(r.name, (*xast.Policy)(&parsed)); err != nil {
			return r.errorf("does not fit the schema: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
		}
	}
	if r.advice, err = readAdvice(parsed.Effect, r.name, annotations); err != nil {
		return r.errorf("%v", err)
	}
	r.compiled, p.reasons[r.advice.output.Get("reason").Str()] = cedar.NewPolicyFromAST(rewritten), true
	return nil
}

func actionsOf(scope xast.IsActionScopeNode) []cedar.EntityUID {
	switch scope := scope.(type) {
	case xast.ScopeTypeEq:
		return []cedar.EntityUID{scope.Entity}
	case xast.ScopeTypeIn:
		return []cedar.EntityUID{scope.Entity}
	case xast.ScopeTypeInSet:
		return scope.Entities
	}
	return nil
}

func syntaxError(s statement, at locator, err error) error {
	position := regexp.MustCompile(`(?: at )?<input>:(\d+):\d+`)
	line := s.line
	if match := position.FindStringSubmatch(err.Error()); match != nil {
		within, _ := strconv.Atoi(match[1])
		line += max(within-1, 0)
	}
	return at.errorf(line, "invalid Cedar: %.300s", strings.TrimLeft(position.ReplaceAllString(err.Error(), ""), ": "))
}

// statement is the text of one policy.
type statement struct {
	text           string
	line, brackets int // where it starts, and how deep it nests
}

// statements splits Cedar text after each semicolon that is not in a string or a comment.
func statements(text string) iter.Seq[statement] {
	return func(yield func(statement) bool) {
		start, line, open := -1, 1, 0
		var s statement
		for i := 0; i < len(text); {
			token, blank := nextToken(text[i:])
			if !blank && start < 0 {
				start, s, open = i, statement{line: line}, 0
			}
			i, line = i+len(token), line+strings.Count(token, "\n")
			switch token {
			case "(", "[", "{":
				open++
				s.brackets = max(s.brackets, open)
			case ")", "]", "}":
				open--
			}
			if start >= 0 && (token == ";" || i == len(text)) {
				if s.text, start = text[start:i], -1; !yield(s) {
					return
				}
			}
		}
	}
}

// nextToken returns the string, comment or single byte that text starts with, and whether the parser skips it.
func nextToken(text string) (token string, blank bool) {
	switch {
	case strings.HasPrefix(text, "//"):
		token, _, _ = strings.Cut(text, "\n")
		return token, true
	case strings.HasPrefix(text, "/*"):
		if end := strings.Index(text[2:], "*/"); end >= 0 {
			return text[:end+4], true
		}
		return text, false // for the parser to refuse, since it hides whatever follows
	case text[0] == '"':
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case '"', '\n':
				return text[:i+1], false
			}
		}
		return text, false
	}
	return text[:1], strings.Contains(" \t\r\n", text[:1])
}
