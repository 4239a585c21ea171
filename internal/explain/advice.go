package explain

import (
	"strings"

	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/verdict"
)

// remedies go beside the message of a fail-closed deny, which names the cause.
var remedies = map[verdict.Reason]string{
	verdict.RequestInvalid:           "The request was refused as it is; the message says what to change.",
	verdict.ManifestInvalid:          "No manifest could be used; acsd check lists the manifests of a root and their problems.",
	verdict.CheckpointUnknown:        "Only a checkpoint under the manifest's intervention_points can be asked.",
	verdict.PathMissing:              "The snapshot lacks a field that the manifest names.",
	verdict.PathTypeMismatch:         "A field that the manifest names is of another type in the snapshot.",
	verdict.ToolUnknown:              "Only a tool under the manifest's tools can be called.",
	verdict.AnnotationFailed:         "Every annotation of the checkpoint is needed. One with no endpoint or provider comes in the request's annotations.",
	verdict.AnnotationTimeout:        "An annotator did not answer in time.",
	verdict.ResourceLimitExceeded:    "A limit was reached; --timeout and the --max flags set them.",
	checkpoints.InvalidArguments:     "The arguments do not fit the tool's args_schema in the manifest.",
	checkpoints.InvalidSnapshot:      "The snapshot does not fit the checkpoint's snapshot_schema in the manifest.",
	verdict.PolicyInvocationFailed:   "A policy that fails, or gives no result, denies.",
	verdict.PolicyOutputInvalid:      "The policy's result is not a verdict, which is an object such as {\"decision\": \"allow\"}.",
	verdict.TransformInvalid:         "The policy's transform could not be applied. It can only replace a value that is there.",
	verdict.TransformTargetForbidden: "A transform's path must start at $policy_target.",
}

func advice(d engine.Decision) string {
	reason := verdict.Reason(d.Verdict.Reason)
	remedy, known := remedies[reason]
	if !known {
		return "The message names the cause."
	}
	if reason == verdict.CheckpointUnknown && d.Runtime != nil {
		remedy += " This manifest binds " + strings.Join(d.Runtime.Bound(), ", ") + "."
	}
	return remedy
}
