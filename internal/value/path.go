package value

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Root is where a [Path] starts (specification section 3.1).
type Root string

// The roots of a path. Snapshot is also written "$".
const (
	Snapshot     Root = "$snap"
	PolicyInput  Root = "$pi"
	PolicyTarget Root = "$policy_target"
	Tool         Root = "$tool"
)

// Why a path does not resolve.
var (
	ErrPathMissing  = errors.New("is missing")
	ErrPathMismatch = errors.New("has the wrong type")
)

// Path is a parsed ACS path such as $.tool_call.args["a.b"][0].
type Path struct {
	Root  Root
	Steps []Value // strings select members and integers select elements
	text  string
}

// String returns the path as it was written.
func (p Path) String() string { return p.text }

// ParsePath reads a path. Its errors do not quote it, since a policy may have built it from a snapshot.
func ParsePath(text string) (Path, error) {
	end := strings.IndexAny(text+".", ".[")
	p, rest := Path{Root: Root(text[:end]), text: text}, text[end:]
	if p.Root == "$" && !strings.HasPrefix(rest, "[") {
		p.Root = Snapshot
	}
	if !slices.Contains([]Root{Snapshot, PolicyInput, PolicyTarget, Tool}, p.Root) {
		return Path{}, errors.New("a path starts with $., $snap, $pi, $policy_target or $tool")
	}
	for rest != "" {
		step, n := parseStep(rest)
		if n == 0 {
			return Path{}, fmt.Errorf(`expected .name, [index] or ["name"] at byte %d of the path`, len(text)-len(rest))
		}
		p.Steps, rest = append(p.Steps, step), rest[n:]
	}
	return p, nil
}

// RespellTarget returns a path of ACS 0.4, which writes $target for $policy_target, as [ParsePath] reads it.
func RespellTarget(text string) string {
	if rest, ok := strings.CutPrefix(text, "$target"); ok {
		return string(PolicyTarget) + rest
	}
	return text
}

// parseStep returns the step that s starts with and its length, which is 0 if there is none.
func parseStep(s string) (Value, int) {
	switch {
	case s[0] == '.':
		end := 1 + strings.IndexAny(s[1:], ".[]")
		if end == 0 {
			end = len(s)
		}
		if end > 1 {
			return jsonString(s[1:end]), end
		}
	case strings.HasPrefix(s, `["`):
		p := parser{src: s[:quotedEnd(s)], pos: 1}
		if name := p.string(); p.err == nil && strings.HasPrefix(s[p.pos:], "]") {
			return name, p.pos + 1
		}
	case s[0] == '[':
		digits, _, closed := strings.Cut(s[1:], "]")
		if index, err := strconv.ParseUint(digits, 10, 63); closed && err == nil {
			return Int(int64(index)), len(digits) + 2
		}
	}
	return Value{}, 0
}

// quotedEnd returns the offset past the string that opens at s[1].
func quotedEnd(s string) int {
	for i := 2; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(s)
}

// Resolve returns the value at p below root, with no coercion.
func (p Path) Resolve(root Value) (Value, error) {
	for i := range p.Steps {
		var err error
		if root, err = p.step(root, i); err != nil {
			return Value{}, err
		}
	}
	return root, nil
}

// Replace returns root with the value at p replaced. It never adds a key or an element.
func (p Path) Replace(root, with Value) (Value, error) { return p.replace(root, with, 0) }

func (p Path) replace(parent, with Value, i int) (Value, error) {
	if i == len(p.Steps) {
		return with, nil
	}
	child, err := p.step(parent, i)
	if err == nil {
		child, err = p.replace(child, with, i+1)
	}
	if err != nil {
		return Value{}, err
	}
	if index, ok := p.Steps[i].Int64(); ok {
		items := slices.Clone(parent.Items())
		items[index] = child
		return Array(items...), nil
	}
	return parent.With(p.Steps[i], child), nil
}

func (p Path) step(parent Value, i int) (Value, error) {
	want := ArrayKind
	if p.Steps[i].Kind() == StringKind {
		want = ObjectKind
	}
	if parent.Kind() != want {
		return Value{}, fmt.Errorf("what segment %d selects from %w: %s, not %s", i+1, ErrPathMismatch, parent.Kind(), want)
	}
	child := parent.Lookup(p.Steps[i])
	if !child.Defined() {
		return Value{}, fmt.Errorf("segment %d %w", i+1, ErrPathMissing)
	}
	return child, nil
}
