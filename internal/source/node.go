package source

import (
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"acsd/internal/value"
)

// Node is a value in a document that knows where it was written.
// Asking for what is absent gives an undefined Node located at its parent.
type Node struct {
	value.Value
	doc  *document
	at   string // such as policies.p.query
	line int
}

type document struct {
	name, display string
	lines         map[string]int // by Node.at
}

// Wrap returns v as a document with no file behind it, called display in problems.
func Wrap(display string, v value.Value) Node {
	return Node{Value: v, doc: &document{display: display}}
}

// Member returns the member of an object with the given name.
func (n Node) Member(name string) Node { return n.child(n.Get(name), memberAt(n.at, name)) }

// Entries yields the members of an object in name order.
func (n Node) Entries() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for _, m := range n.Members() {
			if name := m.Key.Str(); !yield(name, n.child(m.Value, memberAt(n.at, name))) {
				return
			}
		}
	}
}

// Elements returns the elements of an array. Any other present value counts as an array of one.
func (n Node) Elements() []Node {
	if n.Present() && n.Kind() != value.ArrayKind {
		return []Node{n}
	}
	nodes := make([]Node, len(n.Items()))
	for i, item := range n.Items() {
		nodes[i] = n.child(item, elementAt(n.at, i))
	}
	return nodes
}

// Or returns n if it is present and otherwise fallback, as when a binding overrides a definition.
func (n Node) Or(fallback Node) Node {
	if n.Present() {
		return n
	}
	return fallback
}

func (n Node) child(v value.Value, at string) Node {
	child := Node{Value: v, doc: n.doc, at: at, line: n.line}
	if n.doc != nil && n.doc.lines[at] > 0 {
		child.line = n.doc.lines[at]
	}
	return child
}

func memberAt(parent, name string) string {
	const longest = 100 // a location is repeated for everything below it
	if len(name) > longest {
		name = strings.ToValidUTF8(name[:longest], "") + "…"
	}
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == '.' || !strconv.IsPrint(r) }) {
		return parent + "[" + strconv.Quote(name) + "]"
	}
	return strings.TrimPrefix(parent+"."+name, ".")
}

func elementAt(parent string, i int) string { return parent + "[" + strconv.Itoa(i) + "]" }

// File returns the name in its [Tree] of the file that n was written in.
func (n Node) File() string {
	if n.doc == nil {
		return ""
	}
	return n.doc.name
}

// Path returns the name in the [Tree] that the string n gives, which is relative to n's own file.
// In a remote document it is a name that no Tree can read.
func (n Node) Path() string {
	if n.Remote() {
		return "\x00"
	}
	if filepath.IsAbs(n.Str()) {
		return filepath.ToSlash(filepath.Clean(n.Str()))
	}
	return path.Join(path.Dir(n.File()), n.Str())
}

// Where returns file:line.
func (n Node) Where() string { return strings.TrimSuffix(n.problem("").Error(), ": ") }

// Errorf returns a [Problem] located at n. Its message starts with n's place in the document.
func (n Node) Errorf(format string, args ...any) error {
	return n.problem(strings.TrimPrefix(n.at+": ", ": ") + fmt.Sprintf(format, args...))
}

// Locate returns err as a [Problem] located at n, or nil if it is nil.
func (n Node) Locate(err error) error {
	if err == nil {
		return nil
	}
	return n.Errorf("%v", err)
}

func (n Node) problem(message string) Problem {
	if n.doc == nil {
		return Problem{Message: message}
	}
	return Problem{File: n.doc.display, Line: n.line, Message: message}
}

// Optional checks that n is absent, null or of the given kind. A string must not be blank.
func (n Node) Optional(kind value.Kind) error {
	switch {
	case !n.Present():
		return nil
	case n.Kind() != kind:
		return n.Errorf("must be of type %s, not %s", kind, n.Kind())
	case kind == value.StringKind && strings.TrimSpace(n.Str()) == "":
		return n.Errorf("must not be blank")
	}
	return nil
}

// Required checks that n is present and of the given kind. A string must not be blank.
func (n Node) Required(kind value.Kind) error {
	if !n.Present() {
		return n.Errorf("is missing; add it as a value of type %s", kind)
	}
	return n.Optional(kind)
}

// Positive checks that n is absent, null or a whole number above zero.
func (n Node) Positive() error {
	if i, ok := n.Int64(); n.Present() && (!ok || i <= 0) {
		return n.Errorf("must be a whole number above zero")
	}
	return nil
}

// OneOf checks that n is one of the given strings.
func (n Node) OneOf(choices ...string) error {
	if !n.Present() {
		return n.Errorf("is missing%s", Suggest("", choices))
	}
	if !slices.Contains(choices, n.Str()) {
		return n.Errorf("%s is not supported%s", n.Value, Suggest(n.Str(), choices))
	}
	return nil
}

// Closed checks that n has no member but the known ones.
func (n Node) Closed(known ...string) error {
	return n.unknown(known, func(string) bool { return true })
}

// Open lets n have host-defined members, but none that looks like a misspelling of a known one.
func (n Node) Open(known ...string) error {
	return n.unknown(known, func(name string) bool { return Nearest(name, known) != "" })
}

func (n Node) unknown(known []string, refused func(name string) bool) error {
	var problems Problems
	for name, member := range n.Entries() {
		if !slices.Contains(known, name) && refused(name) {
			problems.Add(member.Errorf("unknown member%s", Suggest(name, known)))
		}
	}
	return problems.Err()
}
