package hook

import (
	"slices"

	acsd "acsd/clients/go"
	"acsd/internal/value"
)

type gemini struct{}

func (gemini) events() map[string]acsd.Checkpoint {
	return map[string]acsd.Checkpoint{"BeforeAgent": acsd.Input, "BeforeTool": acsd.PreToolCall, "AfterTool": acsd.PostToolCall}
}

func (gemini) canAsk(event) bool { return false }

func (gemini) blocksOnExit(event) bool { return true }

func (gemini) block(_ event, reason string) reply { return reply{Decision: "deny", Reason: reason} }

func (gemini) replace(e event, before, after value.Value) (reply, bool) {
	if e.checkpoint == acsd.PostToolCall {
		// The rest of a result is for the user's screen.
		if forModel := after.Get("llmContent"); forModel.Defined() {
			after = forModel
		}
		return inPlaceOfResult("deny", after), true
	}
	ok := e.checkpoint == acsd.PreToolCall && after.Kind() == value.ObjectKind && !removesKey(before, after)
	return reply{Specific: &specific{ToolInput: &after}}, ok
}

// removesKey reports whether merging after into before could leave a member that the policy took out.
// The reference does not say how deep the merge goes, so any depth counts.
func removesKey(before, after value.Value) bool {
	return after.Kind() == value.ObjectKind && slices.ContainsFunc(before.Members(), func(m value.Member) bool {
		kept := after.Lookup(m.Key)
		return !kept.Defined() || removesKey(m.Value, kept)
	})
}
