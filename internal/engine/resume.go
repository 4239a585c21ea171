package engine

import (
	"time"

	"acsd/internal/checkpoints"
	"acsd/internal/grant"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const approved = "approved"

// honour applies a grant to what the current policy has just decided. It can
// turn only an escalate into an allow, and a grant that does not hold denies.
// This is the one place where a verdict depends on the server's clock.
func (d *Decision) honour(token string) {
	if d.Verdict.Decision == verdict.Deny {
		return
	}
	var err error
	if d.Grant, err = d.Runtime.Approvers.Verify(token, d.Manifest, d.InputIdentity, time.Now()); err != nil {
		d.Result = checkpoints.Fail(err, verdict.ApprovalResolverFailed)
		return
	}
	if d.Verdict.Decision == verdict.Escalate {
		d.ReasonCode = approved
		d.Verdict = verdict.Verdict{
			Decision: verdict.Allow, Reason: approved, ResultLabels: d.Verdict.ResultLabels,
			Evidence: value.Object(value.Field("artefact", value.String(grant.EvidencePrefix+d.Grant.ID))),
		}
	}
}
