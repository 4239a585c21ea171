package schema

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

type node = jsonschema.Schema

// parts returns the schemas that describe the same value as s.
func parts(s *node) []*node {
	all := slices.Concat(s.AllOf, s.AnyOf, s.OneOf)
	all = appendSet(all, s.Ref, s.RecursiveRef, s.Then, s.Else)
	if s.DynamicRef != nil {
		all = append(all, s.DynamicRef.Ref)
	}
	for _, dependent := range s.DependentSchemas {
		all = append(all, dependent)
	}
	for _, dependency := range s.Dependencies {
		all = appendSet(all, asSchema(dependency))
	}
	return all
}

// memberSchemas appends those that may apply to the named member of an object.
func memberSchemas(into []*node, s *node, name string) []*node {
	if listed := s.Properties[name]; listed != nil {
		into = append(into, listed)
	} else {
		into = appendSet(into, asSchema(s.AdditionalProperties), s.UnevaluatedProperties)
	}
	for _, patterned := range s.PatternProperties {
		into = append(into, patterned)
	}
	return into
}

// itemSchemas appends those that describe the elements of an array.
func itemSchemas(into []*node, s *node) []*node {
	tuple, _ := s.Items.([]*node)
	into = append(append(into, tuple...), s.PrefixItems...)
	return appendSet(into, s.Items2020, asSchema(s.Items), asSchema(s.AdditionalItems), s.UnevaluatedItems)
}

func asSchema(keyword any) *node {
	s, _ := keyword.(*node)
	return s
}

func appendSet(into []*node, schemas ...*node) []*node {
	for _, s := range schemas {
		if s != nil {
			into = append(into, s)
		}
	}
	return into
}

// withParts returns s and everything that describes the same value, each once.
func withParts(s *node) []*node { return reach(s, parts) }

// subschemas returns every schema that s applies directly.
func subschemas(s *node) []*node {
	return appendSet(append(parts(s), below(s, s)...), s.If, s.Not, s.Contains, s.PropertyNames)
}

func reach(from *node, next func(*node) []*node) []*node {
	all, seen := []*node{from}, map[*node]bool{from: true}
	for i := 0; i < len(all); i++ {
		for _, s := range next(all[i]) {
			if !seen[s] {
				seen[s] = true
				all = append(all, s)
			}
		}
	}
	return all
}

// closeObjects forbids unlisted members wherever a schema lists properties and
// does not say otherwise. A value is closed as a whole, so allOf and $ref may
// each list some of its members. Conditions (if, not, contains) stay as written.
func closeObjects(root *node) {
	reach(root, func(s *node) (inside []*node) {
		all, lists, says := withParts(s), false, false
		for _, part := range all {
			lists = lists || part.Properties != nil
			says = says || part.AdditionalProperties != nil || part.UnevaluatedProperties != nil
			inside = append(inside, below(part, s)...)
		}
		switch {
		case !lists || says:
		case len(all) == 1 && s.If == nil:
			s.AdditionalProperties = false
		default:
			closeComposed(s)
		}
		return inside
	})
}

// below returns the schemas of the values inside one that part describes. Where
// part only refines a member that the whole lists itself, the whole's listing counts.
func below(part, whole *node) []*node {
	children := itemSchemas(slices.Collect(maps.Values(part.PatternProperties)), part)
	for name, child := range part.Properties {
		if part == whole || whole.Properties[name] == nil {
			children = append(children, child)
		}
	}
	return appendSet(children, asSchema(part.AdditionalProperties), part.UnevaluatedProperties)
}

func closeComposed(s *node) {
	if s.DraftVersion < 2019 { // knows no unevaluatedProperties, so a newer schema has to wrap it
		*s = node{DraftVersion: 2020, Location: s.Location, AllOf: []*node{new(*s)}}
	}
	s.UnevaluatedProperties = &node{DraftVersion: 2020, Location: s.Location, Bool: new(false)}
}

// Lacks reports whether no valid value has anything at path. If so, it also
// returns the index of the name that cannot be there, and the names that can.
func (s *Schema) Lacks(path []string) (at int, known []string, lacks bool) {
	candidates := []*node{s.root}
	for i, name := range path {
		var next []*node
		known = nil
		for _, candidate := range candidates {
			if !isClosed(candidate) {
				return 0, nil, false
			}
			for _, part := range withParts(candidate) {
				if len(part.PatternProperties) > 0 || part.If != nil && part.If.Properties[name] != nil {
					return 0, nil, false
				}
				known = slices.AppendSeq(known, maps.Keys(part.Properties))
				next = appendSet(next, part.Properties[name])
			}
		}
		if candidates = next; len(next) == 0 {
			slices.Sort(known)
			return i, slices.Compact(known), true
		}
	}
	return 0, nil, false
}

func isClosed(s *node) bool {
	if s.Ref != nil && s.Ref.Ref == nil && s.Properties == nil && isClosed(s.Ref) {
		return true
	}
	return s.AdditionalProperties == false || isFalse(s.UnevaluatedProperties)
}

func isFalse(s *node) bool { return s != nil && s.Bool != nil && !*s.Bool }
