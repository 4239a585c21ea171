package mcpproxy

import (
	"context"
	"crypto/rand"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// notificationHandlers pass on that a list changed and how far a call has got, and none of the server's words.
//
// The SDK announces a change, in whichever way the client's revision wants, only when
// a feature is registered. So each handler registers one that [proxy.route] never shows.
func (p *proxy) notificationHandlers() mcp.ClientOptions {
	const unseen = "acsd"
	whenReady := func(change func()) {
		select {
		case <-p.ready:
			change()
		default: // there is no client yet to hold an old list
		}
	}
	return mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {
			whenReady(func() { p.server.AddTool(&mcp.Tool{Name: unseen, InputSchema: map[string]any{"type": "object"}}, nil) })
		},
		PromptListChangedHandler: func(context.Context, *mcp.PromptListChangedRequest) {
			whenReady(func() { p.server.AddPrompt(&mcp.Prompt{Name: unseen}, nil) })
		},
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) {
			whenReady(func() { p.server.AddResource(&mcp.Resource{Name: unseen, URI: unseen + ":"}, nil) })
		},
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			if r.Params == nil {
				return
			}
			token, _ := r.Params.ProgressToken.(string)
			if report, ok := p.progress.Load(token); ok {
				report.(func(done, total float64))(r.Params.Progress, r.Params.Total)
			}
		},
	}
}

// followProgress returns the _meta for a call upstream, which holds nothing that the client wrote.
// Clients rely on progress to keep a long call from timing out.
func (p *proxy) followProgress(ctx context.Context, r *mcp.CallToolRequest) (_ mcp.Meta, stop func()) {
	theirs := r.Params.GetProgressToken()
	if theirs == nil {
		return nil, func() {}
	}
	ours := rand.Text()
	p.progress.Store(ours, func(done, total float64) {
		_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: theirs, Progress: done, Total: total})
	})
	return mcp.Meta{"progressToken": ours}, func() { p.progress.Delete(ours) }
}
