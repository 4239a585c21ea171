package mcpproxy

import (
	"bytes"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acsd/internal/value"
)

const (
	ranBut      = "the call ran, so do not repeat it, but "
	errNoResult = refusal(ranBut + "what the policy leaves of its result is not valid MCP")
	errNoAnswer = refusal("the MCP server gave no valid answer; the call may have run, so find out before you repeat it")
)

// checkable refuses a result that a policy cannot read. Base64 would carry a secret past every pattern.
func (p *proxy) checkable(needsInput bool, content []mcp.Content) error {
	if needsInput {
		return refusal("the MCP server asked the client for input, which no policy can check")
	}
	if !p.options.AllowBinary && slices.ContainsFunc(content, isOpaque) {
		return refusal(ranBut + "its result is withheld: a policy cannot read images, audio or blobs (--allow-binary passes them)")
	}
	return nil
}

func isOpaque(content mcp.Content) bool {
	switch c := content.(type) {
	case *mcp.TextContent, *mcp.ResourceLink:
		return false
	case *mcp.EmbeddedResource:
		return c.Resource != nil && len(c.Resource.Blob) > 0
	}
	return true
}

// toolResult is the part of a tool's result that crosses.
type toolResult struct {
	Content           []mcp.Content `json:"content"`
	StructuredContent any           `json:"structuredContent,omitempty"`
	IsError           bool          `json:"isError,omitempty"`
}

func keep(r *mcp.CallToolResult) toolResult {
	return toolResult{r.Content, r.StructuredContent, r.IsError}
}

// toolResult returns a tool's result as the policy left it.
func (o outcome) toolResult() (toolResult, error) {
	if bytes.Equal(o.checked, o.encoded) {
		return o.result.(toolResult), nil
	}
	before, beforeErr := value.Parse(o.encoded)
	after, afterErr := value.Parse(o.checked)
	var changed mcp.CallToolResult
	if beforeErr != nil || afterErr != nil || changed.UnmarshalJSON(value.AppendJSON(nil, inBothCopies(before, after))) != nil {
		return toolResult{}, errNoResult
	}
	return keep(&changed), nil
}

// inBothCopies completes a transform that touched only one of content and structuredContent.
// Servers put the same thing in both, so the other would still hold what the policy took out.
// A policy may also replace the whole result with a string.
func inBothCopies(before, after value.Value) value.Value {
	contentKey, structuredKey := value.String("content"), value.String("structuredContent")
	if after.Kind() == value.StringKind {
		return value.Object(value.Member{Key: contentKey, Value: textContent(after)})
	}
	content, structured := after.Lookup(contentKey), after.Lookup(structuredKey)
	sameContent := value.Equal(before.Lookup(contentKey), content)
	sameStructured := value.Equal(before.Lookup(structuredKey), structured)
	switch {
	case sameContent == sameStructured || !structured.Defined():
		return after
	case sameContent:
		return after.With(contentKey, textContent(value.String(structured.String())))
	}
	if rewritten := structuredFrom(structured, before.Lookup(contentKey), content); rewritten.Defined() {
		return after.With(structuredKey, rewritten)
	}
	isStructured := func(m value.Member) bool { return value.Equal(m.Key, structuredKey) }
	return value.SortedObject(slices.DeleteFunc(slices.Clone(after.Members()), isStructured))
}

// structuredFrom follows a change of text in the two forms that servers use: the text
// is the structured result as JSON, or is its only member. Otherwise it is undefined.
func structuredFrom(structured, was, is value.Value) value.Value {
	if was.Len() != 1 || is.Len() != 1 || is.Kind() != value.ArrayKind {
		return value.Value{}
	}
	oldText, newText := was.Items()[0].Get("text"), is.Items()[0].Get("text")
	if members := structured.Members(); len(members) == 1 && newText.Defined() && value.Equal(members[0].Value, oldText) {
		return structured.With(members[0].Key, newText)
	}
	if rewritten, err := value.Parse([]byte(newText.Str())); err == nil && sameJSON([]byte(oldText.Str()), []byte(structured.String())) {
		return rewritten
	}
	return value.Value{}
}

func textContent(text value.Value) value.Value {
	return value.Array(value.Object(value.Field("type", value.String("text")), value.Field("text", text)))
}
