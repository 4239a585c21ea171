package mcpproxy

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acsd/internal/host/hosttest"
)

const (
	handshake = "2025-11-25"
	stateless = "2026-07-28"
)

// rig is a real MCP client and server with the proxy between them, and acsd beside it.
type rig struct {
	clientRevision, serverRevision string
	manifest                       hosttest.Manifest
	instructions                   string
	clientOptions                  mcp.ClientOptions
	allowBinary, noAsk             bool
	transport                      func(*mcp.Server) mcp.Transport // nil means in memory

	server   *mcp.Server
	upstream net.Conn // the server's end
	client   *mcp.ClientSession
	acsd     *httptest.Server
	ended    chan error

	mu       sync.Mutex
	received []string // what the server was asked to act on
}

// inEveryRevision runs a test on each pairing of the two protocol revisions.
func inEveryRevision(t *testing.T, test func(*testing.T, *rig)) {
	for _, client := range []string{handshake, stateless} {
		for _, server := range []string{handshake, stateless} {
			t.Run(client+" to "+server, func(t *testing.T) { test(t, &rig{clientRevision: client, serverRevision: server}) })
		}
	}
}

func (r *rig) start(t testing.TB) *rig {
	t.Helper()
	r.buildServer()
	front, back := mcp.NewInMemoryTransports()
	var upstream mcp.Transport = r
	if r.transport != nil {
		upstream = r.transport(r.server)
	}
	options := Options{AllowBinary: r.allowBinary}
	options.Options, r.acsd = hosttest.Serve(t, r.manifest)
	options.NoAsk = r.noAsk
	r.ended = make(chan error, 1)
	go func() { r.ended <- Run(t.Context(), options, back, upstream, io.Discard) }()
	var err error
	r.client, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, &r.clientOptions).
		Connect(t.Context(), front, &mcp.ClientSessionOptions{ProtocolVersion: r.clientRevision})
	must(t, err)
	t.Cleanup(func() { r.client.Close() })
	if got := r.client.InitializeResult().ProtocolVersion; got != cmp.Or(r.clientRevision, stateless) {
		t.Fatalf("the client negotiated %s", got)
	}
	return r
}

// Connect makes the rig the in-memory transport to its own server.
func (r *rig) Connect(ctx context.Context) (mcp.Connection, error) {
	near, far := net.Pipe()
	r.upstream = far
	if _, err := r.server.Connect(ctx, &mcp.IOTransport{Reader: far, Writer: far}, nil); err != nil {
		return nil, err
	}
	return (&mcp.IOTransport{Reader: near, Writer: near}).Connect(ctx)
}

// buildServer offers a tool, a resource and a prompt that each say back what they were given.
func (r *rig) buildServer() {
	r.server = mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{
		Instructions:              r.instructions,
		SupportedProtocolVersions: []string{cmp.Or(r.serverRevision, stateless)},
		CompletionHandler: func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{hosttest.Secret}}}, nil
		},
	})
	r.addTool("echo", func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: text(string(call.Params.Arguments)), StructuredContent: call.Params.Arguments}, nil
	})
	r.server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "note", URITemplate: "note:{+text}"},
		func(_ context.Context, read *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			r.record(read.Params.URI)
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "note:", Text: read.Params.URI}}}, nil
		})
	r.server.AddPrompt(&mcp.Prompt{Name: "say"}, func(_ context.Context, get *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		r.record(get.Params.Arguments["text"])
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: text(get.Params.Arguments["text"])[0]}}}, nil
	})
}

func (r *rig) addTool(name string, handler mcp.ToolHandler) {
	r.server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}},
		func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			r.record(string(call.Params.Arguments))
			return handler(ctx, call)
		})
}

// returning calls a tool that gives a fixed answer, and returns all that the client gets.
func (r *rig) returning(t *testing.T, result *mcp.CallToolResult, err error) string {
	r.addTool("fixed", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return result, err })
	return seen(r.client.CallTool(t.Context(), &mcp.CallToolParams{Name: "fixed"}))
}

func (r *rig) record(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.received = append(r.received, what)
}

// take returns what the server has acted on since the last call.
func (r *rig) take() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	received := slices.Clone(r.received)
	r.received = nil
	return received
}

// methods sends words through each of the three checked methods, and returns all that the client gets.
func (r *rig) methods(t testing.TB) map[string]func(words string) string {
	return map[string]func(string) string{
		"tool": func(words string) string {
			return seen(r.client.CallTool(t.Context(), &mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"text": words}}))
		},
		"resource": func(words string) string {
			return seen(r.client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "note:" + strings.ReplaceAll(words, " ", "/")}))
		},
		"prompt": func(words string) string {
			return seen(r.client.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "say", Arguments: map[string]string{"text": words}}))
		},
	}
}

func seen(result any, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	data, _ := json.Marshal(result)
	return string(data)
}

func text(s string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: s}} }

// shows fails unless got has want in it, and has the secret only if that is what is wanted.
func shows(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || !strings.Contains(want, hosttest.Secret) && strings.Contains(got, hosttest.Secret) {
		t.Errorf("%s: got %s, want %s", what, got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
