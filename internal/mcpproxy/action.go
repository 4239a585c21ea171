package mcpproxy

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	acsd "acsd/clients/go"
)

// action is one call on its way through both checkpoints. It outlives a request
// when the user has to be asked, and remembers whether the server has had it.
type action struct {
	proposed acsd.ToolCall
	sent     json.RawMessage // the arguments as the server got them; nil until then
	result   any
	encoded  json.RawMessage // the result as the policy gets it
	failure  error           // in place of a result; see [sortFailure]

	asked, approved string // questions to the user
	expires         time.Time
	warnings        []acsd.Verdict
}

// sender puts checked arguments to the upstream server, and returns the part of its result that is kept.
type sender func(args json.RawMessage) (any, error)

// outcome is either a checked result, or a question for the client to answer in a new request.
type outcome struct {
	*action
	checked json.RawMessage

	question mcp.InputRequestMap
	state    string
}

func (o outcome) meta() mcp.Meta {
	if o.warnings == nil {
		return nil
	}
	return mcp.Meta{"acsd/warnings": o.warnings}
}

// perform takes a call as far as policy and user allow. Its error is a
// [refusal], or the server's own as a [jsonrpc.Error] with checked text.
func (p *proxy) perform(ctx context.Context, c caller, call acsd.ToolCall, send sender) (outcome, error) {
	a, err := p.waiting.resume(c, call)
	for err == nil {
		var checked json.RawMessage
		checked, err = p.advance(ctx, a, send)
		blocked, isBlocked := errors.AsType[*acsd.Blocked](err)
		switch {
		case !isBlocked:
			return outcome{action: a, checked: checked}, err
		case blocked.Result.Verdict.Decision != acsd.Escalate || p.options.NoAsk:
			return outcome{}, refusal(blocked.Error())
		case !c.canAsk():
			return outcome{}, refusal(blocked.Error() + " (this client cannot ask for approval)")
		case len(a.asked) > maxQuestionBytes:
			return outcome{}, refusal(blocked.Error() + " (the action is too long to show for approval)")
		case c.answersInNewRequest:
			return outcome{action: a, question: mcp.InputRequestMap{questionID: a.form()}, state: p.waiting.hold(a)}, nil
		}
		answer, _ := c.session.Elicit(ctx, a.form()) // no answer is no approval
		err = a.takeAnswer(answer)
	}
	return outcome{}, err
}

// advance runs the steps that are still to do. After an approval it asks acsd again,
// so that a policy that changed, or a server that stopped, in the meantime still counts.
func (p *proxy) advance(ctx context.Context, a *action, send sender) (json.RawMessage, error) {
	guard := p.guard
	guard.Observe = func(checkpoint acsd.Checkpoint, r acsd.Result) {
		if r.Err != nil {
			p.log.Printf("%s: %v", checkpoint, r.Err)
		} else if r.Verdict.Decision == acsd.Warn {
			a.warnings = append(a.warnings, r.Verdict)
		}
	}
	guard.Approve = func(_ context.Context, _ acsd.Checkpoint, escalation acsd.Result) (acsd.Approval, error) {
		a.asked = a.describe(escalation.Verdict)
		return acsd.Approval{Approved: a.asked == a.approved}, nil
	}
	if a.sent == nil {
		args, _, err := guard.Check(ctx, acsd.BeforeTool(a.proposed))
		if err != nil {
			return nil, err
		} else if args[0] != '{' {
			return nil, refusal("the arguments must be an object")
		}
		a.sent = args
		if a.result, a.failure = send(args); a.failure == nil {
			a.encoded, a.failure = json.Marshal(a.result)
		}
		a.failure = sortFailure(a.failure)
	}
	if _, own := errors.AsType[refusal](a.failure); own {
		return nil, a.failure
	}
	checked, err := guard.Finish(ctx, acsd.ToolCall{Name: a.proposed.Name, Args: a.sent}, a.encoded, a.failure)
	if _, isBlocked := errors.AsType[*acsd.Blocked](err); err != nil && !isBlocked {
		err = &jsonrpc.Error{Code: codeOf(a.failure), Message: err.Error()}
	}
	return checked, err
}

// sortFailure returns the proxy's own refusal, the server's error without the SDK's wording, or else errNoAnswer.
// The SDK reports an answer lost on the way as "rejected", which would have a model repeat the call.
func sortFailure(failure error) error {
	if _, own := errors.AsType[refusal](failure); own || failure == nil {
		return failure
	}
	lost := jsonrpc.Error{Code: -32005, Message: "rejected by transport"}
	wire, ok := errors.AsType[*jsonrpc.Error](failure)
	if !ok || errors.Is(failure, mcp.ErrConnectionClosed) || wire.Code == lost.Code && wire.Message == lost.Message {
		return errNoAnswer
	}
	return wire
}
