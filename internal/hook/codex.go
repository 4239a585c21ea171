package hook

import (
	acsd "acsd/clients/go"
	"acsd/internal/value"
)

type codex struct{}

func (codex) events() map[string]acsd.Checkpoint {
	return map[string]acsd.Checkpoint{"UserPromptSubmit": acsd.Input, "PreToolUse": acsd.PreToolCall, "PostToolUse": acsd.PostToolCall}
}

// canAsk is false because Codex takes "ask" for a failed hook, and runs the tool.
func (codex) canAsk(event) bool { return false }

func (codex) blocksOnExit(event) bool { return true }

func (codex) block(e event, reason string) reply {
	if e.checkpoint == acsd.PreToolCall {
		return permission("deny", reason)
	}
	return reply{Decision: "block", Reason: reason}
}

func (codex) replace(e event, before, after value.Value) (reply, bool) {
	if e.checkpoint == acsd.PostToolCall {
		return inPlaceOfResult("block", after), true
	}
	if e.checkpoint != acsd.PreToolCall || after.Kind() != value.ObjectKind {
		return reply{}, false
	}
	// Of these two tools' arguments Codex takes back only the command, and only as a string.
	if command := after.Get("command"); e.Tool == "Bash" || e.Tool == "apply_patch" {
		if command.Kind() != value.StringKind || !value.Equal(before.With(value.String("command"), command), after) {
			return reply{}, false
		}
	}
	// Without "allow" Codex would run the original.
	return reply{Specific: &specific{Permission: "allow", UpdatedInput: &after}}, true
}
