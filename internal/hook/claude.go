package hook

import (
	"slices"
	"strings"

	acsd "acsd/clients/go"
	"acsd/internal/value"
)

// claudeToolFailure carries the output of a command that exits with an error, which no hook can replace.
const claudeToolFailure = "PostToolUseFailure"

// Claude Code checks a replaced result against the built-in tool's schema, and
// shows the model the original if it does not fit.
var (
	// claudeEnums are the members whose values those schemas fix.
	claudeEnums = []string{"type", "status", "mode", "kind", "action", "cell_type"}
	// claudeKnownTools have documented results that are still valid once blanked.
	claudeKnownTools = []string{"Bash", "Edit", "Glob", "Grep", "NotebookEdit", "WebFetch", "WebSearch", "Write"}
)

type claudeCode struct{}

func (claudeCode) events() map[string]acsd.Checkpoint {
	return map[string]acsd.Checkpoint{
		"UserPromptSubmit": acsd.Input, "PreToolUse": acsd.PreToolCall,
		"PostToolUse": acsd.PostToolCall, claudeToolFailure: acsd.PostToolCall,
	}
}

// canAsk leaves out the mode that bypasses prompts, for which the reference promises only that a deny holds.
func (claudeCode) canAsk(e event) bool {
	return e.checkpoint == acsd.PreToolCall && e.PermissionMode != "bypassPermissions"
}

// blocksOnExit leaves out results. Only a reply can hide one, and some versions ignore the reply at exit code 2.
func (claudeCode) blocksOnExit(e event) bool { return e.checkpoint != acsd.PostToolCall }

func (claudeCode) block(e event, reason string) reply {
	answer := reply{Decision: "block", Reason: reason}
	switch e.checkpoint {
	case acsd.Input:
		return answer
	case acsd.PreToolCall:
		return permission("deny", reason)
	default:
		standIn, fits := claudeStandIn(e, reason)
		if standIn.Defined() {
			answer.Specific = &specific{UpdatedOutput: &standIn}
		}
		if !fits {
			// A block hides nothing, so ending the turn is the one way left to keep a result from the model.
			answer = reply{Continue: new(false), StopReason: reason, Specific: answer.Specific}
		}
		return answer
	}
}

func (claudeCode) replace(e event, before, after value.Value) (reply, bool) {
	if e.checkpoint == acsd.PreToolCall {
		// With no decision beside it, the new input goes through the user's permission rules and prompts.
		return reply{Specific: &specific{UpdatedInput: &after}}, after.Kind() == value.ObjectKind
	}
	fits := sameShape(before, after) || isMCP(e.Tool) && after.Len() > 0
	return reply{Specific: &specific{UpdatedOutput: &after}}, e.Name == "PostToolUse" && fits
}

func isMCP(tool string) bool { return strings.HasPrefix(tool, "mcp__") }

// claudeStandIn returns a result with nothing of the real one in it, and whether Claude Code is sure to take it.
func claudeStandIn(e event, reason string) (_ value.Value, fits bool) {
	text, notice := value.Field("type", value.String("text")), value.String(reason)
	switch {
	case e.Name != "PostToolUse":
		return value.Value{}, false
	case isMCP(e.Tool):
		return value.Array(value.Object(text, value.Field("text", notice))), true
	case e.Tool == "Read": // a blanked image or PDF would fit the schema, but the model's API would refuse it
		one := value.Int(1)
		return value.Object(text, value.Field("file", value.Object(
			value.Field("filePath", value.String("")), value.Field("content", notice),
			value.Field("numLines", one), value.Field("startLine", one), value.Field("totalLines", one),
		))), true
	}
	result, err := value.Parse(e.Result)
	if err != nil {
		return value.Value{}, false
	}
	return blank("", result), slices.Contains(claudeKnownTools, e.Tool)
}

// blank returns a member's value in its own shape, without its text or its lists.
func blank(name string, v value.Value) value.Value {
	switch {
	case v.Kind() == value.ObjectKind:
		members := slices.Clone(v.Members())
		for i, m := range members {
			members[i].Value = blank(m.Key.Str(), m.Value)
		}
		return value.SortedObject(members)
	case v.Kind() == value.ArrayKind:
		return value.Array()
	case name == "isImage":
		return value.Bool(false)
	case v.Str() != "" && !isEnum(name, v):
		return value.String("[withheld]")
	}
	return v
}

func isEnum(name string, v value.Value) bool {
	const longest = 24
	return slices.Contains(claudeEnums, name) && v.Kind() == value.StringKind &&
		v.Len() <= longest && strings.Trim(v.Str(), "abcdefghijklmnopqrstuvwxyz_-/") == ""
}

// sameShape reports whether after fits whatever schema before did: only text and numbers differ, or a list is shorter.
func sameShape(before, after value.Value) bool {
	sameMember := func(was, is value.Member) bool {
		if isEnum(was.Key.Str(), was.Value) && !value.Equal(was.Value, is.Value) {
			return false
		}
		return was.Key.Str() == is.Key.Str() && sameShape(was.Value, is.Value)
	}
	kept := before.Items()[:min(len(before.Items()), len(after.Items()))]
	return before.Kind() == after.Kind() &&
		slices.EqualFunc(before.Members(), after.Members(), sameMember) &&
		slices.EqualFunc(kept, after.Items(), sameShape)
}
