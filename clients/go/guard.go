package acsd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
)

// Guard enforces verdicts. It is a plain value: copy it to change the Host for one call.
type Guard struct {
	Client *Client
	Host   Host

	// Approve is asked about an escalation, and may take as long as ctx allows. Without it, an escalation blocks.
	Approve func(ctx context.Context, checkpoint Checkpoint, escalation Result) (Approval, error)
	// Observe sees every result, warnings and labels included.
	Observe func(checkpoint Checkpoint, result Result)
	// BeforeOnly saves the question after a tool has run, for a manifest that does not bind post_tool_call.
	BeforeOnly bool
}

// Approval answers an escalation. The zero Approval refuses.
type Approval struct {
	Approved bool   // the host itself vouches for the action
	Grant    string // from acsd approve; the server then has the last word, whatever Approved says
}

// Blocked is the error for an action that must not go ahead. Its text is meant for the model.
type Blocked struct {
	Checkpoint Checkpoint
	Result     Result // a deny, or an escalation that nobody approved
}

// Ran reports whether the tool had already run, so that calling it again would repeat its effects.
func (b *Blocked) Ran() bool { return b.Checkpoint == PostToolCall }

func (b *Blocked) Error() string {
	text, verdict := "blocked by policy", b.Result.Verdict
	if b.Ran() {
		text = "the tool ran, so do not call it again, but its result is withheld by policy"
	} else if verdict.Decision == Escalate {
		text = "blocked until a person approves"
	}
	for _, part := range []string{verdict.Reason, verdict.Message} {
		if part != "" {
			text += ": " + part
		}
	}
	return text
}

// Unwrap returns the reason why there was no verdict, if there was none.
func (b *Blocked) Unwrap() error { return b.Result.Err }

// Check enforces the verdict on one step. It returns the subject to go on with, transformed if
// the policy says so, and the result that decided. Any error is a [*Blocked].
func (g Guard) Check(ctx context.Context, step Step) (json.RawMessage, Result, error) {
	block := func(r Result) (json.RawMessage, Result, error) { return nil, r, &Blocked{step.Checkpoint, r} }

	// An approval can take minutes. Copying first means that what goes ahead is what was judged.
	subject, err := freeze(step.subject)
	if err != nil {
		return block(notJSON(err))
	}
	step.subject = subject
	request := g.Host.Request(step)
	result, approved := g.observed(step, g.Client.Decide(ctx, request)), false
	if result.Verdict.Decision == Escalate && g.Approve != nil {
		result, approved = g.escalate(ctx, step, request, result)
	}
	switch {
	case approved || result.Permits():
		return subject, result, nil
	case result.Verdict.Decision != Transform:
		return block(result)
	}
	if subject, err = step.Apply(result); err != nil {
		return block(denied(ReasonTransformInvalid, err.Error(), err))
	}
	return subject, result, nil
}

func (g Guard) escalate(ctx context.Context, step Step, request Request, escalation Result) (_ Result, approved bool) {
	approval, err := g.Approve(ctx, step.Checkpoint, escalation)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return denied(ReasonApproverFailed, "the request for approval failed", err), false
	}
	if approval.Grant != "" {
		return g.observed(step, g.Client.Resume(ctx, request, approval.Grant)), false
	}
	return escalation, approval.Approved
}

func (g Guard) observed(step Step, result Result) Result {
	if g.Observe != nil {
		g.Observe(step.Checkpoint, result)
	}
	return result
}

// Tool does the work of a tool call.
type Tool func(ctx context.Context, args json.RawMessage) (result any, err error)

// Run checks a call, runs the tool at most once, and checks what comes back.
func (g Guard) Run(ctx context.Context, call ToolCall, tool Tool) (_ json.RawMessage, err error) {
	if call.Args, _, err = g.Check(ctx, BeforeTool(call)); err != nil {
		return nil, err
	}
	output, failure := tool(ctx, bytes.Clone(call.Args))
	return g.Finish(ctx, call, output, failure)
}

// Finish is the second half of [Guard.Run], for a call that has run. The text of the
// tool's own error reaches the model too, so it is checked as the result {"error": TEXT}.
func (g Guard) Finish(ctx context.Context, call ToolCall, output any, failure error) (json.RawMessage, error) {
	if failure == nil {
		checked, _, err := g.checkResult(ctx, call, output)
		return checked, err
	}
	checked, result, err := g.checkResult(ctx, call, map[string]string{"error": failure.Error()})
	if err != nil {
		return nil, err
	}
	if result.Verdict.Decision == Transform {
		return nil, errors.New(string(checked))
	}
	return nil, failure
}

// checkResult passes a result for which the manifest has no policy. To report such a call as
// blocked, after the manifest allowed it and it ran, would only get it run again.
func (g Guard) checkResult(ctx context.Context, call ToolCall, output any) (checked json.RawMessage, result Result, err error) {
	if !g.BeforeOnly {
		checked, result, err = g.Check(ctx, AfterTool(call, output))
		if err == nil || result.Verdict.Reason != ReasonUnbound {
			return checked, result, err
		}
	}
	if checked, err = encode(output); err != nil {
		return nil, result, &Blocked{PostToolCall, notJSON(err)}
	}
	return checked, result, nil
}

// Wrap guards a typed tool. Its arguments and result pass through JSON, so a field that the policy cannot see is dropped.
func Wrap[Args, Out any](g Guard, name string, tool func(context.Context, Args) (Out, error)) func(context.Context, Args) (Out, error) {
	return func(ctx context.Context, proposed Args) (none Out, _ error) {
		args, err := encode(proposed)
		if err != nil {
			return none, &Blocked{PreToolCall, notJSON(err)}
		}
		if args, _, err = g.Check(ctx, BeforeTool(ToolCall{Name: name, Args: args})); err != nil {
			return none, err
		}
		allowed, err := decode[Args](PreToolCall, args)
		if err != nil {
			return none, err
		}
		output, failure := tool(ctx, allowed)
		checked, err := g.Finish(ctx, ToolCall{Name: name, Args: args}, output, failure)
		if err != nil {
			return none, err
		}
		return decode[Out](PostToolCall, checked)
	}
}

func decode[T any](checkpoint Checkpoint, checked json.RawMessage) (none T, _ error) {
	var v T
	decoder := json.NewDecoder(bytes.NewReader(checked))
	decoder.UseNumber()
	decoder.DisallowUnknownFields() // a transform must not be dropped in silence
	if err := decoder.Decode(&v); err != nil {
		return none, &Blocked{checkpoint, denied(ReasonTransformInvalid, "the checked value does not fit the tool's type", err)}
	}
	return v, nil
}
