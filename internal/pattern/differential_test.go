package pattern

import (
	"errors"
	"hash/crc64"
	"reflect"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func free(int) error { return nil }

func treeOf(expr string) *syntax.Regexp { return must(syntax.Parse(expr, syntax.Perl)).Simplify() }

// rooms has the real room for states, and two that keep an automaton overflowing and starting afresh.
var rooms = []int{maxStateBytes, 5 * stateBytes, 0}

// agree fails the test unless p gives Go's answers on text.
func agree(t *testing.T, p *Pattern, text string) {
	t.Helper()
	re := p.Regexp()
	same := func(call string, got any, err error, want any) {
		t.Helper()
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s of %q in %.2000q\n got %v, %v\nwant %v", call, re, text, got, err, want)
		}
	}
	want := re.FindAllStringSubmatchIndex(text, -1)
	matched, err := p.Match(text, free)
	same("Match", matched, err, re.MatchString(text))
	for _, n := range []int{-1, len(text) % 4} {
		got, err := p.FindAll(text, n, false, free)
		same("FindAll", got, err, re.FindAllStringIndex(text, n))
	}
	got, err := p.FindAll(text, -1, true, free)
	same("FindAll with submatches", got, err, want)
	for _, match := range want { // FindAll leaves short texts wholly to Go
		got, err := p.groups(text, match[0], match[1], free)
		same("groups", got, err, match)
	}
}

// compileWithRoom returns nil for an expression that is refused, and fails the test if that is without cause.
func compileWithRoom(t *testing.T, expr string, room int) *Pattern {
	t.Helper()
	p, err := compile(expr, room, new(atomic.Int64))
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.TooLarge {
		return nil
	}
	if _, want := regexp.Compile(expr); (err == nil) != (want == nil) {
		t.Fatalf("Compile(%q) gives %v, and Go gives %v", expr, err, want)
	}
	return p
}

func agreeOnGenerated(t *testing.T, seed uint64) {
	g := newGenerator(seed)
	expr := g.pattern()
	p := compileWithRoom(t, expr, rooms[seed%3])
	if p == nil || p.size.instructions > 2000 {
		return
	}
	tree := treeOf(expr)
	for range 8 {
		if text := g.text(tree); len(text) < 2000 { // Go takes quadratic time on some
			agree(t, p, text)
		}
	}
}

func TestGeneratedPatternsAgreeWithGo(t *testing.T) {
	for seed := uint64(0); seed < 1200 && !t.Failed(); seed++ {
		agreeOnGenerated(t, seed)
	}
}

func FuzzGenerated(f *testing.F) {
	// The fuzzer only nudges a number, and would try the same few seeds again and again.
	f.Add([]byte("any bytes make a seed"))
	f.Fuzz(func(t *testing.T, seed []byte) { agreeOnGenerated(t, crc64.Checksum(seed, crc64.MakeTable(crc64.ISO))) })
}

func FuzzWritten(f *testing.F) {
	for _, seed := range [][2]string{
		{``, "aé\xff"},
		{`a*`, "baaab"},
		{`(|a)*`, "aa"},
		{`(a*)+?b`, "aab"},
		{`\b|\B`, "a é"},
		{`(?m)^|$`, "a\n\nb"},
		{`(?i)secret_key`, "ſecret_\u212aey SECRET_KEY"},
		{`\x{fffd}+`, "\xff\ufffd\xe2\x84"},
		{`(ab$)|(a)`, "abc ab"},
		{`(a)\Q)`, "a) a)"},
		{`<.*>|<`, "<<a>\n<"},
		{`(`, ""},
	} {
		f.Add(seed[0], seed[1])
	}
	surrogate := regexp.MustCompile(`(?i)\\x\{0*d[89a-f]..\}`)
	f.Fuzz(func(t *testing.T, expr, text string) {
		if surrogate.MatchString(expr) {
			t.Skip("Go lets a surrogate match U+FFFD, but only in an anchored prefix")
		}
		if p := compileWithRoom(t, expr, rooms[len(text)%3]); p != nil && p.size.instructions*len(text) < 100_000 {
			agree(t, p, text)
			agree(t, p, strings.Repeat("~", worthSkipping)+text+" "+text)
		}
	})
}

func TestMatchesAcrossBlocks(t *testing.T) {
	for _, c := range []struct{ expr, filler, needle string }{
		{`\bAKIA\d{4}\b`, " ", "AKIA1234"},
		{`\bAKIA\d{4}\b`, "K ", "AKIA1234"},
		{`(?i)(ignore|disregard) rules`, "é", "diſregard rules"},
		{`\pL\pN`, "注", "é7"},
		{`(\w+)@(\w+)`, "a", "@b"},
	} {
		p := must(Compile(c.expr))
		for _, edge := range []int{stretch, block} {
			for at := edge - len(c.needle) - 2; at < edge+3; at += len(c.filler) {
				agree(t, p, strings.Repeat(c.filler, at/len(c.filler))+c.needle+" ")
			}
		}
	}
}

func TestLongMatchWithGroups(t *testing.T) {
	p := must(Compile(`\b(\w+)=(.*?)(;|$)`))
	agree(t, p, "- key="+strings.Repeat("é", unmeteredEffort/p.size.instructions)+"; a=b")
}

func TestManyMatches(t *testing.T) {
	agree(t, must(Compile(`(a)|b`)), coinFlips(block+3))
}

func TestHugeAlphabet(t *testing.T) {
	var words []string
	for r := rune(0x4e00); r < 0x4e00+3000; r += 2 {
		words = append(words, string([]rune{r, r + 1}))
	}
	agree(t, must(Compile(strings.Join(words, "|"))), "a "+words[7]+words[900][3:]+words[1499]+" and some more text")
}

func TestSharedStatesChangeNoResult(t *testing.T) {
	const expr = `\b(a[ab ]{6}c)|(?i)k+\d`
	for _, room := range rooms {
		p := compileWithRoom(t, expr, room)
		var group sync.WaitGroup
		for seed := range uint64(8) {
			group.Go(func() {
				g, tree := newGenerator(seed), treeOf(expr)
				for range 60 {
					agree(t, p, g.text(tree))
				}
			})
		}
		group.Wait()
	}
}
