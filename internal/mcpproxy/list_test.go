package mcpproxy

import (
	"context"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"acsd/internal/host/hosttest"
)

func (r *rig) lists(t *testing.T) string {
	return seen(r.client.ListTools(t.Context(), nil)) + seen(r.client.ListPrompts(t.Context(), nil)) +
		seen(r.client.ListResources(t.Context(), nil)) + seen(r.client.ListResourceTemplates(t.Context(), nil))
}

func TestCatalogHidesAndDenies(t *testing.T) {
	for catalog, want := range map[string]string{
		"":                                 "echo other say note page",
		"{echo: {}}":                       "echo",
		"{other: {}, prompts/get: {}}":     "other say",
		"{absent: {}, resources/read: {}}": "note page",
	} {
		r := (&rig{manifest: hosttest.Manifest{Catalog: catalog}}).start(t)
		r.addTool("other", nil)
		r.server.AddResource(&mcp.Resource{Name: "page", URI: "a:b"}, nil)
		listed := r.lists(t)
		for _, name := range []string{"echo", "other", "say", "note", "page"} {
			if strings.Contains(listed, `"name":"`+name+`"`) != strings.Contains(want, name) {
				t.Errorf("%s: %s in %s", catalog, name, listed)
			}
		}
		for method, name := range map[string]string{"tool": "echo", "prompt": "say", "resource": "note"} {
			if got := r.methods(t)[method]("hello"); (r.take() != nil) != strings.Contains(want, name) {
				t.Errorf("%s: %s gave %s", catalog, name, got)
			}
		}
	}
}

func TestDescriptionsAndInstructionsAreScreened(t *testing.T) {
	for cue, want := range map[string]string{"allow": "hunter2", "transform": "[masked]", "deny": ""} {
		inEveryRevision(t, func(t *testing.T, r *rig) {
			r.instructions = "startup:" + cue + " hunter2"
			r.start(t).server.AddTool(&mcp.Tool{Name: "a", Description: r.instructions, InputSchema: map[string]any{"type": "object"}}, nil)
			shows(t, cue+" instructions", r.client.InitializeResult().Instructions, want)
			shows(t, cue+" description", r.lists(t), want)
		})
	}
}

func TestListChangesReachTheClient(t *testing.T) {
	r := &rig{clientRevision: handshake, serverRevision: handshake}
	changed := make(chan struct{}, 16)
	r.clientOptions.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }
	r.start(t).addTool("added", nil)
	<-changed
	if listed := r.lists(t); !strings.Contains(listed, `"added"`) || strings.Contains(listed, `"name":"acsd"`) {
		t.Errorf("listed %s", listed)
	}
}
