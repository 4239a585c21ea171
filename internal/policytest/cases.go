package policytest

import (
	"errors"
	"path/filepath"

	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// testCase is one request, and the verdict that it should get.
type testCase struct {
	source.Node
	file, name string
	request    engine.Request
	accepted   []source.Node // its own accept member, and its file's
}

// Line returns the line on which the case starts.
func (c testCase) Line() int {
	located, _ := errors.AsType[source.Problem](c.Errorf(""))
	return located.Line
}

// readCases returns the cases of a file that are sound, and the problems of the rest.
func readCases(file string) ([]testCase, error) {
	doc, err := source.Dir(filepath.Dir(file)).Decode(filepath.Base(file))
	if err != nil {
		return nil, err
	}
	if doc.Kind() != value.ObjectKind {
		return nil, doc.Errorf("must be an object, with the list of cases under cases:")
	}
	var problems source.Problems
	problems.Add(doc.Closed("cases", "accept"))
	problems.Add(checkAccept(doc.Member("accept")))
	list := doc.Member("cases")
	if problems.Add(list.Required(value.ArrayKind)) {
		return nil, problems.Err()
	}
	if list.Len() == 0 {
		problems.Add(list.Errorf("is empty"))
	}
	var cases []testCase
	named := map[string]source.Node{}
	for _, node := range list.Elements() {
		c, err := readCase(node)
		if problems.Add(err) {
			continue
		}
		if earlier, taken := named[c.name]; taken {
			problems.Add(node.Member("name").Errorf("is also the name of the case at %s", earlier.Where()))
			continue
		}
		named[c.name] = node
		c.file, c.accepted = file, []source.Node{node.Member("accept"), doc.Member("accept")}
		cases = append(cases, c)
	}
	return cases, problems.Err()
}

func readCase(node source.Node) (testCase, error) {
	if err := node.Required(value.ObjectKind); err != nil {
		return testCase{}, err
	}
	var problems source.Problems
	problems.Add(node.Closed("name", "checkpoint", "snapshot", "annotations", "manifest", "mode", "expect", "accept"))
	problems.Add(node.Member("name").Required(value.StringKind))
	problems.Add(node.Member("checkpoint").OneOf(checkpoints.Names...))
	problems.Add(node.Member("snapshot").Required(value.ObjectKind))
	problems.Add(checkExpect(node.Member("expect")))
	problems.Add(checkAccept(node.Member("accept")))
	if len(problems) > 0 {
		return testCase{}, problems.Err()
	}
	var envelope []value.Member
	for _, name := range []string{"snapshot", "annotations", "manifest", "mode"} {
		if member := node.Get(name); member.Present() {
			envelope = append(envelope, value.Field(name, member))
		}
	}
	request, err := engine.NewRequest(node.Get("checkpoint").Str(), value.Object(envelope...))
	if err != nil {
		return testCase{}, node.Errorf("%v", err)
	}
	request.Annotated = request.Annotations // unlike a caller, a test may stand in for an annotator that the server runs
	return testCase{Node: node, name: node.Get("name").Str(), request: request}, nil
}

// expectable is what a case may expect, in the order that differences are shown.
var expectable = []string{"decision", "reason", "message", "transformed_policy_target", "result_labels"}

func checkExpect(expect source.Node) error {
	if err := expect.Required(value.ObjectKind); err != nil {
		return err
	}
	var decisions []string
	for _, d := range verdict.Decisions {
		decisions = append(decisions, d.String())
	}
	var problems source.Problems
	problems.Add(expect.Closed(expectable...))
	problems.Add(expect.Member("decision").OneOf(decisions...))
	problems.Add(expect.Member("reason").Optional(value.StringKind))
	problems.Add(expect.Member("message").Optional(value.StringKind))
	problems.Add(expect.Member("result_labels").Optional(value.ArrayKind))
	return problems.Err()
}
