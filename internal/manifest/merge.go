package manifest

import (
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const versionMember = "agent_control_specification_version"

var (
	versions = []string{"0.3.1-beta", "0.3.1-beta-agt", "0.3.0-alpha", "0.3.0-alpha-agt", verdict.Version04}

	topMembers   = []string{versionMember, "metadata", "extends", "policies", "intervention_points", "tools", "annotators", "approval"}
	pointMembers = []string{"policy_target", "policy_target_kind", "tool_name_from", "annotations", "policy"}
)

// merger joins documents. Merging only adds: a name defined twice must mean the same both times.
type merger struct {
	top        source.Node
	incomplete bool
	problems   source.Problems
	suggested  int

	singles                     definitions // the version and the approval section
	metadata                    value.Value
	policies, tools, annotators definitions
	points                      map[string]*draftPoint
}

type definitions = map[string]source.Node

// draftPoint is a checkpoint that files may still be filling in, member by member.
type draftPoint struct {
	node                 source.Node
	members, annotations definitions
}

func newMerger() *merger {
	return &merger{
		points:  map[string]*draftPoint{},
		singles: definitions{}, policies: definitions{}, tools: definitions{}, annotators: definitions{},
	}
}

func (m *merger) add(doc source.Node) {
	if doc.Kind() != value.ObjectKind {
		m.unreadable(doc.Errorf("a manifest must be an object that starts with %s: %s", versionMember, versions[0]))
		return
	}
	m.problems.Add(doc.Closed(topMembers...))
	if version := doc.Member(versionMember); !m.problems.Add(version.OneOf(versions...)) {
		m.define(m.singles, versionMember, version, nil)
	}
	if approval := doc.Member("approval"); approval.Present() {
		m.define(m.singles, "approval", approval, approvalFiles)
	}
	m.metadata = m.mergeMetadata(m.metadata, doc.Member("metadata"))
	m.defineAll(m.policies, doc.Member("policies"), policySection)
	m.defineAll(m.tools, doc.Member("tools"), toolSection)
	m.defineAll(m.annotators, doc.Member("annotators"), annotatorSection)
	m.problems.Add(doc.Member("intervention_points").Optional(value.ObjectKind))
	for name, point := range doc.Member("intervention_points").Entries() {
		m.addPoint(name, point)
	}
}

// unreadable records why a part could not be merged, and reports whether err is an error.
// Whatever the part would have defined is then missing, which is not worth reporting again.
func (m *merger) unreadable(err error) bool {
	m.incomplete = m.incomplete || err != nil
	return m.problems.Add(err)
}

func (m *merger) addPoint(name string, point source.Node) {
	if m.problems.Add(point.Required(value.ObjectKind)) {
		return
	}
	m.problems.Add(point.Closed(pointMembers...))
	if m.points[name] == nil {
		m.points[name] = &draftPoint{node: point, members: definitions{}, annotations: definitions{}}
	}
	for member, node := range point.Entries() {
		if member == "annotations" {
			m.defineAll(m.points[name].annotations, node, annotatorSection)
		} else if node.Present() {
			m.define(m.points[name].members, member, node, policySection.files)
		}
	}
}

func (m *merger) defineAll(into definitions, group source.Node, kind section) {
	m.problems.Add(group.Optional(value.ObjectKind))
	for name, node := range group.Entries() {
		if name == "" {
			m.problems.Add(node.Errorf("a name must not be empty"))
		}
		m.define(into, name, node, kind.files)
	}
}

func (m *merger) define(into definitions, name string, node source.Node, files func(source.Node) []source.Node) {
	earlier, defined := into[name]
	switch {
	case !defined:
		into[name] = node
	case !value.Equal(earlier.Value, node.Value) || files != nil && !sameFiles(files(earlier), files(node)):
		m.problems.Add(node.Errorf("conflicts with %s; a manifest can add to what it extends, but not change it", earlier.Where()))
	}
}

func (m *merger) mergeMetadata(earlier value.Value, node source.Node) value.Value {
	switch {
	case !earlier.Present():
		return node.Value
	case earlier.Kind() == value.ObjectKind && node.Kind() == value.ObjectKind:
		for name, member := range node.Entries() {
			earlier = earlier.With(value.String(name), m.mergeMetadata(earlier.Get(name), member))
		}
	case node.Present() && !value.Equal(earlier, node.Value):
		m.problems.Add(node.Errorf("conflicts with the metadata of a manifest that this one extends"))
	}
	return earlier
}
