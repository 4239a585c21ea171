package replay

import (
	"encoding/json"
	"fmt"
	"strings"

	"acsd/internal/engine"
	"acsd/internal/explain"
	"acsd/internal/source"
	"acsd/internal/terminal"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// longestShown is how many characters of a value are printed for people.
const longestShown = 2000

// printJSON writes what the server would answer. A failed write shows at the next flush.
func (r *Replay) printJSON(d engine.Decision, explanation *explain.Explanation) {
	answer := d.AppendJSON(r.out.AvailableBuffer(), r.options.PolicyInput || explanation != nil)
	if explanation != nil {
		explained, _ := json.Marshal(explanation) // it holds only strings and integers
		answer = fmt.Appendf(nil, `{"result":%s,"explanation":%s}`, answer, explained)
	}
	_, _ = r.out.WriteString(terminal.Escape(string(answer))) // a pipe often ends at a terminal too
	_ = r.out.WriteByte('\n')
}

func (r *Replay) printText(at source.Problem, d engine.Decision, explanation *explain.Explanation) {
	at.Message = explain.Headline(d.Verdict)
	fmt.Fprintln(r.out, terminal.Escape(at.Error()))
	detail := func(label string, v value.Value) {
		if v.Defined() {
			fmt.Fprintf(r.out, "  %-9s %s\n", label, terminal.Escape(terminal.Shorten(v.String(), longestShown)))
		}
	}
	detail("target", d.Transformed)
	if !d.Transformed.Defined() {
		detail("would set", d.Verdict.Replacement.Value)
	}
	if d.Verdict.ResultLabels.Len() > 0 {
		detail("labels", d.Verdict.ResultLabels)
	}
	detail("evidence", d.Verdict.Evidence)
	if r.options.PolicyInput {
		detail("input", d.PolicyInput)
	}
	if explanation != nil {
		for _, line := range explanation.Lines {
			fmt.Fprintln(r.out, " ", line)
		}
	}
}

// String returns the counts, as in "3 decided: 1 deny, 2 allow".
func (t Tally) String() string {
	var counts []string
	for _, decision := range verdict.Decisions {
		if n := t.Decisions[decision]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, decision))
		}
	}
	return fmt.Sprintf("%d decided: %s", t.Total(), strings.Join(counts, ", "))
}
