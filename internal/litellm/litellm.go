// Package litellm speaks the wire format of LiteLLM's generic guardrail.
//
// LiteLLM can let a call pass, block it, or replace its texts one for one. Any
// verdict that needs more than that is turned into a deny before it is recorded.
package litellm

import (
	"time"

	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// Answer decides a guardrail request: pre_model_call on the way to the model,
// and on the way back post_model_call, then pre_tool_call for each call that
// the model proposes. An error means that the request is malformed.
func Answer(body value.Value, ask engine.Ask) ([]byte, error) {
	received := time.Now()
	questions, err := read(body, received)
	if err != nil {
		return nil, err
	}
	reply := value.Object(value.Field("action", value.String("NONE")))
	for _, q := range questions {
		var texts []value.Value
		decision := ask(engine.Request{
			Checkpoint: q.checkpoint,
			Snapshot:   q.snapshot,
			Received:   received,
			Express: func(result *checkpoints.Result) (err error) {
				texts, err = q.express(result)
				return err
			},
		})
		switch decision.Verdict.Decision {
		case verdict.Allow, verdict.Warn:
		case verdict.Transform:
			if texts != nil {
				reply = value.Object(value.Field("action", value.String("GUARDRAIL_INTERVENED")), value.Field("texts", value.Array(texts...)))
			}
		default:
			return Refuse(decision.Result), nil
		}
	}
	return value.AppendJSON(nil, reply), nil
}

// Refuse is the answer that blocks a call. LiteLLM shows the reason to its caller.
func Refuse(result checkpoints.Result) []byte {
	reason := "blocked by policy"
	for _, part := range []string{result.Verdict.Reason, result.Verdict.Message} {
		if part != "" {
			reason += ": " + part
		}
	}
	return value.AppendJSON(nil, value.Object(
		value.Field("action", value.String("BLOCKED")),
		value.Field("blocked_reason", value.String(reason)),
	))
}

// express returns LiteLLM's texts as a transform leaves them, or nil if they stay as they are.
func (q question) express(result *checkpoints.Result) ([]value.Value, error) {
	if result.Verdict.Decision == verdict.Escalate {
		return nil, verdict.ApprovalResolverMissing.Errorf("the policy asks for approval (%s), which LiteLLM cannot get", result.ReasonCode)
	}
	if result.Verdict.Decision != verdict.Transform {
		return nil, nil
	}
	target, err := value.ParsePath(result.PolicyInput.Get("policy_target").Get("path").Str())
	if err != nil {
		return nil, err
	}
	transformed, err := target.Replace(q.snapshot, result.Transformed)
	if err != nil {
		return nil, err
	}
	return rewrite(q.texts, q.snapshot, transformed)
}
