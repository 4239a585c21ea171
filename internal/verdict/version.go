package verdict

import (
	"slices"
	"strings"

	"acsd/internal/value"
)

// Version04 is the version of ACS that is built on agent-hooks.
const Version04 = "0.4.0-alpha.1"

const (
	hostPrefix         = "host_error:"
	maxEvidenceBytes04 = 10240
)

// IsHostReason reports whether reason is one that agent-hooks keeps for hosts.
func IsHostReason(reason string) bool { return strings.HasPrefix(reason, hostPrefix) }

// NormalizeAs is [Normalize] for a manifest of the given version.
//
// In 0.4 a warning is also an allow that has warnings, and an escalation a deny
// that has an approval. They become the same decisions as in 0.3, so that every
// route, metric and client treats them alike.
func NormalizeAs(version string, output value.Value) (Verdict, error) {
	if version != Version04 {
		return Normalize(output)
	}
	if transform := output.Get("transform"); transform.Get("path").Kind() == value.StringKind {
		path := value.String(value.RespellTarget(transform.Get("path").Str()))
		output = output.With(value.String("transform"), transform.With(value.String("path"), path))
	}
	v, err := normalize(output, maxEvidenceBytes04)
	if err != nil {
		return v, err
	}
	warnings, approval := output.Get("warnings"), output.Get("approval")
	if problem := malformed04(v, warnings, approval); problem != "" {
		return Verdict{}, PolicyOutputInvalid.Errorf("the policy's output is not a verdict: %s", problem)
	}
	for _, warning := range warnings.Items() {
		v.Warnings = append(v.Warnings, Warning{Reason: warning.Get("reason").Str(), Message: warning.Get("message").Str()})
	}
	switch {
	case approval.Present():
		v.Decision, v.Approval = Escalate, approval
	case v.Decision == Warn:
		v.Warnings = append(v.Warnings, Warning{Reason: v.Reason, Message: v.Message})
	case v.Decision == Allow && len(v.Warnings) > 0:
		if v.Decision = Warn; v.Reason == "" && v.Message == "" {
			v.Reason, v.Message = v.Warnings[0].Reason, v.Warnings[0].Message
		}
	}
	return v, nil
}

func malformed04(v Verdict, warnings, approval value.Value) string {
	unsound := func(warning value.Value) bool {
		reason := warning.Get("reason")
		return warning.Kind() != value.ObjectKind || !optional(warning.Get("message"), value.StringKind) ||
			!optional(reason, value.StringKind) || IsReserved(reason.Str()) || IsHostReason(reason.Str())
	}
	switch {
	case IsHostReason(v.Reason):
		return "reasons that start with " + hostPrefix + " are reserved"
	case !optional(warnings, value.ArrayKind) || slices.ContainsFunc(warnings.Items(), unsound):
		return "warnings must be an array of objects, whose reason and message are strings and not reserved"
	case approval.Present() && (approval.Kind() != value.ObjectKind || v.Decision != Deny && v.Decision != Escalate):
		return "approval must be an object, and only a deny or an escalation may have one"
	}
	return ""
}
