package checkpoints

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"acsd/internal/dispatcher"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// Result is the outcome of an evaluation. The zero Result denies.
type Result struct {
	Verdict     verdict.Verdict
	Transformed value.Value // the new policy target, for a transform in enforce mode
	PolicyInput value.Value // as far as it was built

	// The identities of section 13.1. A runtime error has none.
	InputIdentity, EnforcedIdentity string

	// ReasonCode is the reason as telemetry may show it: a constant that the operator or acsd wrote, or "other".
	ReasonCode string

	// Err is the failure that was turned into a deny, if any.
	Err error
}

// Fail is the one place where an error becomes a deny. An error that is not a
// [verdict.Error] gets the fallback reason, and its text is withheld.
func Fail(err error, fallback verdict.Reason) Result {
	reason, message := fallback, "an internal error stopped the evaluation"
	if known, ok := errors.AsType[*verdict.Error](err); ok {
		reason, message = known.Reason, known.Error()
	}
	return Result{
		Verdict:    verdict.Verdict{Decision: verdict.Deny, Reason: string(reason), Message: message},
		ReasonCode: string(reason),
		Err:        err,
	}
}

// reasonCode keeps free text, and whatever a policy may have copied from the snapshot, out of telemetry.
func reasonCode(reason string, policy dispatcher.Policy) string {
	const longest = 64
	notInCode := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:/", r)
	}
	if reason != "" && (len(reason) > longest || strings.ContainsFunc(reason, notInCode) || !policy.Spells(reason)) {
		return "other"
	}
	return reason
}

// AppendJSON appends the ACS result envelope. An escalation always carries its
// policy input, which the official SDKs need to bind an approval.
func (r *Result) AppendJSON(dst []byte, withPolicyInput bool) []byte {
	const usual = 384 // bytes, for a short verdict and the identities
	dst = slices.Grow(dst, usual+r.Verdict.Replacement.Value.Size()+r.Transformed.Size())
	dst = r.Verdict.AppendJSON(append(dst, `{"verdict":`...))
	if r.Transformed.Defined() {
		dst = value.AppendJSON(append(dst, `,"transformed_policy_target":`...), r.Transformed)
		dst = append(dst, `,"transformed_policy_target_applied":true`...)
	}
	if r.PolicyInput.Defined() && (withPolicyInput || r.Verdict.Decision == verdict.Escalate) {
		dst = value.AppendJSON(append(dst, `,"policy_input":`...), r.PolicyInput)
	}
	if r.InputIdentity != "" {
		dst = append(append(dst, `,"action_identity":"`...), r.EnforcedIdentity...)
		dst = append(append(dst, `","input_identity":"`...), r.InputIdentity...)
		dst = append(append(dst, `","enforced_identity":"`...), r.EnforcedIdentity...)
		dst = append(dst, '"')
	}
	return append(dst, '}')
}
