package pattern

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Compiling cannot be interrupted, so these limits bound its time and memory.
const (
	maxLength         = 64 << 10
	maxInstructions   = 100_000
	maxDepth          = 500
	maxUnicodeClasses = 500       // each \p is a table of up to 5 KB
	maxFoldedRunes    = 4_000_000 // under (?i), Go's parser visits every rune of a range
	maxGroupSlots     = 2_000_000 // Go's engine may keep every group's position at every instruction
)

// Error says why Compile refused an expression.
type Error struct {
	// Reason never quotes the expression, which may come from a snapshot.
	Reason string
	// Fragment is the part of the expression at fault, if there is one.
	Fragment string
	// TooLarge marks an expression that is past a limit, and that Go might accept.
	TooLarge bool
}

// Error quotes nothing of the expression.
func (e *Error) Error() string { return "invalid regular expression: " + e.Reason }

func tooLarge(limit int, what string) error {
	return &Error{Reason: fmt.Sprintf("more than %d %s", limit, what), TooLarge: true}
}

// size describes an expression with its counted repetitions written out.
type size struct {
	instructions, groups, depth, runes int
	shortest                           int // no match has fewer bytes
}

// parse returns the tree of expr, without counted repetitions, unless it is malformed or past a limit.
func parse(expr string) (*syntax.Regexp, size, error) {
	switch {
	case len(expr) > maxLength:
		return nil, size{}, tooLarge(maxLength, "bytes")
	case strings.Count(expr, `\p`)+strings.Count(expr, `\P`) > maxUnicodeClasses:
		return nil, size{}, tooLarge(maxUnicodeClasses, "Unicode classes")
	case mayFold(expr) && rangeRunes(expr) > maxFoldedRunes:
		return nil, size{}, tooLarge(maxFoldedRunes, "characters in case-insensitive ranges")
	}
	re, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		refusal := &Error{Reason: "malformed"}
		if bad, ok := errors.AsType[*syntax.Error](err); ok {
			refusal.Reason, refusal.Fragment = bad.Code.String(), bad.Expr
		}
		return nil, size{}, refusal
	}
	s := measure(re)
	switch {
	case s.instructions > maxInstructions:
		return nil, size{}, tooLarge(maxInstructions, "instructions once repetitions are written out")
	case s.depth > maxDepth:
		return nil, size{}, tooLarge(maxDepth, "levels of nesting")
	case s.groups*s.instructions > maxGroupSlots:
		return nil, size{}, tooLarge(maxGroupSlots/s.instructions, "capturing groups in an expression of this size; use (?:...)")
	}
	return re.Simplify(), s, nil
}

func measure(re *syntax.Regexp) size {
	s := size{runes: len(re.Rune)}
	for i, sub := range re.Sub {
		inner := measure(sub)
		s.instructions += inner.instructions
		s.groups += inner.groups
		s.runes += inner.runes
		s.depth = max(s.depth, inner.depth+1)
		if re.Op != syntax.OpAlternate {
			s.shortest += inner.shortest
		} else if i == 0 || inner.shortest < s.shortest {
			s.shortest = inner.shortest
		}
	}
	switch re.Op {
	case syntax.OpConcat:
	case syntax.OpLiteral:
		s.instructions, s.shortest = len(re.Rune), len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.instructions, s.shortest = 1, 1
	case syntax.OpStar, syntax.OpQuest:
		s.instructions, s.shortest = s.instructions+1, 0
	case syntax.OpAlternate:
		s.instructions += len(re.Sub)
	case syntax.OpCapture:
		s.instructions += 2
		s.groups++
	case syntax.OpRepeat:
		s.instructions = s.instructions*max(re.Min, re.Max, 1) + max(re.Max-re.Min, 1)
		s.shortest *= re.Min
	default:
		s.instructions++
	}
	return s
}

// mayFold reports whether expr seems to set the flag i anywhere.
func mayFold(expr string) bool {
	for found := true; found; {
		_, expr, found = strings.Cut(expr, "(?")
		if strings.HasPrefix(strings.TrimLeft(expr, "msU"), "i") {
			return true
		}
	}
	return false
}

// rangeRunes bounds how many runes with case the ranges in expr span, taking anything like a-z for a range.
func rangeRunes(expr string) (total int) {
	const lastCased = 0x1ffff
	for low, between := rune(0), rune(0); expr != ""; {
		high, width := firstRune(expr)
		if between == '-' {
			total += int(max(min(high, lastCased)-low, 0))
		}
		low, between, expr = between, high, expr[width:]
	}
	return total
}

// firstRune reads a rune or an escape. Only \x{...} can stand for a high rune, so other escapes count as 0.
func firstRune(expr string) (r rune, width int) {
	if digits, ok := strings.CutPrefix(expr, `\x{`); ok {
		rest := strings.TrimLeft(digits, "0123456789abcdefABCDEF")
		code, _ := strconv.ParseInt(digits[:len(digits)-len(rest)], 16, 32) // the parser refuses what this cannot read
		return rune(code), len(expr) - len(strings.TrimPrefix(rest, "}"))
	}
	if len(expr) > 1 && expr[0] == '\\' {
		return 0, 2
	}
	return utf8.DecodeRuneInString(expr)
}
