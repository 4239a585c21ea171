// Package terminal prints text that an agent or a remote server may have written.
package terminal

import (
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/term"
)

// Is reports whether stream, a reader or a writer, is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) //nolint:gosec // a descriptor fits an int
}

// Escape returns s as one line in which every character shows. Those that move
// the cursor, reorder text or have no shape become \uXXXX. That is also JSON's
// escape, so compact JSON keeps its meaning.
func Escape(s string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if !strings.ContainsFunc(s, hidden) {
		return s
	}
	var text strings.Builder
	for _, r := range s {
		if !hidden(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String()
}

// EscapeLines is [Escape] for text whose line breaks are acsd's own, such as indented JSON.
func EscapeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Escape(line)
	}
	return strings.Join(lines, "\n")
}

func hidden(r rune) bool {
	if r <= '~' {
		return r < ' '
	}
	return !unicode.IsPrint(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Shorten returns s cut to at most limit characters, and marks the cut.
func Shorten(s string, limit int) string {
	for i := range s {
		if limit--; limit < 0 {
			return s[:i] + "…"
		}
	}
	return s
}
