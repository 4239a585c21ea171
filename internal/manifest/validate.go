package manifest

import (
	"cmp"
	"maps"
	"slices"

	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const (
	maxAnnotationsPerPoint = 16
	// mostSuggested bounds the problems that get a suggestion, each of which costs a look at every name.
	mostSuggested = 20
)

func (m *merger) validate() (*Manifest, error) {
	if m.incomplete {
		return nil, m.problems.Err()
	}
	manifest := &Manifest{
		Version:    m.singles[versionMember].Str(),
		Policies:   m.typed(m.policies, "rego", "cedar", "test", "custom"),
		Points:     map[string]Point{},
		Tools:      m.tools,
		Annotators: m.typed(m.annotators, "classifier", "llm", "endpoint"),
		Approval:   m.singles["approval"],
	}
	if len(m.policies) == 0 {
		m.problems.Add(m.top.Member("policies").Errorf("define at least one policy"))
	}
	if len(m.points) == 0 {
		m.problems.Add(m.top.Member("intervention_points").Errorf("bind at least one checkpoint"))
	}
	for _, tool := range m.tools {
		m.problems.Add(tool.Optional(value.ObjectKind))
	}
	for name, draft := range m.points {
		manifest.Points[name] = m.point(draft, manifest)
	}
	m.checkApproval(manifest.Approval)
	return manifest, m.problems.Err()
}

// typed returns the definitions that have one of the given types.
func (m *merger) typed(all definitions, types ...string) definitions {
	sound := definitions{}
	for name, node := range all {
		if !m.problems.Add(node.Required(value.ObjectKind)) && !m.problems.Add(node.Member("type").OneOf(types...)) {
			sound[name] = node
		}
	}
	return sound
}

func (m *merger) point(draft *draftPoint, manifest *Manifest) Point {
	member := func(name string) source.Node { return draft.members[name].Or(draft.node.Member(name)) }
	point := Point{Node: draft.node, TargetKind: value.Null(), Binding: member("policy")}
	point.Target = m.path(member("policy_target"), value.Snapshot)
	if kind := member("policy_target_kind"); kind.Present() && !m.problems.Add(kind.Optional(value.StringKind)) {
		point.TargetKind = kind.Value
	}
	if from := member("tool_name_from"); from.Present() {
		point.ToolNameFrom = new(m.path(from, value.Snapshot))
	}
	if id := point.Binding.Member("id"); point.Binding.Kind() != value.ObjectKind {
		m.problems.Add(point.Binding.Errorf("must bind a policy, as in policy: {id: NAME}"))
	} else if !m.problems.Add(id.Required(value.StringKind)) {
		m.problems.Add(m.defined(id, id.Str(), "policies", m.policies))
	}
	if len(draft.annotations) > maxAnnotationsPerPoint {
		m.problems.Add(member("annotations").Errorf("is over the limit of %d annotators", maxAnnotationsPerPoint))
	}
	for _, name := range slices.Sorted(maps.Keys(draft.annotations)) {
		if annotation := m.annotation(name, draft.annotations[name]); manifest.Annotators[name].Defined() {
			point.Annotations = append(point.Annotations, annotation)
		}
	}
	return point
}

func (m *merger) annotation(name string, binding source.Node) Annotation {
	m.problems.Add(m.defined(binding, name, "annotators", m.annotators))
	if other := binding.Member("annotator"); other.Defined() && other.Str() != name {
		m.problems.Add(other.Errorf("the key of an annotation names its annotator; rename the key"))
	}
	from := m.path(binding.Member("from"), value.PolicyTarget, value.Snapshot, value.Tool, value.PolicyInput)
	if from.Root == value.PolicyInput && len(from.Steps) > 0 && from.Steps[0].Str() == "annotations" {
		m.problems.Add(binding.Member("from").Errorf("annotations do not exist yet when annotators run"))
	}
	return Annotation{Name: name, From: from, Binding: binding}
}

func (m *merger) path(node source.Node, roots ...value.Root) value.Path {
	if m.problems.Add(node.Required(value.StringKind)) {
		return value.Path{}
	}
	text := node.Str()
	if m.singles[versionMember].Str() == verdict.Version04 {
		text = value.RespellTarget(text)
	}
	path, err := value.ParsePath(text)
	if err != nil {
		m.problems.Add(node.Errorf("%v", err))
	} else if !slices.Contains(roots, path.Root) {
		m.problems.Add(node.Errorf("cannot start at %s; read the snapshot, as in $.tool_call.args", path.Root))
	}
	return path
}

func (m *merger) defined(at source.Node, name, group string, among definitions) error {
	if _, ok := among[name]; ok {
		return nil
	}
	suggestion := ""
	if m.suggested++; m.suggested <= mostSuggested {
		suggestion = source.Suggest(name, slices.Sorted(maps.Keys(among)))
	}
	return at.Errorf("%q is not defined under %s%s", name, group, suggestion)
}

func (m *merger) checkApproval(approval source.Node) {
	counts := []string{"timeout_seconds", "fatigue_threshold", "fatigue_window_seconds"}
	m.problems.Add(cmp.Or(
		approval.Optional(value.ObjectKind),
		approval.Closed(append(counts, "default_resolver", "on_timeout", "resolvers")...),
	))
	for _, name := range counts {
		m.problems.Add(approval.Member(name).Positive())
	}
	if onTimeout := approval.Member("on_timeout"); onTimeout.Present() {
		m.problems.Add(onTimeout.OneOf("deny", "allow", "suspend"))
	}
	resolvers := definitions{}
	m.defineAll(resolvers, approval.Member("resolvers"), nil)
	for _, resolver := range resolvers {
		m.problems.Add(resolver.Member("type").Required(value.StringKind))
	}
	chosen := approval.Member("default_resolver")
	if !m.problems.Add(chosen.Optional(value.StringKind)) && chosen.Present() && len(resolvers) > 0 {
		m.problems.Add(m.defined(chosen, chosen.Str(), "resolvers", resolvers))
	}
}
