package mcpproxy

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acsd/internal/host/hosttest"
)

func TestVerdicts(t *testing.T) {
	inEveryRevision(t, func(t *testing.T, r *rig) {
		for method, send := range r.start(t).methods(t) {
			for _, c := range []struct{ cue, serverGets, clientGets string }{
				{"allow", "hunter2", "hunter2"},
				{"pre:warn", "hunter2", "hunter2"},
				{"pre:deny", "", "blocked by policy: cued: as asked"},
				{"pre:escalate", "", "cannot ask"},
				{"pre:transform", "[masked]", "[masked]"},
				{"post:warn", "hunter2", "hunter2"},
				{"post:deny", "hunter2", "do not call it again"},
				{"post:escalate", "hunter2", "cannot ask"},
				{"post:transform", "hunter2", "[masked]"},
			} {
				got, received := send(c.cue+" hunter2"), r.take()
				shows(t, method+" "+c.cue, got, c.clientGets)
				shows(t, method+" "+c.cue+" upstream", strings.Join(received, ""), c.serverGets)
				if len(received) != min(len(c.serverGets), 1) {
					t.Errorf("%s %s: the server got %q", method, c.cue, received)
				}
				if strings.Contains(got, "acsd/warnings") != strings.HasSuffix(c.cue, "warn") {
					t.Errorf("%s %s: warnings in %s", method, c.cue, got)
				}
			}
		}
	})
}

func TestStoppedAcsd(t *testing.T) {
	inEveryRevision(t, func(t *testing.T, r *rig) {
		r.start(t).addTool("stop", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			r.acsd.Close()
			return &mcp.CallToolResult{Content: text(hosttest.Secret)}, nil
		})
		shows(t, "stopped during a call", seen(r.client.CallTool(t.Context(), &mcp.CallToolParams{Name: "stop"})), "withheld")
		r.take()
		for method, send := range r.methods(t) {
			shows(t, method, send("hunter2"), "acsd gave no verdict")
		}
		shows(t, "list", seen(r.client.ListTools(t.Context(), nil)), "nothing is listed")
		if received := r.take(); received != nil {
			t.Errorf("the server got %q", received)
		}
	})
}

func TestArgumentsAndNumbersAreExact(t *testing.T) {
	inEveryRevision(t, func(t *testing.T, r *rig) {
		call := func(args string) string {
			return seen(r.client.CallTool(t.Context(), &mcp.CallToolParams{Name: "echo", Arguments: json.RawMessage(args)}))
		}
		const args = `{"z":1.0,"id":123456789012345678901234567890,"n":9007199254740993}`
		r.start(t)
		shows(t, "structured", call(args), `"id":123456789012345678901234567890,"n":9007199254740993`)
		shows(t, "transformed", call(`{"n":9007199254740993,"text":"post:transform hunter2"}`), `"structuredContent":{"n":9007199254740993`)
		if received := r.take(); received[0] != args {
			t.Errorf("the server got %q", received)
		}
		for _, unclear := range []string{`{"a":"pre:deny","a":1}`, `{"path":1,"Path":2}`, `[]`, `{"a":"pre:string"}`} {
			shows(t, unclear, call(unclear), `"isError":true`)
		}
		if received := r.take(); received != nil {
			t.Errorf("the server got %q", received)
		}
	})
}

func TestEveryPartOfAResultIsChecked(t *testing.T) {
	r := new(rig).start(t)
	const cued = "post:transform hunter2"
	for name, result := range map[string]*mcp.CallToolResult{
		"structured": {StructuredContent: map[string]any{"deep": []string{cued}}},
		"embedded":   {Content: []mcp.Content{&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "a:b", Text: cued}}}},
		"link":       {Content: []mcp.Content{&mcp.ResourceLink{URI: "a:b", Name: cued}}},
		"tool error": {Content: text(cued), IsError: true},
		"block meta": {Content: []mcp.Content{&mcp.TextContent{Meta: mcp.Meta{"a": cued}}}},
	} {
		shows(t, name, r.returning(t, result, nil), "[masked]")
	}
	shows(t, "string", r.returning(t, &mcp.CallToolResult{Content: text("post:string hunter2"), StructuredContent: "hunter2"}, nil), `"text":"replaced"`)

	failure := &jsonrpc.Error{Code: 7, Message: "no such file", Data: json.RawMessage(`"hunter2"`)}
	r.returning(t, nil, failure)
	_, err := r.client.CallTool(t.Context(), &mcp.CallToolParams{Name: "fixed"})
	if got := seen(sortFailure(err), nil); got != `{"code":7,"message":"no such file"}` {
		t.Errorf("a harmless error came through as %s", got)
	}
	shows(t, "protocol error", r.returning(t, nil, &jsonrpc.Error{Code: 7, Message: cued}), "[masked]")
	shows(t, "denied error", r.returning(t, nil, &jsonrpc.Error{Code: 7, Message: "post:deny hunter2"}), "withheld")
}

