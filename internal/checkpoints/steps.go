package checkpoints

import (
	"errors"
	"math"
	"slices"
	"strings"

	"acsd/internal/value"
	"acsd/internal/verdict"
)

func (e *evaluation) findCheckpoint() error {
	if e.point = e.runtime.points[e.Checkpoint]; e.point != nil {
		return nil
	}
	if !slices.Contains(Names, e.Checkpoint) {
		return verdict.CheckpointUnknown.Errorf("unknown checkpoint; the checkpoints are %s", strings.Join(Names, ", "))
	}
	return verdict.CheckpointUnknown.Errorf("the manifest does not bind the checkpoint %s", e.Checkpoint)
}

func (e *evaluation) resolveTarget() (err error) {
	if e.Snapshot, err = within(e.limits.SnapshotBytes, "the snapshot", e.Snapshot); err != nil {
		return err
	}
	if e.target, err = resolve("policy_target", e.point.Target, e.Snapshot); err != nil {
		return err
	}
	if e.Checkpoint == PreToolCall && hasCaseVariantKeys(e.target) {
		return verdict.RequestInvalid.Errorf("the tool's arguments have keys that differ only in case, which a tool may read as one")
	}
	return nil
}

func (e *evaluation) projectTool() error {
	e.tool.projected = value.Null()
	if e.point.ToolNameFrom == nil {
		return nil
	}
	name, err := resolve("tool_name_from", *e.point.ToolNameFrom, e.Snapshot)
	if err != nil {
		return err
	}
	if name.Kind() != value.StringKind {
		return verdict.PathTypeMismatch.Errorf("tool_name_from %s is of type %s, not a string", e.point.ToolNameFrom, name.Kind())
	}
	entry, known := e.runtime.tools[name.Str()]
	if !known {
		return verdict.ToolUnknown.Errorf("the tool named at %s is not in the manifest's catalog", e.point.ToolNameFrom)
	}
	e.tool = entry
	return nil
}

func (e *evaluation) buildInput() (err error) {
	e.annotations = value.Object()
	e.result.PolicyInput, err = e.input(e.target)
	return err
}

func (e *evaluation) identifyInput() (err error) {
	if e.annotations.Len() > 0 {
		if e.result.PolicyInput, err = e.input(e.target); err != nil {
			return err
		}
	}
	e.result.InputIdentity = value.Identity(e.result.PolicyInput)
	e.result.EnforcedIdentity = e.result.InputIdentity
	return nil
}

func (e *evaluation) callPolicy() (err error) {
	e.output, err = e.limits.Slots.Evaluate(e.ctx, e.Deadline, e.point.policy, e.result.PolicyInput)
	return err
}

func (e *evaluation) normalize() error {
	output, err := value.ToJSON(e.output, e.limits.OutputBytes)
	if errors.Is(err, value.ErrLimit) {
		return verdict.ResourceLimitExceeded.Errorf("the policy's output: %w", err)
	} else if err != nil {
		return verdict.PolicyOutputInvalid.Errorf("the policy's output is not JSON: %w", err)
	}
	e.result.Verdict, err = verdict.NormalizeAs(e.runtime.Version, output)
	e.result.ReasonCode = reasonCode(e.result.Verdict.Reason, e.point.policy)
	return err
}

// transform validates in both modes, and applies only in enforce mode (section 14).
func (e *evaluation) transform() error {
	if e.result.Verdict.Decision != verdict.Transform {
		return nil
	}
	target, err := e.result.Verdict.Replacement.Apply(e.target)
	if err != nil {
		return err
	}
	snapshot, err := e.point.Target.Replace(e.Snapshot, target)
	if err != nil {
		return err
	}
	if _, err := within(e.limits.SnapshotBytes, "the transformed snapshot", snapshot); err != nil {
		return err
	}
	if err := e.checkArguments("transformed arguments", snapshot); err != nil || e.Mode != Enforce {
		return err
	}
	e.result.Transformed = target
	e.result.EnforcedIdentity = value.Identity(e.assemble(target))
	return nil
}

// The keys of the policy input (section 7).
var (
	keyAnnotations, keyCheckpoint, keyTarget = constant("annotations"), constant("intervention_point"), constant("policy_target")
	keySnapshot, keyTool                     = constant("snapshot"), constant("tool")
	keyKind, keyPath, keyValue               = constant("kind"), constant("path"), constant("value")
)

// input returns the policy input, which must not nest too deeply.
func (e *evaluation) input(target value.Value) (value.Value, error) {
	return within(math.MaxInt, "the policy input", e.assemble(target))
}

func (e *evaluation) assemble(target value.Value) value.Value {
	return value.SortedObject([]value.Member{
		{Key: keyAnnotations, Value: e.annotations},
		{Key: keyCheckpoint, Value: e.point.name},
		{Key: keyTarget, Value: value.SortedObject([]value.Member{
			{Key: keyKind, Value: e.point.TargetKind},
			{Key: keyPath, Value: e.point.targetPath},
			{Key: keyValue, Value: target},
		})},
		{Key: keySnapshot, Value: e.Snapshot},
		{Key: keyTool, Value: e.tool.projected},
	})
}

func within(maxBytes int, what string, v value.Value) (value.Value, error) {
	v, err := value.ToJSON(v, maxBytes)
	if err != nil {
		return v, verdict.ResourceLimitExceeded.Errorf("%s: %w", what, err)
	}
	return v, nil
}

func resolve(member string, path value.Path, root value.Value) (value.Value, error) {
	v, err := path.Resolve(root)
	if errors.Is(err, value.ErrPathMismatch) {
		return v, verdict.PathTypeMismatch.Errorf("%s %s: %w", member, path, err)
	} else if err != nil {
		return v, verdict.PathMissing.Errorf("%s %s: %w", member, path, err)
	}
	return v, nil
}
