package mcpproxy

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	acsd "acsd/clients/go"
	"acsd/internal/value"
)

// Reading a resource and getting a prompt are checked as calls to tools of these names.
const (
	readResource = "resources/read"
	getPrompt    = "prompts/get"
)

const errMisfit = refusal("the policy's transform leaves no valid request")

// Each method builds its request and its result afresh from the members that are checked,
// so that _meta, tasks and whatever a later revision adds stay behind.

func (p *proxy) callTool(ctx context.Context, r *mcp.CallToolRequest) (mcp.Result, error) {
	call := acsd.ToolCall{Name: r.Params.Name, Args: r.Params.Arguments}
	if call.Name == readResource || call.Name == getPrompt {
		return toolError(refusal("a tool may not take the name of an MCP method")), nil
	}
	if len(call.Args) == 0 || string(call.Args) == "null" {
		call.Args = json.RawMessage("{}")
	}
	meta, stop := p.followProgress(ctx, r)
	defer stop()
	send := func(args json.RawMessage) (any, error) {
		result, err := p.upstream.CallTool(ctx, &mcp.CallToolParams{Meta: meta, Name: call.Name, Arguments: args})
		if err != nil {
			return nil, err
		}
		return keep(result), p.checkable(result.NeedsInput(), result.Content)
	}
	o, err := p.perform(ctx, callerOf(r, r.Params.RequestState, r.Params.InputResponses), call, send)
	if _, fromServer := errors.AsType[*jsonrpc.Error](err); fromServer {
		return nil, err
	} else if err != nil {
		return toolError(err), nil
	} else if o.question != nil {
		return &mcp.CallToolResult{Content: []mcp.Content{}, InputRequests: o.question, RequestState: o.state}, nil
	}
	result, err := o.toolResult()
	if err != nil {
		return toolError(err), nil
	}
	return &mcp.CallToolResult{Content: result.Content, StructuredContent: result.StructuredContent, IsError: result.IsError, Meta: o.meta()}, nil
}

// toolError is a result rather than a protocol error, so that the model reads why and can do something else.
func toolError(err error) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: err.Error()}}}
}

func (p *proxy) readResource(ctx context.Context, r *mcp.ReadResourceRequest) (mcp.Result, error) {
	args := value.Object(value.Field("uri", value.String(r.Params.URI)))
	send := func(args json.RawMessage) (any, error) {
		var params mcp.ReadResourceParams
		if json.Unmarshal(args, &params) != nil {
			return nil, errMisfit
		}
		result, err := p.upstream.ReadResource(ctx, &mcp.ReadResourceParams{URI: params.URI})
		if err != nil {
			return nil, err
		}
		var content []mcp.Content
		for _, resource := range result.Contents {
			content = append(content, &mcp.EmbeddedResource{Resource: resource})
		}
		return map[string]any{"contents": result.Contents}, p.checkable(result.NeedsInput(), content)
	}
	call := acsd.ToolCall{Name: readResource, Args: value.AppendJSON(nil, args)}
	o, err := p.perform(ctx, callerOf(r, r.Params.RequestState, r.Params.InputResponses), call, send)
	if err != nil {
		return nil, err
	}
	var checked mcp.ReadResourceResult
	if o.question == nil && (json.Unmarshal(o.checked, &checked) != nil || checked.Contents == nil) {
		return nil, errNoResult
	}
	return &mcp.ReadResourceResult{Contents: checked.Contents, Cacheable: uncached, Meta: o.meta(), InputRequests: o.question, RequestState: o.state}, nil
}

func (p *proxy) getPrompt(ctx context.Context, r *mcp.GetPromptRequest) (mcp.Result, error) {
	var arguments []value.Member
	for name, text := range r.Params.Arguments {
		arguments = append(arguments, value.Field(name, value.String(text)))
	}
	args := value.Object(value.Field("name", value.String(r.Params.Name)), value.Field("arguments", value.Object(arguments...)))
	send := func(args json.RawMessage) (any, error) {
		var params mcp.GetPromptParams
		if json.Unmarshal(args, &params) != nil {
			return nil, errMisfit
		}
		result, err := p.upstream.GetPrompt(ctx, &mcp.GetPromptParams{Name: params.Name, Arguments: params.Arguments})
		if err != nil {
			return nil, err
		}
		var content []mcp.Content
		for _, message := range result.Messages {
			if message != nil {
				content = append(content, message.Content)
			}
		}
		return &mcp.GetPromptResult{Description: result.Description, Messages: result.Messages}, p.checkable(result.NeedsInput(), content)
	}
	call := acsd.ToolCall{Name: getPrompt, Args: value.AppendJSON(nil, args)}
	o, err := p.perform(ctx, callerOf(r, r.Params.RequestState, r.Params.InputResponses), call, send)
	if err != nil {
		return nil, err
	}
	var checked mcp.GetPromptResult
	if o.question == nil && (json.Unmarshal(o.checked, &checked) != nil || checked.Messages == nil) {
		return nil, errNoResult
	}
	return &mcp.GetPromptResult{Description: checked.Description, Messages: checked.Messages, Meta: o.meta(), InputRequests: o.question, RequestState: o.state}, nil
}
