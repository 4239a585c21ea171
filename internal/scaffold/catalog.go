package scaffold

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acsd/internal/schema"
	"acsd/internal/source"
	"acsd/internal/terminal"
	"acsd/internal/value"
)

//go:embed draft
var draft embed.FS

const longestComment = 200

// Draft returns a policy root whose catalog lists an MCP server's tools, each denied until the operator says otherwise.
// The notes name the tools whose arguments will go unchecked.
//
// All that the server sent is untrusted. It reaches the manifest only as quoted strings and one-line comments.
func Draft(tools []*mcp.Tool) (files Files, notes []string, err error) {
	if len(tools) == 0 {
		return nil, nil, errors.New("the MCP server lists no tools")
	}
	root, _ := fs.Sub(draft, "draft") // fails only for a malformed name
	if files, err = read(root); err != nil {
		return nil, nil, err
	}
	var y yamlWriter
	for _, tool := range slices.SortedStableFunc(slices.Values(tools), func(a, b *mcp.Tool) int { return strings.Compare(a.Name, b.Name) }) {
		if err := y.tool(tool); err != nil {
			notes = append(notes, comment(fmt.Sprintf("%s has no args_schema: %v", tool.Name, err)))
		}
	}
	files["manifest.yaml"] = append(files["manifest.yaml"], y.text.String()...)
	if _, err := source.Decode("manifest.yaml", "the drafted manifest", files["manifest.yaml"]); err != nil {
		return nil, nil, fmt.Errorf("the server's tool list cannot be made a catalog: %s", comment(err.Error()))
	}
	return files, notes, nil
}

type yamlWriter struct{ text strings.Builder }

// tool writes a catalog entry. Its error is why the entry has no schema.
func (y *yamlWriter) tool(tool *mcp.Tool) error {
	y.text.WriteString("\n")
	if description := comment(tool.Description); description != "" {
		fmt.Fprintf(&y.text, "  # The server says: %s\n", description)
	}
	fmt.Fprintf(&y.text, "  %s:\n    decision: deny", scalar(value.String(tool.Name)))
	if tool.Annotations != nil && tool.Annotations.ReadOnlyHint {
		y.text.WriteString(" # the server says that it only reads")
	}
	y.text.WriteString("\n")
	arguments, err := argumentsSchema(tool)
	if err != nil {
		fmt.Fprintf(&y.text, "    # No args_schema: %s\n", comment(err.Error()))
		return err
	}
	y.member("    ", value.Field("args_schema", arguments))
	return nil
}

// argumentsSchema compiles a schema as an inline manifest's would be, so that it cannot name one of the operator's files.
func argumentsSchema(tool *mcp.Tool) (value.Value, error) {
	encoded, err := json.Marshal(tool.InputSchema)
	if err != nil {
		return value.Value{}, err
	}
	document, err := value.Parse(encoded)
	if err == nil {
		document, err = value.ToJSON(document, math.MaxInt)
	}
	if err != nil {
		return document, err
	}
	if document.Kind() != value.ObjectKind {
		return document, errors.New("the server gives none")
	}
	_, err = schema.NewCompiler(nil, true).Compile(source.Wrap("", document))
	return document, err
}

func (y *yamlWriter) member(indent string, m value.Member) {
	if len(m.Value.Members()) == 0 {
		fmt.Fprintf(&y.text, "%s%s: %s\n", indent, scalar(m.Key), flow(m.Value))
		return
	}
	fmt.Fprintf(&y.text, "%s%s:\n", indent, scalar(m.Key))
	for _, inner := range m.Value.Members() {
		y.member(indent+"  ", inner)
	}
}

// flow returns a value on one line.
func flow(v value.Value) string {
	var parts []string
	for _, item := range v.Items() {
		parts = append(parts, flow(item))
	}
	for _, m := range v.Members() {
		parts = append(parts, scalar(m.Key)+": "+flow(m.Value))
	}
	switch v.Kind() {
	case value.ArrayKind:
		return "[" + strings.Join(parts, ", ") + "]"
	case value.ObjectKind:
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return scalar(v)
	}
}

var (
	word    = regexp.MustCompile(`^[A-Za-z$][\w-]*$`)
	keyword = regexp.MustCompile(`(?i)^(null|true|false|y|n|yes|no|on|off)$`)
)

// scalar quotes all but plain words. Every escape that Go writes means the same in YAML.
func scalar(v value.Value) string {
	switch s := v.Str(); {
	case v.Kind() != value.StringKind:
		return v.String()
	case word.MatchString(s) && !keyword.MatchString(s):
		return s
	case terminal.Escape(s) != s:
		return strconv.QuoteToASCII(s)
	default:
		return strconv.Quote(s)
	}
}

func comment(text string) string {
	return terminal.Escape(terminal.Shorten(strings.Join(strings.Fields(text), " "), longestComment))
}
