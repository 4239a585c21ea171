package mcpproxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	acsd "acsd/clients/go"
	"acsd/internal/store"
)

func (p *proxy) listTools(ctx context.Context, cursor string) (mcp.Result, error) {
	page, err := p.upstream.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
	if err != nil {
		return nil, listingFailed(err)
	}
	tools, err := show(ctx, p, "tools", page.Tools, func(t *mcp.Tool) string { return t.Name })
	return &mcp.ListToolsResult{Tools: tools, NextCursor: page.NextCursor, Cacheable: uncached}, err
}

func (p *proxy) listResources(ctx context.Context, cursor string) (mcp.Result, error) {
	page, err := p.upstream.ListResources(ctx, &mcp.ListResourcesParams{Cursor: cursor})
	if err != nil {
		return nil, listingFailed(err)
	}
	resources, err := show(ctx, p, "resources", page.Resources, func(*mcp.Resource) string { return readResource })
	return &mcp.ListResourcesResult{Resources: resources, NextCursor: page.NextCursor, Cacheable: uncached}, err
}

func (p *proxy) listTemplates(ctx context.Context, cursor string) (mcp.Result, error) {
	page, err := p.upstream.ListResourceTemplates(ctx, &mcp.ListResourceTemplatesParams{Cursor: cursor})
	if err != nil {
		return nil, listingFailed(err)
	}
	templates, err := show(ctx, p, "resourceTemplates", page.ResourceTemplates, func(*mcp.ResourceTemplate) string { return readResource })
	return &mcp.ListResourceTemplatesResult{ResourceTemplates: templates, NextCursor: page.NextCursor, Cacheable: uncached}, err
}

func (p *proxy) listPrompts(ctx context.Context, cursor string) (mcp.Result, error) {
	page, err := p.upstream.ListPrompts(ctx, &mcp.ListPromptsParams{Cursor: cursor})
	if err != nil {
		return nil, listingFailed(err)
	}
	prompts, err := show(ctx, p, "prompts", page.Prompts, func(*mcp.Prompt) string { return getPrompt })
	return &mcp.ListPromptsResult{Prompts: prompts, NextCursor: page.NextCursor, Cacheable: uncached}, err
}

// listingFailed keeps the server's code, by which a client tells a missing feature, and drops its words.
func listingFailed(err error) error {
	return &jsonrpc.Error{Code: codeOf(err), Message: "acsd: the MCP server did not give the list"}
}

func codeOf(err error) int64 {
	if wire, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return wire.Code
	}
	return jsonrpc.CodeInternalError
}

// show returns the items whose use the catalog allows for. Hiding is a courtesy: a call is checked either way.
func show[T any](ctx context.Context, p *proxy, member string, items []*T, toolName func(*T) string) ([]*T, error) {
	manifest, err := p.manifest(ctx)
	if err != nil {
		return nil, err
	}
	catalog := map[string]bool{}
	for _, name := range manifest.Tools {
		catalog[name] = true
	}
	shown := []*T{}
	for _, item := range items {
		if item != nil && (manifest.Tools == nil || catalog[toolName(item)]) {
			shown = append(shown, item)
		}
	}
	return screen(ctx, p, manifest, member, shown)
}

// instructions returns none if they cannot be checked, so that a client can connect while acsd is down.
func (p *proxy) instructions(ctx context.Context) string {
	text := p.upstream.InitializeResult().Instructions
	if text == "" {
		return ""
	}
	manifest, err := p.manifest(ctx)
	if err == nil {
		text, err = screen(ctx, p, manifest, "instructions", text)
	}
	if err != nil {
		p.log.Print("the MCP server's instructions are withheld")
		return ""
	}
	return text
}

// screen checks what a server says about itself at agent_startup, if the manifest binds it.
func screen[T any](ctx context.Context, p *proxy, manifest acsd.Manifest, member string, content T) (none T, _ error) {
	if !slices.Contains(manifest.Checkpoints, acsd.AgentStartup) {
		return content, nil
	}
	checked, result, err := p.guard.Check(ctx, acsd.OnStartup(map[string]any{"id": p.guard.Host.Agent, member: content}))
	if err != nil {
		return none, refusal(err.Error())
	} else if result.Permits() {
		return content, nil
	}
	var members map[string]json.RawMessage
	var changed T
	if json.Unmarshal(checked, &members) != nil || json.Unmarshal(members[member], &changed) != nil {
		return none, refusal("the policy's transform leaves no valid " + member)
	}
	return changed, nil
}

// manifest asks each time, since the server may have reloaded.
func (p *proxy) manifest(ctx context.Context) (acsd.Manifest, error) {
	manifests, err := p.guard.Client.Manifests(ctx)
	if err != nil {
		p.log.Print(err)
		return acsd.Manifest{}, refusal("nothing is listed, because acsd did not give the catalog")
	}
	for _, m := range manifests {
		chosen := m.Name == cmp.Or(p.options.Manifest, store.DefaultName) || p.options.Manifest == "" && len(manifests) == 1
		if chosen && m.Status != "broken" {
			return m, nil
		}
	}
	return acsd.Manifest{}, refusal("nothing is listed, because the manifest is not loaded; --manifest names one")
}