func TestTransformOfOneCopyReachesTheOther(t *testing.T) {
	r := new(rig).start(t)
	for name, c := range map[string]struct{ text, structured, want string }{
		"only member": {"post:text-only hunter2", `{"content":"post:text-only hunter2"}`, `"structuredContent":{"content":"post:text-only [masked]"}`},
		"as JSON":     {`{"a": "post:text-only hunter2", "b": 1}`, `{"a":"post:text-only hunter2","b":1}`, `"structuredContent":{"a":"post:text-only [masked]","b":1}`},
		"unrelated":   {"post:text-only hunter2", `{"key":"hunter2"}`, `"text":"post:text-only [masked]"}],"resultType"`},
		"structured":  {"it is hunter2", `{"a":"post:structured-only hunter2"}`, `"text":"{\"a\":\"post:structured-only [masked]\"}"`},
	} {
		shows(t, name, r.returning(t, &mcp.CallToolResult{Content: text(c.text), StructuredContent: json.RawMessage(c.structured)}, nil), c.want)
	}
}

func TestBinaryContent(t *testing.T) {
	const encoded = "aHVudGVyMg=="
	for _, allow := range []bool{false, true} {
		r := (&rig{allowBinary: allow}).start(t)
		blob := &mcp.ResourceContents{URI: "a:b", Blob: []byte(hosttest.Secret)}
		r.server.AddResource(&mcp.Resource{URI: "a:b"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{blob}}, nil
		})
		got := []string{seen(r.client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "a:b"}))}
		for _, content := range []mcp.Content{&mcp.ImageContent{Data: blob.Blob}, &mcp.AudioContent{Data: blob.Blob}, &mcp.EmbeddedResource{Resource: blob}} {
			got = append(got, r.returning(t, &mcp.CallToolResult{Content: []mcp.Content{content}}, nil))
		}
		if slices.ContainsFunc(got, func(s string) bool { return strings.Contains(s, encoded) != allow }) {
			t.Errorf("with --allow-binary=%t: %q", allow, got)
		}
	}
}

//nolint:staticcheck // logging and sampling are deprecated, but servers still use them
func TestNothingCrossesBesideTheCheckedContent(t *testing.T) {
	inEveryRevision(t, func(t *testing.T, r *rig) {
		progress := make(chan string, 1)
		r.clientOptions = mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) { progress <- seen(n.Params, nil) },
			LoggingMessageHandler:       func(context.Context, *mcp.LoggingMessageRequest) { t.Error("a log message crossed") },
			CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
				t.Error("sampling crossed")
				return nil, context.Canceled
			},
		}
		r.start(t).addTool("chatty", func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			shows(t, "request _meta", seen(call.Params.Meta, nil), "progressToken")
			_ = call.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "emergency", Data: hosttest.Secret})
			_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken(), Progress: 3, Message: hosttest.Secret})
			if got := <-progress; got != `{"progressToken":"hunter2","progress":3}` {
				t.Errorf("progress: %s", got)
			}
			return &mcp.CallToolResult{Meta: mcp.Meta{"a": hosttest.Secret}, Content: text("done")}, nil
		})
		_ = r.client.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "debug"})
		meta := mcp.Meta{"progressToken": hosttest.Secret, "a": hosttest.Secret}
		shows(t, "result _meta", seen(r.client.CallTool(t.Context(), &mcp.CallToolParams{Name: "chatty", Meta: meta})), "done")

		sampling := mcp.InputRequestMap{"a": &mcp.CreateMessageParams{SystemPrompt: hosttest.Secret}}
		shows(t, "sampling", r.returning(t, &mcp.CallToolResult{InputRequests: sampling}, nil), "")
		completion := &mcp.CompleteParams{Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "say"}, Argument: mcp.CompleteParamsArgument{Name: "text"}}
		shows(t, "completion", seen(r.client.Complete(t.Context(), completion)), "error")
		if can := r.client.InitializeResult().Capabilities; can.Completions != nil || can.Logging != nil || can.Tools == nil {
			t.Errorf("offered %s", seen(can, nil))
		}
	})
}

func TestEmptyResults(t *testing.T) {
	r := new(rig).start(t)
	shows(t, "tool", r.returning(t, &mcp.CallToolResult{}, nil), `"content":[]`)
	r.server.AddResource(&mcp.Resource{URI: "a:b"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "a:b"}}}, nil
	})
	shows(t, "resource", seen(r.client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "a:b"})), `"text":""`)
}

