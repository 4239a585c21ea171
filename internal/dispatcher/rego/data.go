package rego

import (
	"math"
	"path"
	"slices"
	"strings"

	"acsd/internal/source"
	"acsd/internal/value"
)

// addData merges a file into the data document, below the keys that dir spells.
func (g *gatherer) addData(files *source.Tree, name, dir string) {
	doc, err := files.Decode(name)
	if g.problems.Add(err) {
		return
	}
	content := doc.Value
	if path.Ext(name) != ".json" {
		content = wholeFloatsAsIntegers(content)
	}
	for _, key := range slices.Backward(strings.Split(dir, "/")) {
		if key != "." {
			content = value.Object(value.Field(key, content))
		}
	}
	if content.Kind() != value.ObjectKind {
		g.problems.Add(doc.Errorf("data at the top of a bundle must be an object"))
		return
	}
	merged, conflict := mergeData(g.Data, content, "data")
	if conflict != "" {
		g.problems.Add(doc.Errorf("%s has another value in an earlier data file; define it once", conflict))
		return
	}
	g.Data = merged
}

// mergeData joins two documents, or returns the path at which they disagree.
func mergeData(a, b value.Value, at string) (merged value.Value, conflict string) {
	if !a.Defined() || value.Equal(a, b) {
		return b, ""
	}
	if a.Kind() != value.ObjectKind || b.Kind() != value.ObjectKind {
		return a, at
	}
	members := slices.Clone(a.Members())
	for _, m := range b.Members() {
		if m.Value, conflict = mergeData(a.Lookup(m.Key), m.Value, at+"."+m.Key.Str()); conflict != "" {
			return a, conflict
		}
		members = append(members, m)
	}
	return value.Object(members...), ""
}

// wholeFloatsAsIntegers reads 1.0 as 1, as OPA does in YAML data. The spelling shows in identities.
func wholeFloatsAsIntegers(v value.Value) value.Value {
	switch v.Kind() {
	case value.NumberKind:
		if f := v.Float64(); f == math.Trunc(f) && strings.HasSuffix(v.Text(), ".0") {
			return value.Int(int64(f))
		}
	case value.ArrayKind:
		items := slices.Clone(v.Items())
		for i, item := range items {
			items[i] = wholeFloatsAsIntegers(item)
		}
		return value.Array(items...)
	case value.ObjectKind:
		members := slices.Clone(v.Members())
		for i, m := range members {
			members[i].Value = wholeFloatsAsIntegers(m.Value)
		}
		return value.SortedObject(members)
	default:
	}
	return v
}
