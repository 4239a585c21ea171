package acsd

import (
	"encoding/json"
	"net/http"
	"slices"
)

// Decision is what the host must do with an action.
type Decision string

// The five decisions. A [Client] returns no other.
const (
	Allow     Decision = "allow"
	Warn      Decision = "warn"
	Transform Decision = "transform"
	Escalate  Decision = "escalate"
	Deny      Decision = "deny"
)

// The reserved reasons that the client gives or acts on.
const (
	ReasonNoVerdict        = "runtime_error:policy_invocation_failed"
	ReasonRequestInvalid   = "runtime_error:request_invalid"
	ReasonTransformInvalid = "runtime_error:transform_invalid"
	ReasonApproverFailed   = "runtime_error:approval_resolver_failed"
	ReasonUnbound          = "runtime_error:intervention_point_unknown"
)

// Verdict is a decision and its grounds.
type Verdict struct {
	Decision     Decision `json:"decision"`
	Reason       string   `json:"reason,omitempty"`
	Message      string   `json:"message,omitempty"`
	Evidence     Evidence `json:"evidence,omitzero"`
	ResultLabels []string `json:"result_labels,omitempty"`
}

// Evidence points to proof of a verdict. After [Client.Resume], Artefact is "grant:ID".
type Evidence struct {
	Artefact             string            `json:"artefact,omitempty"`
	VerificationPointers map[string]string `json:"verification_pointers,omitempty"`
}

// Result is the ACS result envelope.
type Result struct {
	Verdict          Verdict         `json:"verdict"`
	Transformed      json.RawMessage `json:"transformed_policy_target,omitempty"` // [Step.Apply] puts it in its place
	PolicyInput      json.RawMessage `json:"policy_input,omitempty"`              // present on escalate and transform
	InputIdentity    string          `json:"input_identity,omitempty"`
	EnforcedIdentity string          `json:"enforced_identity,omitempty"`

	Raw        json.RawMessage `json:"-"` // the envelope as the server sent it, which acsd approve reads
	DecisionID string          `json:"-"` // names the audit record
	Revision   string          `json:"-"`
	Err        error           `json:"-"` // why the client denied by itself, if it did
}

// Permits reports whether the action may go ahead exactly as it was proposed.
func (r Result) Permits() bool { return r.Verdict.Decision == Allow || r.Verdict.Decision == Warn }

// result reads one envelope of the answer, and believes only what acsd could have said.
func (a answer) result(envelope json.RawMessage, mode Mode) Result {
	members := split(envelope)
	r := Result{
		Transformed: members["transformed_policy_target"], PolicyInput: members["policy_input"],
		Raw: envelope, DecisionID: a.header.Get("ACS-Decision-Id"), Revision: a.header.Get("ACS-Policy-Revision"),
	}
	ok := json.Valid(envelope) &&
		members.read(map[string]any{"input_identity": &r.InputIdentity, "enforced_identity": &r.EnforcedIdentity}) &&
		split(members["verdict"]).read(map[string]any{
			"decision": &r.Verdict.Decision, "reason": &r.Verdict.Reason, "message": &r.Verdict.Message,
			"evidence": &r.Verdict.Evidence, "result_labels": &r.Verdict.ResultLabels,
		})
	switch decision := r.Verdict.Decision; {
	case !ok || !slices.Contains([]Decision{Allow, Warn, Transform, Escalate, Deny}, decision):
		return noVerdict(a.nonsense("a verdict"))
	case a.status != http.StatusOK && decision != Deny:
		return noVerdict(a.nonsense("a deny, as that status requires"))
	case decision == Transform && mode != EvaluateOnly && r.Transformed == nil:
		return noVerdict(a.nonsense("a transform with a target"))
	}
	return r
}

func denied(reason, message string, cause error) Result {
	return Result{Verdict: Verdict{Decision: Deny, Reason: reason, Message: message}, Err: cause}
}

// noVerdict keeps the cause out of the message, which a model may read: a transport's error can quote the answer.
func noVerdict(cause error) Result {
	return denied(ReasonNoVerdict, "acsd gave no verdict", cause)
}

func notJSON(cause error) Result {
	return denied(ReasonRequestInvalid, "the action cannot be written as JSON", cause)
}
