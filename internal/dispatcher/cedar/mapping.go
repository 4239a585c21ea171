package cedar

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"

	"acsd/internal/dispatcher"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const maxIDBytes = 1024

var accessors = []string{"principal", "action", "resource", "context"}

// mapping builds a Cedar request from a policy input.
type mapping struct {
	principal, action, resource entityAccessor
	context                     accessor // nil for the default
}

// accessor selects from a policy input.
type accessor func(input value.Value) (value.Value, error)

// entityAccessor overrides the type or the id of an entity in the default mapping, or both.
type entityAccessor struct {
	kind types.EntityType
	id   accessor
}

type mappingReader struct{ *source.Problems }

// readMapping takes each accessor from the binding, or the binding's query, or the definition's.
func readMapping(spec dispatcher.Spec, problems *source.Problems) mapping {
	own, shared := spec.Binding.Member("query"), spec.Definition.Member("query")
	for _, query := range []source.Node{own, shared} {
		problems.Add(query.Optional(value.ObjectKind))
		problems.Add(query.Closed(accessors...))
	}
	member := func(name string) source.Node {
		return spec.Binding.Member(name).Or(own.Member(name)).Or(shared.Member(name))
	}
	r := mappingReader{problems}
	return mapping{
		principal: r.entity(member("principal")), action: r.entity(member("action")), resource: r.entity(member("resource")),
		context: r.context(member("context")),
	}
}

// entity reads a path to the id, or Type::"id", or an object with a type and an id.
func (r mappingReader) entity(node source.Node) entityAccessor {
	switch {
	case !node.Present():
		return entityAccessor{}
	case isPath(node):
		return entityAccessor{id: r.value(node)}
	case node.Kind() == value.ObjectKind:
		r.Add(node.Closed("type", "id"))
		kind, id := node.Member("type"), node.Member("id")
		if r.Add(id.Optional(value.StringKind)); kind.Present() && !isTypeName(kind.Str()) {
			r.Add(kind.Errorf("must be an entity type, such as User or App::User"))
		}
		return entityAccessor{kind: types.EntityType(kind.Str()), id: r.value(id)}
	}
	kind, quoted, _ := strings.Cut(node.Str(), `::"`)
	id, err := value.Parse([]byte(`"` + quoted))
	if err != nil || !isTypeName(kind) {
		r.Add(node.Errorf(`must be a path, an entity such as User::"alice", or an object with a type and an id`))
	}
	return entityAccessor{kind: types.EntityType(kind), id: constant(id)}
}

func isTypeName(name string) bool {
	matched, _ := regexp.MatchString(`^[A-Za-z_]\w*(::[A-Za-z_]\w*)*$`, name)
	return matched
}

// context reads a path to an object, or an object of paths and constants.
func (r mappingReader) context(node source.Node) accessor {
	if !node.Present() || isPath(node) {
		return r.value(node)
	}
	r.Add(node.Optional(value.ObjectKind))
	var members []accessor
	for _, member := range node.Entries() {
		members = append(members, r.value(member))
	}
	return func(input value.Value) (_ value.Value, err error) {
		selected := slices.Clone(node.Members())
		for i := 0; i < len(members) && err == nil; i++ {
			if members[i] != nil {
				selected[i].Value, err = members[i](input)
			}
		}
		return value.SortedObject(selected), err
	}
}

func isPath(node source.Node) bool { return strings.HasPrefix(node.Str(), "$") }

func constant(v value.Value) accessor {
	return func(value.Value) (value.Value, error) { return v, nil }
}

// value reads a path or a constant. It returns nil for null or nothing.
func (r mappingReader) value(node source.Node) accessor {
	if !node.Present() {
		return nil
	} else if !isPath(node) {
		return constant(node.Value)
	}
	path, err := value.ParsePath(value.RespellTarget(node.Str()))
	r.Add(node.Locate(err))
	return func(input value.Value) (value.Value, error) {
		switch path.Root {
		case value.Snapshot:
			input = input.Get("snapshot")
		case value.PolicyTarget:
			input = input.Get("policy_target").Get("value")
		case value.Tool:
			input = input.Get("tool")
		case value.PolicyInput:
		}
		selected, err := path.Resolve(input)
		if err != nil {
			return selected, verdict.PolicyInvocationFailed.Errorf("the Cedar request needs %s: %w", path, err)
		}
		return selected, nil
	}
}

// usualResource is the tool at a tool's checkpoint, whether or not the manifest has a catalog, and otherwise the kind of target.
func usualResource(input value.Value) (kind types.EntityType, id value.Value, from string) {
	if strings.HasSuffix(input.Get("intervention_point").Str(), "_tool_call") {
		if id = input.Get("tool").Get("name"); !id.Present() {
			id = input.Get("snapshot").Get("tool_call").Get("name")
		}
		return "Tool", id, "$.tool_call.name"
	}
	if id = input.Get("policy_target").Get("kind"); !id.Present() {
		id = value.String("unspecified")
	}
	return "PolicyTarget", id, "policy_target_kind"
}

// request returns all of a request but its context.
func (m *mapping) request(input value.Value) (r types.Request, err error) {
	agent := input.Get("snapshot").Get("envelope").Get("agent").Get("id")
	if r.Principal, err = m.principal.entity(input, "principal", "Agent", agent, "$.envelope.agent.id"); err != nil {
		return r, err
	}
	if r.Action, err = m.action.entity(input, "action", "Action", input.Get("intervention_point"), "the checkpoint"); err != nil {
		return r, err
	}
	kind, id, from := usualResource(input)
	r.Resource, err = m.resource.entity(input, "resource", kind, id, from)
	return r, err
}

// entity returns the entity in some role, which by default has the given type and id.
func (a entityAccessor) entity(input value.Value, role string, kind types.EntityType, id value.Value, from string) (_ types.EntityUID, err error) {
	if a.id != nil {
		if id, err = a.id(input); err != nil {
			return types.EntityUID{}, err
		}
		from = "its accessor"
	}
	if a.kind != "" {
		kind = a.kind
	}
	if _, whole := id.Int64(); whole {
		id = value.String(id.Text())
	}
	if id.Kind() != value.StringKind || id.Len() > maxIDBytes {
		return types.EntityUID{}, verdict.PolicyInvocationFailed.Errorf(
			"the Cedar %s needs an id of up to %d bytes from %s", role, maxIDBytes, from)
	}
	return types.NewEntityUID(kind, types.String(id.Str())), nil
}

// contextOf returns the context as JSON. It has each annotation both below
// annotations and as annotations.NAME, and a snapshot can supply neither.
func (m *mapping) contextOf(input value.Value) (_ value.Value, err error) {
	base := input.Get("snapshot")
	if m.context != nil {
		if base, err = m.context(input); err != nil {
			return base, err
		}
	}
	if base.Kind() != value.ObjectKind {
		return base, verdict.PolicyInvocationFailed.Errorf("the Cedar context is of type %s, not an object", base.Kind())
	}
	members := slices.DeleteFunc(slices.Clone(base.Members()), func(member value.Member) bool {
		return strings.HasPrefix(member.Key.Str(), "annotations.") || m.context == nil && member.Key.Str() == "envelope"
	})
	annotations := input.Get("annotations")
	for _, annotation := range annotations.Members() {
		members = append(members, value.Field("annotations."+annotation.Key.Str(), annotation.Value))
	}
	return value.Object(append(members, value.Field("annotations", annotations))...), nil
}
