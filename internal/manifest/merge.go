package manifest

import (
	"path"

	"acsd/internal/source"
	"acsd/internal/value"
)

const versionMember = "agent_control_specification_version"

var (
	versions = []string{"0.3.1-beta", "0.3.1-beta-agt", "0.3.0-alpha", "0.3.0-alpha-agt"}

	topMembers   = []string{versionMember, "metadata", "extends", "policies", "intervention_points", "tools", "annotators", "approval"}
	pointMembers = []string{"policy_target", "policy_target_kind", "tool_name_from", "annotations", "policy"}
	fileMembers  = []string{"bundle", "data", "data_paths", "policy_path", "entities_path", "schema_path", "system_prompt_file"}
)

// merger joins documents. Merging only adds: a name defined twice must mean the same both times.
type merger struct {
	top        source.Node
	chain      []string // the files being included, outermost first
	included   map[string]bool
	incomplete bool
	problems   source.Problems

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
		included: map[string]bool{}, points: map[string]*draftPoint{},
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
		m.define(m.singles, versionMember, version)
	}
	if approval := doc.Member("approval"); approval.Present() {
		m.define(m.singles, "approval", approval)
	}
	m.metadata = m.mergeMetadata(m.metadata, doc.Member("metadata"))
	m.defineAll(m.policies, doc.Member("policies"))
	m.defineAll(m.tools, doc.Member("tools"))
	m.defineAll(m.annotators, doc.Member("annotators"))
	m.problems.Add(doc.Member("intervention_points").Optional(value.ObjectKind))
	for name, point := range doc.Member("intervention_points").Entries() {
		m.addPoint(name, point)
	}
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
			m.defineAll(m.points[name].annotations, node)
		} else if node.Present() {
			m.define(m.points[name].members, member, node)
		}
	}
}

func (m *merger) defineAll(into definitions, section source.Node) {
	m.problems.Add(section.Optional(value.ObjectKind))
	for name, node := range section.Entries() {
		if name == "" {
			m.problems.Add(node.Errorf("a name must not be empty"))
		}
		m.define(into, name, node)
	}
}

func (m *merger) define(into definitions, name string, node source.Node) {
	earlier, defined := into[name]
	switch {
	case !defined:
		into[name] = node
	case !value.Equal(earlier.Value, node.Value) || namesOtherFiles(earlier, node):
		m.problems.Add(node.Errorf("conflicts with %s; a manifest can add to what it extends, but not change it", earlier.Where()))
	}
}

// namesOtherFiles reports whether two definitions that read alike differ because their paths are relative.
func namesOtherFiles(a, b source.Node) bool {
	if path.Dir(a.File()) == path.Dir(b.File()) {
		return false
	}
	for _, member := range fileMembers {
		others := b.Member(member).Elements()
		for i, file := range a.Member(member).Elements() {
			if file.Kind() == value.StringKind && file.Path() != others[i].Path() {
				return true
			}
		}
	}
	return false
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
