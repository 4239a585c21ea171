package policytest

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"acsd/internal/terminal"
)

// mostMissed is how many rules that never fired are listed, unless all are asked for.
const mostMissed = 10

type printer struct {
	w       io.Writer
	verbose bool
}

// say prints one line. Names and values come from files that may hold captured traffic.
func (p printer) say(format string, args ...any) {
	fmt.Fprintln(p.w, terminal.Escape(fmt.Sprintf(format, args...)))
}

func (p printer) details(lines []string) {
	for _, line := range lines {
		p.say("      %s", line)
	}
}

// Print writes the report for people. Unless verbose, it leaves out the tests that passed.
func (r *Report) Print(w io.Writer, verbose bool) {
	p := printer{w, verbose}
	for _, result := range r.Results {
		if verbose || result.Status == Failed {
			p.say("%s  %s:%d  %s", [...]string{"FAIL", "ok  ", "skip"}[result.Status], result.File, result.Line, result.Name)
			p.details(result.Details)
		}
	}
	if len(r.Results) > 0 {
		p.totals(r)
	}
	for _, problem := range r.Problems { // last, so that a run that failed never ends on "0 failed"
		fmt.Fprintln(w, terminal.EscapeLines(problem.Error()))
	}
}

func (p printer) totals(r *Report) {
	if r.Mutation != nil {
		p.mutation(r.Mutation)
	}
	p.coverage(&r.Coverage)
	summary := fmt.Sprintf("%d passed, %d failed", r.Count(Passed), r.Count(Failed))
	if n := r.Count(Skipped); n > 0 {
		summary += fmt.Sprintf(", %d skipped", n)
	}
	if r.Mutation != nil && len(r.Mutation.Holes) > 0 {
		summary += fmt.Sprintf(", %d with holes", len(r.Mutation.Holes))
	}
	p.say("tests: %s", summary)
}

// mutation shows each finding under the first case that has it, since one fix mends them all.
func (p printer) mutation(m *Mutation) {
	cases := map[string]int{}
	key := func(hole Hole, finding string) string {
		return strings.Join([]string{hole.File, hole.Was, finding}, "\n")
	}
	for _, hole := range m.Holes {
		for _, finding := range hole.Findings {
			cases[key(hole, finding)]++
		}
	}
	total := len(cases)
	for _, hole := range m.Holes {
		var lines []string
		for _, finding := range hole.Findings {
			switch n := cases[key(hole, finding)]; {
			case n == 1 || p.verbose:
				lines = append(lines, finding)
			case n > 1:
				lines = append(lines, fmt.Sprintf("%s  # and in %s", finding, count(n-1, "more case")))
			}
			delete(cases, key(hole, finding))
		}
		if len(lines) > 0 {
			p.say("HOLE  %s:%d  %s", hole.File, hole.Line, hole.Name)
			p.details(slices.Insert(lines, 0, hole.lead()))
		}
	}
	if total > 0 {
		p.say("Require these fields and their types, in a schema or a rule. Or paste a line under the case's accept:.")
	}
	p.say("mutation: %s, %d accepted, from %s of %s", count(total, "hole"), len(m.accepted), count(m.Mutants, "mutant"), count(m.Cases, "case"))
}

func (h Hole) lead() string { return h.Was + ", but allowed after any one of these changes:" }

func (p printer) coverage(c *Coverage) {
	if len(c.rules) == 0 {
		return
	}
	missed := c.missed()
	p.say("coverage: %d of %s fired (%d%%)", len(c.fired), count(len(c.rules), "rule"), c.Percent())
	for i, rule := range missed {
		if i == mostMissed && !p.verbose {
			p.say("      and %d more; --verbose lists them", len(missed)-i)
			break
		}
		p.say("      never fired  %s  %s", rule.Place, rule.Name)
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
