package agenthooks

import (
	"slices"
	"strings"

	"acsd/internal/checkpoints"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// express restates a transform of the manifest's policy target as one of the
// context's target, which may be wider or narrower and is all that a host can change.
func express(checkpoint string, result *checkpoints.Result) (value.Value, error) {
	if checkpoint == "agent_startup" || checkpoint == "agent_shutdown" {
		return value.Value{}, verdict.TransformTargetForbidden.Errorf("agent-hooks allows no transform at %s", checkpoint)
	}
	before := result.PolicyInput.Get("snapshot")
	policyTarget, err := value.ParsePath(result.PolicyInput.Get("policy_target").Get("path").Str())
	if err != nil {
		return value.Value{}, err
	}
	after, err := policyTarget.Replace(before, result.Transformed)
	if err != nil {
		return value.Value{}, err
	}
	changed := slices.Concat(policyTarget.Steps, result.Verdict.Replacement.Path.Steps)
	for _, path := range copies(checkpoint) {
		target, err := path.Resolve(after)
		if err != nil {
			continue
		}
		if expected, err := path.Replace(before, target); err == nil && value.Equal(expected, after) {
			return replacement(target, below(path.Steps, changed)), nil
		}
	}
	return value.Value{}, verdict.TransformTargetForbidden.Errorf("the transform changes more than the context's target, so the host could not apply it")
}

// below returns the steps that follow prefix, or none if steps does not start with it.
func below(prefix, steps []value.Value) []value.Value {
	if len(steps) < len(prefix) || !slices.EqualFunc(prefix, steps[:len(prefix)], value.Equal) {
		return nil
	}
	return steps[len(prefix):]
}

// replacement follows steps into the new target for as long as agent-hooks' paths can spell them, and replaces what is there.
func replacement(target value.Value, steps []value.Value) value.Value {
	path := "$target"
	for _, step := range steps {
		if step.Kind() == value.NumberKind {
			path += "[" + step.Text() + "]"
		} else if name := step.Str(); name != "" && !strings.ContainsFunc(name, unspellable) {
			path += "." + name
		} else {
			break
		}
		target = target.Lookup(step)
	}
	return value.Object(value.Field("path", value.String(path)), value.Field("value", target))
}

func unspellable(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-", r)
}
