package pattern

import (
	"io"
	"regexp"
	"unicode/utf8"
)

// unmeteredEffort is the most that Go's engine is given at once, in bytes times instructions: a few milliseconds at worst.
const unmeteredEffort = 1 << 19

// groups has Go's engine place the groups of the match text[start:end].
// It is shown one more rune on each side, for the sake of assertions such as \b.
func (p *Pattern) groups(text string, start, end int, work func(int) error) ([]int, error) {
	_, before := utf8.DecodeLastRuneInString(text[:start])
	_, after := utf8.DecodeRuneInString(text[end:])
	excerpt, compiled := text[start-before:end+after], p.shifted
	if start == 0 {
		compiled = p.regexp
	}
	var match []int
	var err error
	if effort := len(excerpt) * p.size.instructions; effort <= unmeteredEffort {
		match, err = compiled().FindStringSubmatchIndex(excerpt), work(10+effort/4)
	}
	// Where the excerpt ends, $ and \b may hold though they do not in the text. A match that relies on it is too long.
	if err == nil && (match == nil || start-before+match[1] != end) {
		reader := &meteredReader{text: text[start-before:], work: work, perRune: p.size.instructions * (1 + p.size.groups/16)}
		match = compiled().FindReaderSubmatchIndex(reader)
		err = reader.err
	}
	if err != nil {
		return nil, err
	}
	for i, offset := range match {
		if offset >= 0 {
			match[i] += start - before
		}
	}
	match[0] = start
	return match, nil
}

// compileShifted returns a form of expr that matches only from the second rune of a text.
func compileShifted(expr string) *regexp.Regexp {
	const skipOne = `\A(?s:.)(?:`
	if re, err := regexp.Compile(skipOne + expr + `)`); err == nil {
		return re
	}
	return must(regexp.Compile(skipOne + expr + `\E)`)) // expr ends inside \Q
}

// meteredReader is the one way to interrupt Go's engine: its text ends when work fails.
type meteredReader struct {
	text    string
	work    func(int) error
	perRune int
	err     error
}

func (m *meteredReader) ReadRune() (r rune, width int, err error) {
	if m.err == nil {
		m.err = m.work(m.perRune)
	}
	if m.err != nil || m.text == "" {
		return 0, 0, io.EOF
	}
	r, width = utf8.DecodeRuneInString(m.text)
	m.text = m.text[width:]
	return r, width, nil
}
