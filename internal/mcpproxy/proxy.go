package mcpproxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	acsd "acsd/clients/go"
	"acsd/internal/host"
)

// Options configure the proxy. The command embeds them as flags.
type Options struct {
	host.Options
	AllowBinary bool `help:"Pass images, audio and blobs, which a policy sees only as base64."`
}

// proxy is a server to its client and a client to its server. Each side
// negotiates its own protocol revision, and no message crosses as it is.
type proxy struct {
	options  Options
	guard    acsd.Guard
	upstream *mcp.ClientSession
	log      *log.Logger

	server   *mcp.Server
	ready    chan struct{} // closed once server is set
	waiting  waiting
	progress sync.Map // the proxy's own progress token to a func(done, total float64)
}

// Streams returns the transport to a client that started this process.
func Streams(in io.Reader, out io.Writer) mcp.Transport {
	return &mcp.IOTransport{Reader: io.NopCloser(in), Writer: keptOpen{out}, MaxLineLength: maxMessageBytes}
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

// Run serves one client until it leaves, ctx ends or the server stops.
func Run(ctx context.Context, options Options, client, server mcp.Transport, stderr io.Writer) error {
	verdicts, err := options.Connect(ctx)
	if err != nil {
		return err
	}
	defer verdicts.Close()
	p := &proxy{
		options: options,
		guard:   acsd.Guard{Client: verdicts, Host: acsd.Host{Agent: cmp.Or(options.Agent, "mcp"), Session: rand.Text()}},
		log:     log.New(stderr, "acsd: ", 0),
		ready:   make(chan struct{}),
		waiting: newWaiting(),
	}
	if p.upstream, err = connect(ctx, server, p.notificationHandlers()); err != nil {
		return err
	}
	defer p.upstream.Close()
	p.server = mcp.NewServer(implementation(), &mcp.ServerOptions{Capabilities: offered(p.upstream.InitializeResult().Capabilities)})
	close(p.ready)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p.server.AddReceivingMiddleware(endingWith(ctx), withErrorCode, p.route)
	errStopped := errors.New("the MCP server stopped")
	go func() { stop(errors.Join(errStopped, p.upstream.Wait())) }()
	if err := p.server.Run(ctx, client); ctx.Err() == nil {
		return err
	} else if cause := context.Cause(ctx); errors.Is(cause, errStopped) {
		return cause
	}
	return nil
}

// endingWith cancels the requests in flight when life ends. The SDK would wait for them.
func endingWith(life context.Context) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(life, cancel)()
			return next(ctx, method, request)
		}
	}
}

// offered leaves out completions, logging, tasks, subscriptions and extensions, whose content no checkpoint sees.
func offered(upstream *mcp.ServerCapabilities) *mcp.ServerCapabilities {
	if upstream == nil {
		return &mcp.ServerCapabilities{}
	}
	capabilities := &mcp.ServerCapabilities{Tools: upstream.Tools, Prompts: upstream.Prompts}
	if upstream.Resources != nil {
		capabilities.Resources = &mcp.ResourceCapabilities{ListChanged: upstream.Resources.ListChanged}
	}
	return capabilities
}

// route names every request that reaches the upstream server. The SDK answers or refuses the rest by itself.
func (p *proxy) route(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		switch r := request.(type) {
		case *mcp.CallToolRequest:
			return p.callTool(ctx, r)
		case *mcp.ReadResourceRequest:
			return p.readResource(ctx, r)
		case *mcp.GetPromptRequest:
			return p.getPrompt(ctx, r)
		case *mcp.ListToolsRequest:
			return p.listTools(ctx, cmp.Or(r.Params, new(mcp.ListToolsParams)).Cursor)
		case *mcp.ListResourcesRequest:
			return p.listResources(ctx, cmp.Or(r.Params, new(mcp.ListResourcesParams)).Cursor)
		case *mcp.ListResourceTemplatesRequest:
			return p.listTemplates(ctx, cmp.Or(r.Params, new(mcp.ListResourceTemplatesParams)).Cursor)
		case *mcp.ListPromptsRequest:
			return p.listPrompts(ctx, cmp.Or(r.Params, new(mcp.ListPromptsParams)).Cursor)
		}
		result, err := next(ctx, method, request)
		if err != nil {
			return nil, err
		}
		switch greeting := result.(type) {
		case *mcp.InitializeResult:
			greeting.Instructions = p.instructions(ctx)
		case *mcp.DiscoverResult:
			greeting.Instructions, greeting.Cacheable = p.instructions(ctx), uncached
		}
		return result, nil
	}
}

// uncached keeps a client from reusing what passed under an earlier policy, or for someone else.
var uncached = mcp.Cacheable{TTLMs: 0, CacheScope: "private"}

// refusal is the proxy's own word on a request. Unlike the server's errors, its text needs no check.
type refusal string

func (r refusal) Error() string { return "acsd: " + string(r) }

// withErrorCode gives a refusal the code that JSON-RPC requires of an error.
func withErrorCode(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if own, ok := errors.AsType[refusal](err); ok {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: own.Error()}
		}
		return result, err
	}
}
