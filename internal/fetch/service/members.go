// Package service calls the JSON services that a manifest names: those behind
// its annotators and its custom policies. They share their members for the
// address, timeout, headers and credential.
package service

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"acsd/internal/source"
	"acsd/internal/value"
)

// Members reads a definition, overlaid with its binding at one checkpoint, and collects what is wrong with them.
type Members struct {
	Definition, Binding source.Node
	Problems            source.Problems
}

// Node returns the first of the named members that is present, or else the first of them.
func (m *Members) Node(names ...string) source.Node {
	for _, name := range names {
		if node := m.Binding.Member(name).Or(m.Definition.Member(name)); node.Present() {
			return node
		}
	}
	return m.Definition.Member(names[0])
}

// Text is [Members.Node] for an optional string.
func (m *Members) Text(names ...string) string {
	node := m.Node(names...)
	m.Problems.Add(node.Optional(value.StringKind))
	return node.Str()
}

// Need is [Members.Node] for a string that is required.
func (m *Members) Need(names ...string) string {
	node := m.Node(names...)
	m.Problems.Add(node.Required(value.StringKind))
	return node.Str()
}

// Object is [Members.Node] for an optional object.
func (m *Members) Object(name string) source.Node {
	node := m.Node(name)
	m.Problems.Add(node.Optional(value.ObjectKind))
	return node
}

// Known refuses likely misspellings of the given members, and of the ones that every service has.
func (m *Members) Known(names ...string) {
	names = slices.Concat(names, transportMembers)
	m.Problems.Add(m.Definition.Open(names...))
	m.Problems.Add(m.Binding.Open(names...))
}

// Confine lets a binding from a URL have only the given members, unless the definition is
// from a URL too. Any other could send the operator's credential somewhere else.
func (m *Members) Confine(harmless ...string) {
	for name, member := range m.Binding.Entries() {
		if m.Binding.Remote() && !m.Definition.Remote() && !slices.Contains(harmless, name) {
			m.Problems.Add(member.Errorf("a manifest from a URL cannot change what %s defines", m.Definition.Where()))
		}
	}
}

// Secret is a credential, written out or in an environment variable. The zero Secret is none.
type Secret struct{ literal, variable string }

// Secret reads the member name or, failing that, the variable that name_env names, or else the usual one.
// A definition from a URL chooses where the credential goes, so it gets nothing from the environment (section 2.3).
func (m *Members) Secret(name, usualVariable string) Secret {
	secret := Secret{literal: m.Text(name), variable: m.Text(name + "_env")}
	switch {
	case m.Definition.Remote() && secret.variable != "":
		m.Problems.Add(m.Node(name + "_env").Errorf("what a manifest from a URL defines cannot read the environment"))
		return Secret{}
	case !m.Definition.Remote() && secret.variable == "":
		secret.variable = usualVariable
	}
	return secret
}

// NeedSecret is [Members.Secret] for a credential that is required.
func (m *Members) NeedSecret(name, usualVariable string) Secret {
	secret := m.Secret(name, usualVariable)
	switch {
	case secret != Secret{}:
	case m.Definition.Remote():
		m.Problems.Add(m.Node(name).Errorf("is missing, and what a manifest from a URL defines cannot read the environment"))
	default:
		m.Problems.Add(m.Node(name + "_env").Errorf("is missing; name the environment variable that holds the credential"))
	}
	return secret
}

// Reveal returns the credential. A variable is read only now, so that a manifest can be checked where it is not set.
func (s Secret) Reveal() (string, error) {
	if s.literal != "" || s.variable == "" {
		return s.literal, nil
	}
	if secret := strings.TrimSpace(os.Getenv(s.variable)); secret != "" {
		return secret, nil
	}
	// A key that was pasted where its variable's name belongs must not be shown.
	if s.variable != strings.ToUpper(s.variable) || !strings.Contains(s.variable, "_") {
		return "", errUnset
	}
	return "", fmt.Errorf("%w: %s", errUnset, s.variable)
}
