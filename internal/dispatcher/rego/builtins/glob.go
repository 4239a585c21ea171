package builtins

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gobwas/glob/syntax"

	"acsd/internal/value"
)

var errGlob = failf("the glob is not valid")

// globExpression translates for glob.match. The lexer is the one that OPA uses,
// but its matcher backtracks where no deadline can stop it.
func globExpression(m *Meter, args []value.Value) (string, error) {
	single, err := notDelimiter(args[1])
	if err != nil {
		return "", err
	}
	m.tick(args[0].Len() + args[1].Len())
	var expr strings.Builder
	expr.WriteString(`(?s)\A`)
	lexer, depth := syntax.NewLexer(args[0].Str()), 0
	for token := lexer.Next(); token.Type != syntax.EOF && expr.Len() <= shortText; token = lexer.Next() {
		piece := globPunctuation[token.Type]
		switch token.Type {
		case syntax.Text:
			piece = regexp.QuoteMeta(token.Data)
		case syntax.Single:
			piece = single
		case syntax.Any:
			piece = single + "*"
		case syntax.RangeOpen:
			piece = globClass(lexer)
		case syntax.TermsOpen:
			depth++
		case syntax.TermsClose:
			depth--
		default:
		}
		if piece == "" {
			return "", errGlob
		} else if depth > maxDepth {
			return "", errTooDeep
		}
		expr.WriteString(piece)
	}
	if depth != 0 && expr.Len() <= shortText {
		return "", errGlob
	}
	return expr.String() + `\z`, nil
}

var globPunctuation = [syntax.TermsClose + 1]string{
	syntax.Super: ".*", syntax.TermsOpen: "(?:", syntax.TermSeparator: "|", syntax.TermsClose: ")",
}

// notDelimiter returns the expression for one character that is not a delimiter.
func notDelimiter(delimiters value.Value) (string, error) {
	switch {
	case delimiters.Kind() == value.NullKind:
		return ".", nil
	case delimiters.Len() == 0:
		return "[^.]", nil
	}
	var characters strings.Builder
	for _, d := range delimiters.Items() {
		if d.Len() > utf8.UTFMax || utf8.RuneCountInString(d.Str()) != 1 {
			return "", failf("each delimiter must be one character")
		}
		characters.WriteString(d.Str())
	}
	return "[^" + inClass(characters.String()) + "]", nil
}

// globClass translates what follows a "[", and returns "" if that is malformed.
func globClass(lexer *syntax.Lexer) string {
	negation, class := "", ""
	for {
		switch token := lexer.Next(); token.Type {
		case syntax.Not:
			negation = "^"
		case syntax.RangeBetween:
			class += "-"
		case syntax.Text, syntax.RangeLo, syntax.RangeHi:
			class += inClass(token.Data)
		case syntax.RangeClose:
			if class == "" {
				return ""
			}
			return "[" + negation + class + "]"
		default:
			return ""
		}
	}
}

func inClass(characters string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(characters), "-", `\-`)
}
