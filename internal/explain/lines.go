package explain

import (
	"fmt"
	"strings"

	"acsd/internal/engine"
	"acsd/internal/explain/trace"
	"acsd/internal/terminal"
)

// How many of each kind make it into Lines.
const (
	firedLines = 5
	missLines  = 4
	printLines = 20
)

func (x *Explanation) say(format string, args ...any) {
	x.Lines = append(x.Lines, terminal.Escape(fmt.Sprintf(format, args...)))
}

func (x *Explanation) sayMore(label string, more int) {
	if more > 0 {
		x.say("%-9s and %d more", label, more)
	}
}

func (x *Explanation) addFault(d engine.Decision, at *trace.Stop) {
	if at != nil {
		x.say("%-9s %s  %s", "failed", at.Place, Stopped(at, longestValue))
	}
	x.say("%s", advice(d))
}

func (x *Explanation) addFired(outcomes []*trace.Outcome) {
	for i, o := range outcomes[:min(len(outcomes), mostFired)] {
		f := Fired{Rule: o.Name, File: o.File, Line: o.Line, Value: trace.Preview(o.Value, longestValue)}
		x.Fired = append(x.Fired, f)
		if i < firedLines {
			x.say("%-9s %s  %s", "fired", o.Place, strings.TrimSuffix(f.Rule+" gave "+f.Value, " gave true"))
		}
	}
	x.sayMore("fired", len(outcomes)-firedLines)
}

func (x *Explanation) addMisses(outcomes []*trace.Outcome) {
	for i, o := range outcomes[:min(len(outcomes), mostNearMisses)] {
		x.NearMisses = append(x.NearMisses, Miss{
			Rule: o.Name, File: o.Stop.File, Line: o.Stop.Line, Expression: o.Stop.Expression(), Values: o.Stop.Values(longestValue),
		})
		if i < missLines {
			x.say("%-9s %s  %s stopped at %s", "near miss", o.Stop.Place, o.Name, Stopped(o.Stop, longestValue))
		}
	}
	x.sayMore("near miss", len(outcomes)-missLines)
}

func (x *Explanation) addPrints(run *trace.Recording) {
	for i, p := range run.Prints {
		x.Prints = append(x.Prints, Print{File: p.File, Line: p.Line, Text: p.Text})
		if i < printLines {
			x.say("%-9s %s  %s", "print", p.Place, p.Text)
		}
	}
	x.sayMore("print", len(run.Prints)+run.LostPrints-printLines)
}

// Stopped returns an expression and what it saw, as in "`args.amount > 100`: args.amount is 50".
func Stopped(at *trace.Stop, longest int) string {
	return strings.TrimSuffix("`"+at.Expression()+"`: "+strings.Join(at.Values(longest), ", "), ": ")
}