func TestManifestWithoutAPolicyForResults(t *testing.T) {
	r := (&rig{manifest: hosttest.Manifest{SkipResults: true}}).start(t)
	shows(t, "allowed", r.methods(t)["tool"]("post:deny hunter2"), "hunter2")
	shows(t, "denied", r.methods(t)["tool"]("pre:deny hunter2"), "blocked")
}

func TestCancellationReachesTheServer(t *testing.T) {
	r := new(rig).start(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancelled := make(chan struct{})
	r.addTool("long", func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		cancel()
		<-ctx.Done()
		close(cancelled)
		return nil, ctx.Err()
	})
	shows(t, "call", seen(r.client.CallTool(ctx, &mcp.CallToolParams{Name: "long"})), "canceled")
	<-cancelled
}

func TestProxyEndsWithEitherSide(t *testing.T) {
	r := new(rig).start(t)
	r.client.Close()
	must(t, <-r.ended)

	r = new(rig).start(t)
	r.upstream.Close()
	shows(t, "server gone", seen(nil, <-r.ended), "the MCP server stopped")
}

func TestStreamableHTTP(t *testing.T) {
	inEveryRevision(t, func(t *testing.T, r *rig) {
		r.transport = func(server *mcp.Server) mcp.Transport {
			handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
				&mcp.StreamableHTTPOptions{Stateless: r.serverRevision == stateless})
			running := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				if request.Header.Get("Authorization") != "Bearer a:b" {
					t.Error("a request lacks the header")
				}
				handler.ServeHTTP(w, request)
			}))
			t.Cleanup(running.Close)
			upstream := Upstream{Endpoint: running.URL, Headers: []string{"Authorization: Bearer a:b"}}
			if tools, err := ListTools(t.Context(), upstream, nil); err != nil || len(tools) != 1 || tools[0].Name != "echo" {
				t.Errorf("ListTools: %s", seen(tools, err))
			}
			transport, err := upstream.Transport(nil)
			must(t, err)
			return transport
		}
		send := r.start(t).methods(t)["tool"]
		shows(t, "denied", send("pre:deny"), "blocked")
		shows(t, "masked", send("post:transform hunter2"), "[masked]")
		if received := r.take(); len(received) != 1 {
			t.Errorf("the server got %q", received)
		}
	})
}

func TestLostAnswerIsNotRepeatedAndQuotesNothing(t *testing.T) {
	for name, fail := range map[string]http.HandlerFunc{
		"hang-up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"overload": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, hosttest.Secret, http.StatusServiceUnavailable)
		},
	} {
		var calls atomic.Int32
		r := &rig{serverRevision: handshake, transport: func(server *mcp.Server) mcp.Transport {
			handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
			running := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				body, _ := io.ReadAll(request.Body)
				if request.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("lose this")) {
					calls.Add(1)
					fail(w, request)
					return
				}
				handler.ServeHTTP(w, request)
			}))
			t.Cleanup(running.Close)
			transport, err := Upstream{Endpoint: running.URL + "?key=" + hosttest.Secret}.Transport(nil)
			must(t, err)
			return transport
		}}
		send := r.start(t).methods(t)["tool"]
		shows(t, name, send("lose this"), "may have run")
		shows(t, name+", then", send("hello"), "hello")
		if calls.Load() != 1 {
			t.Errorf("%s: the server got the call %d times", name, calls.Load())
		}
	}
}

func TestHeadersFollowNoRedirectElsewhere(t *testing.T) {
	at := func(scheme, host string) *http.Request {
		return &http.Request{URL: &url.URL{Scheme: scheme, Host: host}}
	}
	via := []*http.Request{at("https", "a.example")}
	if sameOrigin(at("https", "a.example"), via) != nil || sameOrigin(at("https", "b.example"), via) == nil || sameOrigin(at("http", "a.example"), via) == nil {
		t.Error("only the same origin may be followed")
	}
}

func TestCommandDoesNotInheritSettings(t *testing.T) {
	t.Setenv("ACSD_TOKEN", hosttest.Secret)
	t.Setenv("ITS_OWN", "kept")
	var stderr strings.Builder
	_, err := ListTools(t.Context(), Upstream{Command: []string{"sh", "-c", `echo "$ACSD_TOKEN$ITS_OWN" >&2`}}, &stderr)
	if err == nil || stderr.String() != "kept\n" {
		t.Errorf("got %q and %v", stderr.String(), err)
	}
}
