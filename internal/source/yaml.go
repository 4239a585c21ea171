package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"acsd/internal/value"
)

// maxMerged bounds what << copies, since unlike an alias it shares no memory.
const maxMerged = 1_000_000

var (
	yamlErrorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	oddIndent     = regexp.MustCompile(`(?m)^ *[\t\x{a0}]`)
	leadingZero   = regexp.MustCompile(`^[-+]?0[0-9_]+$`)
)

func (d *document) yaml(data []byte) (value.Value, error) {
	var root, extra yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		return value.Value{}, Problem{File: d.display, Line: 1, Message: "the file is empty"}
	}
	for err == nil {
		// A closing --- leaves an empty document behind it, which says nothing.
		if err = decoder.Decode(&extra); err == nil && (extra.Content[0].Tag != "!!null" || extra.Content[0].Value != "") {
			return value.Value{}, Problem{File: d.display, Line: extra.Line, Message: "a second YAML document starts here; keep one to a file"}
		}
	}
	if !errors.Is(err, io.EOF) {
		problem := Problem{File: d.display, Line: 1, Message: yamlErrorLine.ReplaceAllString(err.Error(), "invalid YAML: ")}
		if match := yamlErrorLine.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
			problem.Line, _ = strconv.Atoi(match[1])
		}
		if at := oddIndent.FindIndex(data); at != nil {
			problem.Message += fmt.Sprintf("; line %d is indented with something other than spaces", 1+bytes.Count(data[:at[0]], []byte("\n")))
		}
		return value.Value{}, problem
	}
	r := yamlReader{doc: d, anchors: map[*yaml.Node]value.Value{}}
	v := r.value(root.Content[0], "", 0)
	if err := r.problems.Err(); err != nil {
		return value.Value{}, err
	}
	// Aliases share memory, so only now does an expansion bomb show.
	if v, err = value.ToJSON(v, MaxFileBytes); err != nil {
		return v, Problem{File: d.display, Line: 1, Message: err.Error()}
	}
	return v, nil
}

type yamlReader struct {
	doc      *document
	anchors  map[*yaml.Node]value.Value
	merged   int
	problems Problems
}

func (r *yamlReader) fail(n *yaml.Node, format string, args ...any) value.Value {
	r.problems.Add(Problem{File: r.doc.display, Line: n.Line, Message: fmt.Sprintf(format, args...)})
	return value.Null()
}

func (r *yamlReader) value(n *yaml.Node, at string, depth int) (v value.Value) {
	switch {
	case depth > value.MaxDepth:
		return r.fail(n, "nesting is over the limit of %d levels", value.MaxDepth)
	case n.Kind == yaml.AliasNode:
		if v = r.anchors[n.Alias]; !v.Defined() {
			return r.fail(n, "the alias *%s is inside its own anchor, or names a key", n.Value)
		}
	case n.Kind == yaml.MappingNode:
		v = r.mapping(n, at, depth)
	case n.Kind == yaml.SequenceNode:
		items := make([]value.Value, len(n.Content))
		for i, item := range n.Content {
			items[i] = r.entry(item, item.Line, elementAt(at, i), depth)
		}
		v = value.Array(items...)
	default:
		// Once scalars are measured so is all that holds them, and an expansion bomb is found without a walk.
		v, _ = value.ToJSON(r.scalar(n), math.MaxInt)
	}
	if n.Anchor != "" {
		r.anchors[n] = v
	}
	return v
}

func (r *yamlReader) entry(n *yaml.Node, line int, at string, depth int) value.Value {
	r.doc.locate(at, line, depth+1)
	return r.value(n, at, depth+1)
}

func (r *yamlReader) mapping(n *yaml.Node, at string, depth int) value.Value {
	var inherited, members []value.Member
	seen := map[string]int{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if key.Kind != yaml.ScalarNode {
			return r.fail(key, "a key must be a plain string")
		}
		if first, duplicate := seen[key.Value]; duplicate {
			r.fail(key, "duplicate key %q, first on line %d; keep one", key.Value, first)
		}
		seen[key.Value] = key.Line
		v := r.entry(n.Content[i+1], key.Line, memberAt(at, key.Value), depth)
		if key.Tag != "!!merge" {
			members = append(members, value.Field(key.Value, v))
			continue
		}
		for _, parent := range slices.Backward(Wrap("", v).Elements()) { // earlier parents win
			if parent.Kind() != value.ObjectKind {
				return r.fail(key, "<< merges only mappings")
			}
			if r.merged += parent.Len(); r.merged > maxMerged {
				return r.fail(key, "<< is over the limit of %d merged members in one file", maxMerged)
			}
			inherited = append(inherited, parent.Members()...)
		}
	}
	return value.Object(append(inherited, members...)...)
}

// scalar reads YAML 1.2, as the reference runtime does: yes, no and dates are strings.
func (r *yamlReader) scalar(n *yaml.Node) value.Value {
	switch n.Tag {
	case "!!str", "!!timestamp", "!!merge":
		return value.String(n.Value)
	case "!!null":
		return value.Null()
	case "!!bool":
		truth, err := strconv.ParseBool(n.Value)
		if err != nil {
			return r.fail(n, "%s is not true or false", n.Value)
		}
		return value.Bool(truth)
	case "!!int", "!!float":
		return r.number(n)
	default:
		return r.fail(n, "the tag %s has no meaning in JSON; remove it, or quote the value", n.Tag)
	}
}

func (r *yamlReader) number(n *yaml.Node) value.Value {
	if v, err := value.Parse([]byte(n.Value)); err == nil && v.Kind() == value.NumberKind {
		return v
	}
	if leadingZero.MatchString(n.Value) {
		return r.fail(n, "%s may be octal, decimal or text; quote it, or drop the leading zero", n.Value)
	}
	var whole int64
	if n.Tag == "!!int" && n.Decode(&whole) == nil {
		return value.Int(whole)
	}
	var f float64
	if n.Decode(&f) != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return r.fail(n, "%s is not a number that JSON can hold; quote it", n.Value)
	}
	return value.Float(f)
}
