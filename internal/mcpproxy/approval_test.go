package mcpproxy

import (
	"context"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var yes = &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}

func (r *rig) answering(answer func(question string) *mcp.ElicitResult) *rig {
	r.clientOptions.ElicitationHandler = func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return answer(request.Params.Message), nil
	}
	return r
}

func TestEscalationAsksTheUser(t *testing.T) {
	inEveryRevision(t, func(t *testing.T, r *rig) {
		var answer *mcp.ElicitResult
		questions := make(chan string, 2)
		r.answering(func(question string) *mcp.ElicitResult { questions <- question; return answer })
		for method, send := range r.start(t).methods(t) {
			for _, c := range []struct {
				cue         string
				answer      *mcp.ElicitResult
				asked, runs int
				want        string
			}{
				{"pre:escalate", yes, 1, 1, "hunter2"},
				{"post:escalate", yes, 1, 1, "hunter2"},
				{"pre:escalate post:escalate", yes, 2, 1, "hunter2"},
				{"pre:escalate post:deny", yes, 1, 1, "withheld"},
				{"pre:escalate", &mcp.ElicitResult{Action: "decline"}, 1, 0, "did not approve"},
				{"pre:escalate", &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": false}}, 1, 0, "did not approve"},
				{"post:escalate", &mcp.ElicitResult{Action: "cancel"}, 1, 1, "did not release"},
			} {
				answer = c.answer
				shows(t, method+" "+c.cue, send(c.cue+" hunter2"), c.want)
				if received := r.take(); len(received) != c.runs || len(questions) != c.asked {
					t.Errorf("%s %+v: %d questions, and the server got %q", method, c, len(questions), received)
				}
				for len(questions) > 0 {
					shows(t, "question", <-questions, "hunter2")
				}
			}
		}
	})
}

func TestQuestionShowsTheCallAndNotTheResult(t *testing.T) {
	questions := make(chan string, 1)
	r := new(rig).answering(func(question string) *mcp.ElicitResult { questions <- question; return yes }).start(t)
	r.methods(t)["tool"]("pre:escalate\n\u202e")
	shows(t, "call", <-questions, "Allow this call?\nTool: echo\nArguments: "+`{"text":"pre:escalate\n\u202e"}`+"\nWhy acsd asks: cued: as asked")
	shows(t, "released", r.returning(t, &mcp.CallToolResult{Content: text("post:escalate hunter2")}, nil), "hunter2")
	shows(t, "result", <-questions, "Release its result?")
}

func TestEscalationsThatAreNotPutToTheUser(t *testing.T) {
	agreeable := func(string) *mcp.ElicitResult { return yes }
	for words, r := range map[string]*rig{"": {noAsk: true}, strings.Repeat("a", maxQuestionBytes): {}} {
		shows(t, "call", r.answering(agreeable).start(t).methods(t)["tool"]("pre:escalate "+words), "blocked until")
		if received := r.take(); received != nil {
			t.Error("the tool ran")
		}
	}
}

func TestApprovalDoesNotOutliveAcsd(t *testing.T) {
	inEveryRevision(t, func(t *testing.T, r *rig) {
		r.answering(func(string) *mcp.ElicitResult { r.acsd.Close(); return yes }).start(t)
		shows(t, "call", r.methods(t)["tool"]("pre:escalate"), "no verdict")
		if received := r.take(); received != nil {
			t.Errorf("the server got %q", received)
		}
	})
}

func TestApprovalIsBoundToOneActionOnce(t *testing.T) {
	r := new(rig).answering(nil)
	r.clientOptions.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	r.start(t)
	call := func(name, words, state string) *mcp.CallToolResult {
		result, err := r.client.CallTool(t.Context(), &mcp.CallToolParams{
			Name: name, Arguments: map[string]string{"text": words}, RequestState: state, InputResponses: mcp.InputResponseMap{questionID: yes},
		})
		must(t, err)
		return result
	}
	ask := func(words string) string { return call("echo", words, "").RequestState }

	shows(t, "an answer with no question", seen(call("echo", "pre:escalate", ""), nil), "input_required")
	shows(t, "an invented state", seen(call("echo", "pre:escalate", "invented"), nil), "unknown")
	shows(t, "other arguments", seen(call("echo", "pre:escalate 2", ask("pre:escalate 1")), nil), "another action")
	shows(t, "another tool", seen(call("other", "pre:escalate", ask("pre:escalate")), nil), "another action")
	if received := r.take(); received != nil {
		t.Errorf("the server got %q", received)
	}
	for _, words := range []string{"pre:escalate hunter2", "post:escalate hunter2"} {
		state := ask(words)
		shows(t, "the same action", seen(call("echo", words, state), nil), "hunter2")
		shows(t, "a replay", seen(call("echo", words, state), nil), "used")
		if received := r.take(); len(received) != 1 {
			t.Errorf("the server got %q", received)
		}
	}
}
