package verdict

import (
	"fmt"
	"strings"
)

// Reason is the reason of a deny that acsd reaches by itself, without a policy.
type Reason string

const reservedPrefix = "runtime_error:"

// The reserved reasons of specification section 16 that acsd produces.
const (
	ManifestInvalid          Reason = reservedPrefix + "manifest_invalid"
	CheckpointUnknown        Reason = reservedPrefix + "intervention_point_unknown"
	PathMissing              Reason = reservedPrefix + "path_missing"
	PathTypeMismatch         Reason = reservedPrefix + "path_type_mismatch"
	ToolUnknown              Reason = reservedPrefix + "tool_unknown"
	AnnotationFailed         Reason = reservedPrefix + "annotation_failed"
	AnnotationTimeout        Reason = reservedPrefix + "annotation_timeout"
	PolicyInvocationFailed   Reason = reservedPrefix + "policy_invocation_failed"
	PolicyOutputInvalid      Reason = reservedPrefix + "policy_output_invalid"
	TransformInvalid         Reason = reservedPrefix + "transform_invalid"
	TransformTargetForbidden Reason = reservedPrefix + "transform_target_forbidden"
	ResourceLimitExceeded    Reason = reservedPrefix + "resource_limit_exceeded"
	ApprovalActionMismatch   Reason = reservedPrefix + "approval_action_mismatch"
	ApprovalResolverMissing  Reason = reservedPrefix + "approval_resolver_missing"
	ApprovalResolverFailed   Reason = reservedPrefix + "approval_resolver_failed"
	RequestInvalid           Reason = reservedPrefix + "request_invalid"
)

// Reserved lists the reserved reasons that acsd produces.
var Reserved = [...]Reason{
	ManifestInvalid, CheckpointUnknown, PathMissing, PathTypeMismatch, ToolUnknown, AnnotationFailed,
	AnnotationTimeout, PolicyInvocationFailed, PolicyOutputInvalid, TransformInvalid, TransformTargetForbidden,
	ResourceLimitExceeded, ApprovalActionMismatch, ApprovalResolverMissing, ApprovalResolverFailed, RequestInvalid,
}

// IsReserved reports whether reason is one that no policy may give.
func IsReserved(reason string) bool { return strings.HasPrefix(reason, reservedPrefix) }

// Error is a failure whose text may be shown to the caller. Making one is a
// promise that the text holds nothing from a snapshot. The text of any other
// error is withheld.
type Error struct {
	Reason Reason
	cause  error
}

// Errorf returns an [Error] with reason r. It wraps as [fmt.Errorf] does.
func (r Reason) Errorf(format string, args ...any) error {
	return &Error{Reason: r, cause: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }
