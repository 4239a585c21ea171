package mcpproxy

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	acsd "acsd/clients/go"
	"acsd/internal/host"
	"acsd/internal/terminal"
	"acsd/internal/value"
)

const (
	questionID = "acsd_approval"
	// maxQuestionBytes refuses a longer action, since to shorten it would have the user approve what they cannot see.
	maxQuestionBytes = 64 << 10
	maxWaiting       = 128
	answerWithin     = 15 * time.Minute
)

// caller is what a request says about asking its user.
type caller struct {
	session      *mcp.ServerSession
	capabilities func() *mcp.ClientCapabilities
	// Since revision 2026-07-28 a question is a result, and the client repeats its request with the answer.
	answersInNewRequest bool
	state               string
	answers             mcp.InputResponseMap
}

func callerOf[P mcp.Params](r *mcp.ServerRequest[P], state string, answers mcp.InputResponseMap) caller {
	_, statesRevision := r.Params.GetMeta()[mcp.MetaKeyProtocolVersion]
	return caller{r.Session, r.ClientCapabilities, statesRevision, state, answers}
}

func (c caller) canAsk() bool {
	can := c.capabilities()
	return can != nil && can.Elicitation != nil && (can.Elicitation.Form != nil || can.Elicitation.URL == nil)
}

// describe words the question. An approval is of these exact words, so it covers no other tool,
// arguments, checkpoint or grounds. A result is not shown, which would hand it to the client unapproved.
func (a *action) describe(escalation acsd.Verdict) string {
	question, args := "Allow this call?", a.proposed.Args
	if a.sent != nil {
		question, args = "This call has run. Release its result?", a.sent
	}
	shown, _ := value.Parse(args) // acsd has just read the same bytes
	return fmt.Sprintf("%s\nTool: %s\nArguments: %s\nWhy acsd asks: %s",
		question, terminal.Escape(a.proposed.Name), terminal.Escape(shown.String()), host.Grounds(escalation))
}

// form has a field to tick, because a client may accept an empty form without showing it.
func (a *action) form() *mcp.ElicitParams {
	const schema = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Approve","default":false}},"required":["approve"]}`
	return &mcp.ElicitParams{Message: a.asked, RequestedSchema: json.RawMessage(schema)}
}

func (a *action) takeAnswer(answer *mcp.ElicitResult) error {
	switch {
	case answer != nil && answer.Action == "accept" && answer.Content["approve"] == true:
		a.approved = a.asked
		return nil
	case a.sent != nil:
		return refusal(ranBut + "the user did not release its result")
	}
	return refusal("the user did not approve this call")
}

// waiting holds actions between a question and the request that answers it.
// The client gets only a random name for one, good for a single use.
type waiting struct{ actions *lru.Cache[string, *action] }

func newWaiting() waiting {
	actions, _ := lru.New[string, *action](maxWaiting) // fails only for a size below one
	return waiting{actions}
}

func (w waiting) hold(a *action) (state string) {
	state, a.expires = rand.Text(), time.Now().Add(answerWithin)
	w.actions.Add(state, a)
	return state
}

// resume returns the action that a request continues, or a new one if it continues none.
// A stale state is refused rather than started afresh, because its tool may have run.
func (w waiting) resume(c caller, call acsd.ToolCall) (*action, error) {
	if c.state == "" {
		return &action{proposed: call}, nil
	}
	a, _ := w.actions.Peek(c.state)
	if !w.actions.Remove(c.state) || time.Now().After(a.expires) {
		return nil, refusal("this approval is unknown, used or expired")
	}
	if call.Name != a.proposed.Name || !sameJSON(call.Args, a.proposed.Args) {
		return nil, refusal("this approval is for another action")
	}
	answer, _ := c.answers[questionID].(*mcp.ElicitResult)
	return a, a.takeAnswer(answer)
}

func sameJSON(a, b []byte) bool {
	first, firstErr := value.Parse(a)
	second, secondErr := value.Parse(b)
	return firstErr == nil && secondErr == nil && value.Equal(first, second)
}
