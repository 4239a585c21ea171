package policytest

import (
	"slices"
	"strings"

	"acsd/internal/explain"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// changeNamed reads an element of accept, where YAML makes a value of the word null.
func changeNamed(node source.Node) change {
	if node.Kind() == value.NullKind {
		return null
	}
	return change(node.Str())
}

func checkAccept(accept source.Node) error {
	var problems source.Problems
	problems.Add(accept.Optional(value.ObjectKind))
	for name, list := range accept.Entries() {
		if !strings.HasPrefix(name, "snapshot") && !strings.HasPrefix(name, "annotations") {
			problems.Add(list.Errorf("name the field as --mutate prints it, such as snapshot.tool_call.args.amount"))
		}
		if list.Kind() != value.ArrayKind || slices.ContainsFunc(list.Elements(), func(n source.Node) bool { return !slices.Contains(changes, changeNamed(n)) }) {
			problems.Add(list.Errorf("must be a list of changes, from [drop, null, stringify, wrap]"))
		}
	}
	return problems.Err()
}

func (c testCase) accepts(f finding) bool {
	return slices.ContainsFunc(c.accepted, func(accept source.Node) bool {
		return slices.ContainsFunc(accept.Member(f.name).Elements(), func(n source.Node) bool { return changeNamed(n) == f.change })
	})
}

// add records the findings that a case does not accept, a line to a field.
func (m *Mutation) add(c decided, findings []finding) {
	was := explain.Headline(verdict.Verdict{Decision: c.decision.Verdict.Decision, Reason: c.decision.Verdict.Reason})
	var names []string
	byField := map[string][]string{}
	for _, f := range findings {
		if c.accepts(f) {
			m.accepted[[3]string{c.file, was, f.name}] = true
			continue
		}
		if byField[f.name] == nil {
			names = append(names, f.name)
		}
		byField[f.name] = append(byField[f.name], string(f.change))
	}
	if len(names) == 0 {
		return
	}
	hole := Hole{File: c.file, Line: c.Line(), Name: c.name, Was: was}
	for _, name := range names {
		hole.Findings = append(hole.Findings, yamlKey(name)+": ["+strings.Join(byField[name], ", ")+"]")
	}
	m.Holes = append(m.Holes, hole)
}

// yamlKey quotes a name that holds a key from the snapshot, so that the line can be pasted.
func yamlKey(name string) string {
	if !strings.Contains(name, `"`) {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", "''") + "'"
}
