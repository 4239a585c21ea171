package acsd

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// Checkpoint is a place in an agent's run where ACS asks for a verdict.
type Checkpoint string

// The eight checkpoints.
const (
	AgentStartup  Checkpoint = "agent_startup"
	Input         Checkpoint = "input"
	PreModelCall  Checkpoint = "pre_model_call"
	PostModelCall Checkpoint = "post_model_call"
	PreToolCall   Checkpoint = "pre_tool_call"
	PostToolCall  Checkpoint = "post_tool_call"
	Output        Checkpoint = "output"
	AgentShutdown Checkpoint = "agent_shutdown"
)

// ToolCall is a call that a model has proposed.
type ToolCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"` // empty means {}
	ID   string          `json:"id,omitempty"`
}

func (c ToolCall) withArgs() ToolCall {
	if len(c.Args) == 0 {
		c.Args = json.RawMessage("{}")
	}
	return c
}

// Step is one action of an agent, in the snapshot shape of the official ACS SDKs.
// Its subject is the one value that the host is about to use, and a transform may change.
type Step struct {
	Checkpoint Checkpoint

	subject any
	at      []string       // where the snapshot holds the subject
	beside  map[string]any // the other members of the object that holds it
}

func newStep(checkpoint Checkpoint, name string, subject any) Step {
	return Step{Checkpoint: checkpoint, subject: subject, at: []string{name}, beside: map[string]any{}}
}

func (s Step) with(name string, member any) Step {
	s.beside[name] = member
	return s
}

func (s Step) members() map[string]any {
	members, member := maps.Clone(s.beside), s.subject
	for _, key := range slices.Backward(s.at) {
		members[key] = member
		member, members = members, map[string]any{}
	}
	members, _ = member.(map[string]any)
	return members
}

// OnStartup is {agent}.
func OnStartup(agent any) Step { return newStep(AgentStartup, "agent", agent) }

// OnInput is {input}.
func OnInput(input any) Step { return newStep(Input, "input", input) }

// BeforeModel is {model_request}.
func BeforeModel(request any) Step { return newStep(PreModelCall, "model_request", request) }

// AfterModel is {model_request, model_response}. Its subject is the response.
func AfterModel(request, response any) Step {
	return newStep(PostModelCall, "model_response", response).with("model_request", request)
}

// BeforeTool is {tool_call}. Its subject is the arguments.
func BeforeTool(call ToolCall) Step {
	step := Step{Checkpoint: PreToolCall, subject: call.withArgs().Args, at: []string{"tool_call", "args"}, beside: map[string]any{"name": call.Name}}
	if call.ID != "" {
		return step.with("id", call.ID)
	}
	return step
}

// AfterTool is {tool_call, tool_result}. Its subject is the result.
func AfterTool(call ToolCall, result any) Step {
	return newStep(PostToolCall, "tool_result", result).with("tool_call", call.withArgs())
}

// OnOutput is {input, output}. Its subject is the output.
func OnOutput(input, output any) Step { return newStep(Output, "output", output).with("input", input) }

// OnShutdown is {summary}.
func OnShutdown(summary any) Step { return newStep(AgentShutdown, "summary", summary) }

// Host is what the program around an agent knows and the model cannot choose. Every field is optional.
type Host struct {
	Agent, Session, Tenant string         // become envelope.agent.id and so on
	Budgets                map[string]any // becomes envelope.budgets
	Facts                  map[string]any // further members of the snapshot, such as the caller
	Annotations            map[string]any // outputs of the annotators that the host runs
}

// Request returns the request for a step, stamped with the present time. Keep it for [Client.Resume].
func (h Host) Request(step Step) Request {
	envelope := map[string]any{
		"intervention_point": step.Checkpoint,
		"timestamp":          time.Now().UTC().Format("2006-01-02T15:04:05.000Z"),
	}
	for name, id := range map[string]string{"agent": h.Agent, "session": h.Session, "tenant": h.Tenant} {
		if id != "" {
			envelope[name] = map[string]string{"id": id}
		}
	}
	if h.Budgets != nil {
		envelope["budgets"] = h.Budgets
	}
	snapshot := map[string]any{}
	maps.Copy(snapshot, h.Facts)
	maps.Copy(snapshot, step.members())
	snapshot["envelope"] = envelope
	return Request{Checkpoint: step.Checkpoint, Snapshot: snapshot, Annotations: h.Annotations}
}
