package policytest

import (
	"cmp"
	"slices"
	"strings"

	"acsd/internal/explain/trace"
)

// Coverage is which of the operator's rules some test made succeed.
type Coverage struct {
	rules map[trace.Place]*trace.Rule
	fired map[trace.Place]bool
}

// expect counts the rules of a program, apart from tests, constants and the library.
func (c *Coverage) expect(program *trace.Program) {
	if c.rules == nil {
		c.rules, c.fired = map[trace.Place]*trace.Rule{}, map[trace.Place]bool{}
	}
	for _, rule := range program.Rules {
		if !rule.InLibrary() && !rule.Constant() && !isRegoTest(rule.File) {
			c.rules[rule.Place] = rule
		}
	}
}

func (c *Coverage) add(run *trace.Recording) {
	for _, outcome := range run.Fired {
		if c.rules[outcome.Place] != nil {
			c.fired[outcome.Place] = true
		}
	}
}

// Percent returns the share of rules that fired, rounded down. Of no rules, it is all.
func (c *Coverage) Percent() int {
	if len(c.rules) == 0 {
		return 100
	}
	return 100 * len(c.fired) / len(c.rules)
}

// missed returns the rules that never fired, in the order written.
func (c *Coverage) missed() (rules []*trace.Rule) {
	for place, rule := range c.rules {
		if !c.fired[place] {
			rules = append(rules, rule)
		}
	}
	slices.SortFunc(rules, func(a, b *trace.Rule) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return rules
}
