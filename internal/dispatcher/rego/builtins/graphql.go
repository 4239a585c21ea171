package builtins

import (
	"strings"

	"acsd/internal/value"
)

// guardGraphQL bounds the parser's recursion by the length of the text. On the way
// to a result OPA writes the syntax tree as JSON, with the whole text beside each comment.
func guardGraphQL(m *Meter, args []value.Value) error {
	if err := atMost(shortText)(m, args); err != nil {
		return err
	}
	s := args[0].Str()
	return m.borrow(len(s), 8*termSize+2*escapedSize*strings.Count(s, "#"))
}
