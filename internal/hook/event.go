package hook

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	acsd "acsd/clients/go"
	"acsd/internal/source"
	"acsd/internal/value"
)

// maxEventBytes is above the largest snapshot, so that a result too large to check can still be hidden.
const maxEventBytes = 64 << 20

// event is what an agent writes to a hook. The vendors agree on these members.
type event struct {
	Name           string         `json:"hook_event_name"`
	Session        string         `json:"session_id"`
	Cwd            string         `json:"cwd"`
	PermissionMode string         `json:"permission_mode"`
	Prompt         *string        `json:"prompt"`
	Tool           string         `json:"tool_name"`
	CallID         string         `json:"tool_use_id"`
	Args           jsontext.Value `json:"tool_input"`
	Result         jsontext.Value `json:"tool_response"`
	Error          jsontext.Value `json:"error"`

	checkpoint acsd.Checkpoint // "" if the event could not be read
}

// readEvent returns as much as it could read even on failure, since how to block depends on the event.
func readEvent(stdin io.Reader, v vendor) (e event, _ error) {
	data, err := io.ReadAll(io.LimitReader(stdin, maxEventBytes+1))
	if err != nil {
		return e, fmt.Errorf("reading the event: %w", err)
	} else if len(data) > maxEventBytes {
		return e, fmt.Errorf("the event is larger than %d MiB", maxEventBytes>>20)
	}
	// An agent that shortens a tool's output can cut a surrogate pair in two.
	lenient := jsontext.AllowInvalidUTF8(true)
	if json.Unmarshal(source.Text(data), &e, lenient) != nil {
		return event{}, errors.New("standard input is not a hook event in JSON")
	}
	if e.Name == claudeToolFailure && e.Error != nil {
		e.Result = slices.Concat([]byte(`{"error":`), e.Error, []byte("}"))
	}
	if e.checkpoint = v.events()[e.Name]; e.checkpoint == "" {
		return e, fmt.Errorf("this hook answers only the events %s", strings.Join(slices.Sorted(maps.Keys(v.events())), ", "))
	}
	if missing := e.missing(); missing != "" {
		return e, fmt.Errorf("the event has no %s", missing)
	}
	// Only the result is mended. Arguments go to the policy byte for byte, and broken ones are denied.
	if e.Result != nil && e.Result.Format(lenient) != nil {
		return e, errors.New("the tool's result is not JSON")
	}
	return e, nil
}

func (e event) missing() string {
	switch {
	case e.checkpoint == acsd.Input && e.Prompt == nil:
		return "prompt"
	case e.checkpoint != acsd.Input && e.Tool == "":
		return "tool_name"
	case e.checkpoint != acsd.Input && e.Args == nil:
		return "tool_input"
	case e.checkpoint == acsd.PostToolCall && e.Result == nil:
		return "tool_response"
	}
	return ""
}

func (e event) step() acsd.Step {
	call := acsd.ToolCall{Name: e.Tool, Args: []byte(e.Args), ID: e.CallID}
	switch e.checkpoint {
	case acsd.PreToolCall:
		return acsd.BeforeTool(call)
	case acsd.PostToolCall:
		return acsd.AfterTool(call, stdjson.RawMessage(e.Result))
	default:
		return acsd.OnInput(*e.Prompt)
	}
}

// subject returns the JSON that a transform may change.
func (e event) subject() []byte {
	switch e.checkpoint {
	case acsd.PreToolCall:
		return e.Args
	case acsd.PostToolCall:
		return e.Result
	default:
		return value.AppendJSON(nil, value.String(*e.Prompt))
	}
}

func (e event) facts() map[string]any {
	return map[string]any{"hook": map[string]string{"cwd": e.Cwd, "permission_mode": e.PermissionMode}}
}
