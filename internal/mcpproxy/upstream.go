// Package mcpproxy stands between an MCP client and an MCP server, and lets
// through only what a policy has seen and permits.
package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acsd/internal/terminal"
)

// maxMessageBytes is above the largest snapshot, so that an oversized result
// is one denied call rather than the end of the connection.
const maxMessageBytes = 64 << 20

// handshakeRevision is the last revision of MCP that begins with initialize.
const handshakeRevision = "2025-11-25"

// Upstream names an MCP server. Commands embed it as flags.
type Upstream struct {
	Command  []string `arg:"" optional:"" help:"A stdio MCP server and its arguments, after --."`
	Endpoint string   `name:"upstream" placeholder:"URL" help:"A streamable HTTP MCP server, instead of a command."`
	Headers  []string `name:"upstream-header" sep:"none" placeholder:"'NAME: VALUE'" help:"A header for the HTTP MCP server. Repeatable."`
}

// ListTools starts or dials a server and returns all its tools. A command's diagnostics go to stderr.
func ListTools(ctx context.Context, upstream Upstream, stderr io.Writer) ([]*mcp.Tool, error) {
	transport, err := upstream.Transport(stderr)
	if err != nil {
		return nil, err
	}
	session, err := connect(ctx, transport, mcp.ClientOptions{})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	var tools []*mcp.Tool
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, fmt.Errorf("listing the MCP server's tools: %s", terminal.Escape(err.Error()))
		}
		tools = append(tools, tool)
	}
	return tools, nil
}

// Transport returns the way to the server. A command's diagnostics go to stderr.
func (u Upstream) Transport(stderr io.Writer) (mcp.Transport, error) {
	if (len(u.Command) == 0) == (u.Endpoint == "") {
		return nil, errors.New("name one MCP server: a command after --, or --upstream URL")
	}
	if u.Endpoint == "" {
		return command{u.Command, stderr}, nil
	}
	headers := withHeaders{}
	for _, header := range u.Headers {
		name, content, found := strings.Cut(header, ":")
		if !found {
			return nil, errors.New("write --upstream-header as 'NAME: VALUE'")
		}
		http.Header(headers).Add(strings.TrimSpace(name), strings.TrimSpace(content))
	}
	client := &http.Client{Transport: headers, CheckRedirect: sameOrigin}
	return &mcp.StreamableClientTransport{Endpoint: u.Endpoint, HTTPClient: client, MaxEventSize: maxMessageBytes}, nil
}

// command starts a new process for each connection.
type command struct {
	argv   []string
	stderr io.Writer
}

func (c command) Connect(ctx context.Context) (mcp.Connection, error) {
	process := exec.Command(c.argv[0], c.argv[1:]...) //nolint:gosec,noctx // the operator names it, and the transport ends it
	process.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "ACSD_") })
	process.Stderr = c.stderr
	process.WaitDelay = time.Second // a grandchild may hold stderr open
	return (&mcp.CommandTransport{Command: process, MaxLineLength: maxMessageBytes}).Connect(ctx)
}

type withHeaders http.Header

func (h withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, values := range h {
		r.Header[name] = values
	}
	return http.DefaultTransport.RoundTrip(r)
}

// sameOrigin keeps the headers, which are usually credentials, from following a redirect elsewhere.
func sameOrigin(next *http.Request, via []*http.Request) error {
	const mostRedirects = 5
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > mostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// connect offers the server no sampling, elicitation or roots: each would carry content past the policy.
func connect(ctx context.Context, transport mcp.Transport, options mcp.ClientOptions) (*mcp.ClientSession, error) {
	options.Capabilities = &mcp.ClientCapabilities{}
	options.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	client := mcp.NewClient(implementation(), &options)

	// The handshake goes first. An older server may exit or fall silent on any
	// other opening, while one that has dropped the handshake answers with an error.
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: handshakeRevision})
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
		session, err = client.Connect(ctx, transport, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to the MCP server: %s", terminal.Escape(err.Error()))
	}
	return session, nil
}

func implementation() *mcp.Implementation { return &mcp.Implementation{Name: "acsd", Version: "1"} }
