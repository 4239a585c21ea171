package pattern

import (
	"fmt"
	"math/rand/v2"
	"regexp/syntax"
	"strings"
	"unicode"
)

// The pieces are few, so that texts often match, and include every kind of rune that is treated apart.
var (
	letters = []string{
		"a", "b", "c", "k", "s", "K", "S", "Q", "z", "0", "7", "_", " ", "\n", "@", "-", "=",
		"ſ", "\u212a", "é", "É", "п", "П", "σ", "ς", "注", "😀", "\ufffd",
	}
	invalid = []string{"\xff", "\x80", "\xbf", "\xc5", "\xe2\x84", "\xf0\x9f\x98", "\xed\xa0\x80", "\x00"}
	classes = []string{
		`.`, `(?s:.)`, `\w`, `\W`, `\d`, `\s`, `\S`, `[ab]`, `[^a]`, `[a-z]`, `[k-s]`, `[=@]`, `[aé]`, `[ſé]`, `[ſ\x{212a}]`, `[а-я]`,
		`\pL`, `\p{Han}`, `\PL`, `[\x{fffc}-\x{fffe}]`, `[^\x00-\x7f]`, `[^\x00-\x{10ffff}]`, `[\x7f-\x{80}]`,
	}
	assertions = []string{`^`, `$`, `\b`, `\B`, `(?m:^)`, `(?m:$)`, `\A`, `\z`, ``}
	repeats    = []string{`*`, `+`, `?`, `*?`, `+?`, `??`, `{2}`, `{0}`, `{0,3}`, `{2,}`, `{1,4}?`, `{9}`}
	openings   = []string{`(`, `(`, `(?:`, `(?i:`, `(?U:`, `(?P<name>`}
)

type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 0))} }

func (g generator) pick(from []string) string { return from[g.IntN(len(from))] }

func (g generator) join(n int, separator string, part func() string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

func (g generator) word(longest int) string {
	some := letters[:1+g.IntN(len(letters))]
	return g.join(1+g.IntN(longest), "", func() string { return g.pick(some) })
}

func (g generator) pattern() string {
	expr := g.pick([]string{"", "", "(?i)"}) + g.expression(1+g.IntN(4))
	switch g.IntN(40) {
	case 0:
		expr += `\Q)` + g.word(2)
	case 2, 3: // more clues than a bank has lanes
		expr += "|" + g.join(40, "|", func() string { return g.word(2) + g.pick(letters) + g.word(5) + g.pick(letters) })
	case 1: // more classes than a state has near edges
		expr += "|" + g.join(150, "|", func() string { return fmt.Sprintf(`\x{%x}\x{%x}`, g.IntN(200), g.IntN(200)) })
	}
	return expr
}

func (g generator) expression(depth int) string {
	inner := func() string { return g.expression(depth - 1) }
	if depth == 0 {
		return g.pick([]string{g.word(2), g.word(9), g.pick(classes), g.pick(classes) + g.pick(repeats), g.pick(assertions)})
	}
	switch g.IntN(7) {
	case 0:
		return g.join(2+g.IntN(3), "|", inner)
	case 1:
		return g.pick(openings) + g.join(1+g.IntN(9), "|", func() string { return g.expression(0) }) + ")"
	case 2:
		return g.pick(openings) + inner() + ")"
	case 3:
		return g.pick(openings) + inner() + ")" + g.pick(repeats)
	default:
		return g.join(1+g.IntN(4), "", inner)
	}
}

// text mixes matches of re, broken matches, noise and stretches that a filter can skip.
func (g generator) text(re *syntax.Regexp) string {
	return g.join(g.IntN(1+g.IntN(16)), "", func() string {
		switch sample := g.sample(re); g.IntN(9) {
		case 0:
			return sample[:g.IntN(len(sample)+1)]
		case 1:
			return sample[g.IntN(len(sample)+1):]
		case 2:
			return g.pick(invalid)
		case 3:
			return g.word(12)
		case 4:
			return strings.Repeat(g.word(2), g.IntN(30))
		case 5:
			return strings.Repeat("~", g.IntN(80))
		default:
			return sample
		}
	})
}

// sample returns a text that re would match if its assertions held.
func (g generator) sample(re *syntax.Regexp) string {
	switch re.Op {
	case syntax.OpLiteral:
		return strings.Map(func(r rune) rune {
			for re.Flags&syntax.FoldCase != 0 && g.IntN(3) == 0 {
				r = unicode.SimpleFold(r)
			}
			return r
		}, string(re.Rune))
	case syntax.OpCharClass:
		if len(re.Rune) == 0 {
			return ""
		}
		return string(re.Rune[g.IntN(len(re.Rune))])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return g.pick([]string{g.pick(letters), g.pick(invalid)})
	case syntax.OpAlternate:
		return g.sample(re.Sub[g.IntN(len(re.Sub))])
	case syntax.OpStar, syntax.OpPlus:
		return g.join(g.IntN(4), "", func() string { return g.sample(re.Sub[0]) })
	case syntax.OpQuest:
		return g.join(g.IntN(2), "", func() string { return g.sample(re.Sub[0]) })
	default:
		var all strings.Builder
		for _, sub := range re.Sub {
			all.WriteString(g.sample(sub))
		}
		return all.String()
	}
}
