package main

import (
	"context"

	acsd "acsd/clients/go"
)

// Agent is the program around the model. It asks acsd first so that an escalation reaches
// a person, but holds no authority: the shop would refuse the same calls without it.
type Agent struct {
	Shop   *Shop
	Caller Caller
	// Approve takes an escalation to a person, and returns a grant, or "" if they decline.
	Approve func(ctx context.Context, escalation acsd.Result) (string, error)
}

// Propose handles one tool call from the model, and returns what the model is told.
func (a Agent) Propose(ctx context.Context, call acsd.ToolCall) (string, error) {
	a.Shop.Ledger.record(Proposed, call.ID, call.Name+" "+string(call.Args))
	request, _ := a.Shop.Request(a.Caller, call)
	var grant string
	if result := a.Shop.Policy.Decide(ctx, request); result.Verdict.Decision == acsd.Escalate {
		var err error
		if grant, err = a.Approve(ctx, result); err != nil {
			return "", err
		}
	}
	return a.Shop.Call(ctx, a.Caller, call, grant)
}
