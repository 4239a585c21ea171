package pattern

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestLimits(t *testing.T) {
	repeated := func(prefix, part string) func(int) string {
		return func(n int) string { return prefix + strings.Repeat(part, n) }
	}
	for name, c := range map[string]struct {
		expr    func(n int) string
		largest int
	}{
		"length":          {repeated("", "a"), maxLength},
		"instructions":    {repeated("", "a{999}"), maxInstructions / 1000},
		"Unicode classes": {repeated("", `\p{Greek}`), maxUnicodeClasses},
		"folded ranges":   {repeated("(?:a)(?si)", `[\x{1e000}-\x{10ffff}][𞀀-\x{1ffff}]`), maxFoldedRunes / (2 * 0x1fff)},
		"groups":          {repeated("", "(ab)"), 707},
		"depth":           {func(n int) string { return strings.Repeat("(", n) + "a" + strings.Repeat(")", n) }, maxDepth},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := Compile(c.expr(c.largest))
			if err != nil {
				t.Fatalf("at the limit: %v", err)
			}
			agree(t, p, " a text that is long enough to be filtered")
			_, err = Compile(c.expr(c.largest + 1))
			if refusal, ok := errors.AsType[*Error](err); !ok || !refusal.TooLarge {
				t.Errorf("past the limit: %v", err)
			}
		})
	}
}

func TestNarrowRangesAreNoLimit(t *testing.T) {
	if _, err := Compile("(?i)" + strings.Repeat(`[a-zа-я\x{200b}-\x{200d}]`, 1000)); err != nil {
		t.Error(err)
	}
}

func TestErrorQuotesNothing(t *testing.T) {
	_, err := Compile(`(marker`)
	refusal, ok := errors.AsType[*Error](err)
	if !ok || *refusal != (Error{Reason: "missing closing )", Fragment: "(marker"}) || strings.Contains(err.Error(), "marker") {
		t.Errorf("got %#v, which reads %q", err, err)
	}
}

// coinFlips is a text on which `a[ab]{20}c` has a million states.
func coinFlips(n int) string {
	g := newGenerator(1)
	return g.join(n, "", func() string { return g.pick(letters[:2]) })
}

func TestWorkStopsEveryLoop(t *testing.T) {
	const budget = 100_000 // a millisecond
	errStop := errors.New("stop")
	for name, c := range map[string]struct{ expr, text string }{
		"quadratic":     {`<.*>|<`, strings.Repeat("<", 400_000)},
		"empty matches": {``, strings.Repeat("a", 1<<20)},
		"keys":          {`Q`, strings.Repeat("a", 16<<20)},
		"scan":          {`(?i)ignore|disregard|forget`, strings.Repeat("a", 16<<20)},
		"known edges":   {`^a*b`, strings.Repeat("a", 1<<20)},
		"beyond ASCII":  {`^é*b`, strings.Repeat("é", 1<<20)},
		"new states":    {`a[ab]{999}\b`, coinFlips(20_000)},
		"backward":      {`[ab]{999}a[ab]*`, coinFlips(20_000)},
		"groups":        {`(a*)(a*)`, strings.Repeat("a", 100_000)},
	} {
		t.Run(name, func(t *testing.T) {
			spent := 0
			matches, err := must(Compile(c.expr)).FindAll(c.text, -1, true, func(n int) error {
				if spent += n; spent > budget {
					return errStop
				}
				return nil
			})
			if matches != nil || !errors.Is(err, errStop) || spent > budget+block {
				t.Errorf("got %d matches and %v after %d units", len(matches), err, spent)
			}
		})
	}
}

func TestMatchReturnsWorksError(t *testing.T) {
	errStop := errors.New("stop")
	if matched, err := must(Compile(`a`)).Match("a", func(int) error { return errStop }); matched || !errors.Is(err, errStop) {
		t.Errorf("got %v, %v", matched, err)
	}
}

func TestBuildingIsReportedOnce(t *testing.T) {
	p := must(Compile(`a{900}`))
	var spent [2]int
	for i := range spent {
		must(p.Match("b", func(n int) error { spent[i] += n; return nil }))
	}
	if spent[0] < 900 || spent[1] > 10 {
		t.Errorf("the calls reported %v", spent)
	}
}

func TestMatchAllocatesNothing(t *testing.T) {
	p, text, spent := must(Compile(`\bkey=\d+`)), strings.Repeat("some text ", 50)+"key=1", 0
	if n := testing.AllocsPerRun(10, func() { _, _ = p.Match(text, func(n int) error { spent += n; return nil }) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestStatesStayWithinTheirRoom(t *testing.T) {
	const room = 100 * stateBytes
	var held atomic.Int64
	p, peak, shrank := must(compile(`a[ab]{20}\b`, room, &held)), int64(0), false
	matched, err := p.Match(coinFlips(100_000)+"a"+coinFlips(20), func(int) error {
		peak, shrank = max(peak, held.Load()), shrank || held.Load() < peak/2
		return nil
	})
	if !matched || err != nil || peak < room || peak > room+2*stateBytes || !shrank {
		t.Errorf("got %v, %v with a peak of %d bytes; started afresh: %v", matched, err, peak, shrank)
	}
}

func TestCacheKeepsPatternsUntilItIsFull(t *testing.T) {
	var cache Cache
	first := must(cache.Compile(`a+`))
	if _, err := cache.Compile(`(`); err == nil {
		t.Error("accepted a malformed expression")
	}
	if must(cache.Compile(`a+`)) != first {
		t.Error("compiled an expression twice")
	}
	// These are small until they run.
	text := coinFlips(10_000)
	for i := range maxCacheBytes/maxStateBytes + 1 {
		must(must(cache.Compile(fmt.Sprintf(`a[ab]{%d}\b`, 20+i))).Match(text, free))
	}
	if must(cache.Compile(`a+`)) == first {
		t.Error("kept everything past the limit")
	}
}

func TestCacheUnderAFlood(t *testing.T) {
	var cache Cache
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for i := range 1500 {
				for _, expr := range []string{"shared", fmt.Sprint(worker, " ", i)} {
					if !must(must(cache.Compile("^"+expr+"$")).Match(expr, free)) {
						t.Errorf("got another pattern for %q", expr)
					}
				}
			}
		})
	}
	group.Wait()
	if held := cache.current.Load().held.Load(); held > maxCacheBytes+1<<20 {
		t.Errorf("holds %d bytes", held)
	}
}
