package agenthooks

import (
	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// copies returns where a snapshot holds the value that the host will act on:
// target, the member that agent-hooks says it equals, and any that [snapshot] adds.
func copies(checkpoint string) []value.Path {
	var names [][]string
	switch checkpoint {
	case "agent_startup":
		names = [][]string{{"agent_init"}}
	case "input", "output":
		names = [][]string{{checkpoint}}
	case "pre_model_call":
		names = [][]string{{"messages"}, {"model_request", "messages"}}
	case "post_model_call":
		names = [][]string{{"response"}, {"model_response"}}
	case checkpoints.PreToolCall:
		names = [][]string{{"tool_call", "args"}}
	case checkpoints.PostToolCall:
		names = [][]string{{"tool_result", "value"}}
	case "agent_shutdown":
		names = [][]string{{"summary"}}
	}
	paths := []value.Path{{Steps: []value.Value{value.String("target")}}}
	for _, steps := range names {
		var path value.Path
		for _, step := range steps {
			path.Steps = append(path.Steps, value.String(step))
		}
		paths = append(paths, path)
	}
	return paths
}

func read(context value.Value) (engine.Request, error) {
	r := engine.Request{
		Checkpoint:  context.Get("interception_point").Str(),
		Annotations: context.Get("extensions").Get("acsd").Get("annotations"),
	}
	target := context.Get("target")
	switch {
	case r.Checkpoint == "" || !target.Defined():
		return r, verdict.RequestInvalid.Errorf("the request must be an agent-hooks context, with an interception_point and a target")
	case r.Annotations.Present() && r.Annotations.Kind() != value.ObjectKind:
		return r, verdict.RequestInvalid.Errorf("extensions.acsd.annotations must be an object")
	}
	r.Snapshot = snapshot(r.Checkpoint, context)
	// Or the policy could judge one value while the host acts on another.
	for _, path := range copies(r.Checkpoint) {
		if other, err := path.Resolve(r.Snapshot); err == nil && !value.Equal(other, target) {
			return r, verdict.RequestInvalid.Errorf("the context's target differs from what its %s holds", path.Steps[0].Str())
		}
	}
	return r, nil
}

// snapshot is the context, with the members that it lacks of those that acsd's other routes give a policy.
func snapshot(checkpoint string, context value.Value) value.Value {
	add := func(name string, v value.Value) {
		if v.Len() > 0 && !context.Get(name).Defined() {
			context = context.With(value.String(name), v)
		}
	}
	pick := func(names ...string) (members []value.Member) {
		for _, name := range names {
			if v := context.Get(name); v.Defined() {
				members = append(members, value.Field(name, v))
			}
		}
		return members
	}
	add("envelope", value.Object(pick("agent", "session", "timestamp", "budgets", "tenant")...))
	if checkpoint == "pre_model_call" || checkpoint == "post_model_call" {
		model := filled(value.Field("model", context.Get("model").Get("id")))
		add("model_request", value.Object(append(model, pick("messages", "tools")...)...))
		add("model_response", context.Get("response"))
	}
	return context
}
