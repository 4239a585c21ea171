package policytest

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"acsd/internal/terminal"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	File    string      `xml:"file,attr,omitempty"`
	Line    int         `xml:"line,attr,omitempty"`
	Seconds string      `xml:"time,attr,omitempty"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
	Skipped *struct{}   `xml:"skipped"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func fault(lines ...string) *junitFault {
	return &junitFault{terminal.Escape(lines[0]), terminal.EscapeLines(strings.Join(lines, "\n"))}
}

// JUnit returns the report as JUnit XML, with a suite for each file. Whatever fails the run is a failure or an error in it.
func (r *Report) JUnit() []byte {
	var report junitReport
	for _, problem := range r.Problems {
		report.add(junitCase{Name: problem.Error(), File: problem.File, Line: problem.Line, Error: fault(problem.Error())})
	}
	for _, result := range r.Results {
		c := junitCase{Name: result.Name, File: result.File, Line: result.Line, Seconds: fmt.Sprintf("%.6f", result.Elapsed.Seconds())}
		switch result.Status {
		case Failed:
			c.Failure = fault(result.Details...)
		case Skipped:
			c.Skipped = &struct{}{}
		case Passed:
		}
		report.add(c)
	}
	if r.Mutation != nil {
		for _, hole := range r.Mutation.Holes {
			failure := fault(slices.Concat([]string{hole.lead()}, hole.Findings)...)
			report.add(junitCase{Name: hole.Name + " (mutated)", File: hole.File, Line: hole.Line, Failure: failure})
		}
	}
	encoded, _ := xml.MarshalIndent(report, "", "  ") // it holds only strings and integers
	return fmt.Appendf(nil, "%s%s\n", xml.Header, encoded)
}

func (r *junitReport) add(c junitCase) {
	if c.Name, c.Class = terminal.Escape(c.Name), c.File; c.Class == "" {
		c.Class = "acsd"
	}
	i := slices.IndexFunc(r.Suites, func(s *junitSuite) bool { return s.Name == c.Class })
	if i < 0 {
		i, r.Suites = len(r.Suites), append(r.Suites, &junitSuite{Name: c.Class})
	}
	r.Suites[i].Cases = append(r.Suites[i].Cases, c)
	for _, counts := range []*junitCounts{&r.junitCounts, &r.Suites[i].junitCounts} {
		counts.Tests++
		switch {
		case c.Failure != nil:
			counts.Failures++
		case c.Error != nil:
			counts.Errors++
		case c.Skipped != nil:
			counts.Skipped++
		}
	}
}
