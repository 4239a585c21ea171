package litellm

import (
	"slices"
	"strings"
	"time"

	"acsd/internal/checkpoints"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// maxToolCalls bounds the evaluations and audit records of one request.
const maxToolCalls = 256

// question is one snapshot to decide, with the texts that LiteLLM offers to replace.
type question struct {
	checkpoint string
	snapshot   value.Value
	texts      []value.Value
}

// read turns a guardrail request into snapshots of the standard shapes. Unknown
// members are ignored, since each release of LiteLLM adds some.
func read(body value.Value, now time.Time) ([]question, error) {
	if err := validate(body); err != nil {
		return nil, err
	}
	newQuestion := func(checkpoint string, members ...value.Member) question {
		return question{checkpoint, object(append(members, host(body, checkpoint, now)...)...), body.Get("texts").Items()}
	}
	model := value.Field("model", body.Get("model"))
	if body.Get("input_type").Str() == "request" {
		request := object(model, value.Field("messages", requestMessages(body)), value.Field("tools", body.Get("tools")))
		return []question{newQuestion("pre_model_call", value.Field("model_request", request))}, nil
	}

	questions := []question{newQuestion("post_model_call",
		value.Field("model_request", object(model)),
		value.Field("model_response", object(model, value.Field("choices", choices(body)))),
	)}
	if body.Get("tool_calls").Len() > maxToolCalls {
		return nil, verdict.ResourceLimitExceeded.Errorf("the response has more than %d tool calls", maxToolCalls)
	}
	for _, proposed := range body.Get("tool_calls").Items() {
		call, err := toolCall(proposed)
		if err != nil {
			return nil, err
		}
		questions = append(questions, newQuestion(checkpoints.PreToolCall, value.Field("tool_call", call)))
	}
	return questions, nil
}

func validate(body value.Value) error {
	if direction := body.Get("input_type").Str(); direction != "request" && direction != "response" {
		return verdict.RequestInvalid.Errorf("input_type must be request or response")
	}
	for _, list := range []struct {
		name string
		of   value.Kind
	}{
		{"texts", value.StringKind},
		{"images", value.StringKind},
		{"structured_messages", value.ObjectKind},
		{"tools", value.ObjectKind},
		{"tool_calls", value.ObjectKind},
	} {
		given := body.Get(list.name)
		stranger := func(item value.Value) bool { return item.Kind() != list.of }
		if given.Present() && given.Kind() != value.ArrayKind || slices.ContainsFunc(given.Items(), stranger) {
			return verdict.RequestInvalid.Errorf("%s must be an array with items of type %s", list.name, list.of)
		}
	}
	return nil
}

// host is what LiteLLM knows about the caller. It sends no time, so the time is ours.
func host(body value.Value, checkpoint string, now time.Time) []value.Member {
	key := body.Get("request_data")
	named := func(name string, id value.Value) value.Member {
		if id.Str() == "" {
			return value.Field(name, value.Null())
		}
		return value.Field(name, object(value.Field("id", id)))
	}
	return []value.Member{
		named("caller", key.Get("user_api_key_user_id")),
		value.Field("envelope", object(
			named("agent", value.String("litellm")),
			named("session", body.Get("litellm_trace_id")),
			named("tenant", key.Get("user_api_key_team_id")),
			value.Field("intervention_point", value.String(checkpoint)),
			value.Field("timestamp", value.String(now.UTC().Format("2006-01-02T15:04:05.000Z"))),
		)),
	}
}

// requestMessages is the conversation. Whatever LiteLLM sends outside it, as for
// an embedding, joins it as further messages, so that the policy sees everything.
func requestMessages(body value.Value) value.Value {
	structured := body.Get("structured_messages")
	messages := slices.Clone(structured.Items())
	var held []value.Value
	blankMessages(structured, &held)
	unseen := count(held)
	for _, text := range body.Get("texts").Items() {
		if unseen[text.Str()]--; unseen[text.Str()] < 0 {
			messages = append(messages, message("user", text))
		}
	}
	if structured.Len() == 0 {
		for _, url := range body.Get("images").Items() {
			messages = append(messages, message("user", image(url)))
		}
		if calls := body.Get("tool_calls"); calls.Len() > 0 {
			messages = append(messages, object(value.Field("role", value.String("assistant")), value.Field("tool_calls", calls)))
		}
	}
	return value.Array(messages...)
}

// choices lays a response out as a chat completion. LiteLLM does not say which
// choice a text or a call came from, so each text is one, and the first has the calls.
func choices(body value.Value) value.Value {
	var messages []value.Value
	for _, text := range body.Get("texts").Items() {
		messages = append(messages, message("assistant", text))
	}
	for _, url := range body.Get("images").Items() {
		messages = append(messages, message("assistant", image(url)))
	}
	if len(messages) == 0 {
		messages = append(messages, message("assistant", value.Null()))
	}
	if calls := body.Get("tool_calls"); calls.Len() > 0 {
		messages[0] = messages[0].With(value.String("tool_calls"), calls)
	}
	for i, m := range messages {
		messages[i] = object(value.Field("message", m))
	}
	return value.Array(messages...)
}

func toolCall(proposed value.Value) (value.Value, error) {
	name, arguments := proposed.Get("function").Get("name"), proposed.Get("function").Get("arguments")
	if name.Str() == "" || arguments.Kind() != value.StringKind {
		return value.Value{}, verdict.RequestInvalid.Errorf("a tool call needs function.name, and function.arguments as a string")
	}
	args := value.Object()
	if strings.TrimSpace(arguments.Str()) != "" {
		var err error
		if args, err = value.Parse([]byte(arguments.Str())); err != nil {
			return value.Value{}, verdict.RequestInvalid.Errorf("the arguments of a tool call are not valid JSON: %w", err)
		}
	}
	return object(value.Field("name", name), value.Field("args", args), value.Field("id", proposed.Get("id"))), nil
}

func message(role string, content value.Value) value.Value {
	return value.Object(value.Field("role", value.String(role)), value.Field("content", content))
}

func image(url value.Value) value.Value {
	return value.Array(object(value.Field("type", value.String("image_url")), value.Field("image_url", object(value.Field("url", url)))))
}

// object leaves out the members that are null, which is how LiteLLM writes an absent one.
func object(members ...value.Member) value.Value {
	return value.Object(slices.DeleteFunc(members, func(m value.Member) bool { return !m.Value.Present() })...)
}
