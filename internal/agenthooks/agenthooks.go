// Package agenthooks is the wire format of ACS 0.4: it takes an agent-hooks 0.1
// context, and answers with a verdict in that protocol's three decisions.
package agenthooks

import (
	"slices"

	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// Answer decides a context. An error means that the request is malformed.
func Answer(body value.Value, ask engine.Ask) ([]byte, error) {
	request, err := read(body)
	if err != nil {
		return nil, err
	}
	var transform value.Value
	request.Express = func(result *checkpoints.Result) (err error) {
		if verdict.IsHostReason(result.Verdict.Reason) {
			return verdict.PolicyOutputInvalid.Errorf("agent-hooks keeps the policy's reason for hosts")
		}
		if result.Verdict.Decision == verdict.Transform {
			transform, err = express(request.Checkpoint, result)
		}
		return err
	}
	decision := ask(request)
	return encode(decision.Verdict, transform), nil
}

// Refuse is the answer for a request that was denied before any policy saw it.
func Refuse(result checkpoints.Result) []byte { return encode(result.Verdict, value.Value{}) }

func encode(v verdict.Verdict, transform value.Value) []byte {
	decision, members := v.Decision, explanation(v.Reason, v.Message)
	switch decision {
	case verdict.Warn:
		if decision = verdict.Allow; len(v.Warnings) == 0 {
			v.Warnings = []verdict.Warning{{Reason: v.Reason, Message: v.Message}}
		}
	case verdict.Escalate:
		decision = verdict.Deny
		members = append(members, value.Field("approval", value.SortedObject(v.Approval.Members())))
	case verdict.Transform:
		members = append(members, value.Field("transform", transform))
	case verdict.Allow, verdict.Deny:
	}
	var warnings []value.Value
	for _, warning := range v.Warnings {
		warnings = append(warnings, value.Object(explanation(warning.Reason, warning.Message)...))
	}
	members = append(members, filled(
		value.Field("decision", value.String(decision.String())), value.Field("warnings", value.Array(warnings...)),
		value.Field("evidence", v.Evidence), value.Field("result_labels", v.ResultLabels),
	)...)
	return value.AppendJSON(nil, value.Object(members...))
}

func explanation(reason, message string) []value.Member {
	return filled(value.Field("reason", value.String(reason)), value.Field("message", value.String(message)))
}

// filled drops the members that are undefined or empty.
func filled(members ...value.Member) []value.Member {
	return slices.DeleteFunc(members, func(m value.Member) bool { return m.Value.Len() == 0 })
}
