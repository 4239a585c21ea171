package manifest

import (
	"path"
	"slices"
	"strings"

	"acsd/internal/source"
	"acsd/internal/value"
)

const maxExtendsDepth = 16

// include merges the named file after its parents (section 2.2).
// The reference is the extends entry that led here, if any.
func (m *merger) include(files *source.Tree, name string, reference source.Node) {
	switch {
	case slices.Contains(m.chain, name):
		m.unreadable(reference.Errorf("forms a cycle: %s", strings.Join(append(m.chain, name), " extends ")))
		return
	case len(m.chain) > maxExtendsDepth:
		m.unreadable(reference.Errorf("is over the limit of %d levels of extends", maxExtendsDepth))
		return
	case m.included[name]:
		return
	}
	m.included[name] = true
	if _, err := files.Read(name); err != nil && reference.Defined() {
		m.unreadable(reference.Errorf("%v", err))
		return
	}
	doc, err := files.Decode(name)
	if err != nil {
		m.unreadable(err)
		return
	}
	if len(m.chain) == 0 {
		m.top = doc
	}
	m.chain = append(m.chain, name)
	m.problems.Add(doc.Member("extends").Optional(value.ArrayKind))
	for _, parent := range doc.Member("extends").Elements() {
		if err := m.checkParent(parent); err != nil {
			m.unreadable(err)
			continue
		}
		m.include(files, parent.Path(), parent)
	}
	m.chain = m.chain[:len(m.chain)-1]
	m.add(doc)
}

func (m *merger) checkParent(parent source.Node) error {
	if parent.Kind() == value.ObjectKind || strings.Contains(parent.Str(), "://") {
		return parent.Errorf("extending a URL is not supported; copy the parent beside this manifest")
	}
	if err := parent.Required(value.StringKind); err != nil {
		return err
	}
	if _, inside := source.Relative(path.Dir(m.top.File()), parent.Path()); !inside {
		return parent.Errorf("a parent must be in the directory of the top manifest, or below it")
	}
	return nil
}

// unreadable records a part that could not be merged. Whatever it would have
// defined is then missing, which is not worth reporting again.
func (m *merger) unreadable(err error) {
	m.problems.Add(err)
	m.incomplete = true
}
