package hook

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	acsd "acsd/clients/go"
	"acsd/internal/value"
)

// vendor is what one coding agent lets a hook say.
type vendor interface {
	events() map[string]acsd.Checkpoint
	// block stops a prompt or a call, or hides a result.
	block(e event, reason string) reply
	// replace has the agent use after in place of before, if a hook can.
	replace(e event, before, after value.Value) (reply, bool)
	// canAsk reports whether the agent would put the question to its user.
	canAsk(e event) bool
	// blocksOnExit reports whether the agent blocks the event on exit code 2, whatever is printed.
	blocksOnExit(e event) bool
}

func vendorNamed(name string) vendor {
	return map[string]vendor{"claude-code": claudeCode{}, "codex": codex{}, "gemini": gemini{}}[name]
}

// reply is what a hook prints. Each vendor uses a part, and Codex ignores a reply with a member it does not know.
type reply struct {
	Decision      string    `json:"decision,omitzero"`
	Reason        string    `json:"reason,omitzero"`
	Continue      *bool     `json:"continue,omitzero"`
	StopReason    string    `json:"stopReason,omitzero"`
	SystemMessage string    `json:"systemMessage,omitzero"`
	Specific      *specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event            string       `json:"hookEventName"`
	Permission       string       `json:"permissionDecision,omitzero"`
	PermissionReason string       `json:"permissionDecisionReason,omitzero"`
	UpdatedInput     *value.Value `json:"updatedInput,omitzero"`
	UpdatedOutput    *value.Value `json:"updatedToolOutput,omitzero"`
	ToolInput        *value.Value `json:"tool_input,omitzero"`
}

func permission(decision, reason string) reply {
	return reply{Specific: &specific{Permission: decision, PermissionReason: reason}}
}

// inPlaceOfResult is how Codex and Gemini CLI replace a result: the model reads a block's reason instead.
func inPlaceOfResult(decision string, result value.Value) reply {
	text := result.Str()
	if result.Kind() != value.StringKind {
		text = result.String()
	}
	return reply{Decision: decision, Reason: "acsd: the tool ran, so do not call it again. Its result, as changed by policy:\n" + text}
}

func (r reply) empty() bool { return r == reply{} }

func (r reply) write(stdout io.Writer, eventName string) error {
	if r.Specific != nil {
		r.Specific.Event = eventName
	}
	return json.MarshalEncode(jsontext.NewEncoder(stdout, jsontext.AllowInvalidUTF8(true)), r)
}
