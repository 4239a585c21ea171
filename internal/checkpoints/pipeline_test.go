package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"acsd/internal/annotator"
	"acsd/internal/dispatcher"
	"acsd/internal/dispatcher/fixed"
	"acsd/internal/manifest"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const secret = "a value from the snapshot"

func parse(t *testing.T, text string) value.Value {
	v, err := value.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

type annotatorFunc func(context.Context) (value.Value, error)

func (f annotatorFunc) Annotate(ctx context.Context, _, _ value.Value) (value.Value, error) {
	return f(ctx)
}

type policyFunc func() (value.Value, error)

func (f policyFunc) Evaluate(context.Context, value.Value) (value.Value, error) { return f() }
func (policyFunc) Spells(string) bool                                           { return false }

// transforming returns an evaluation that uses every step and ends in a transform.
// The server runs the annotators given, of a and b, and the host supplies the others.
func transforming(t *testing.T, annotators map[string]annotatorFunc) *evaluation {
	m, err := manifest.Inline(parse(t, `{"agent_control_specification_version": "0.3.1-beta",
		"policies": {"p": {"type": "test", "verdict": {"decision": "transform", "transform": {"path": "$policy_target.n", "value": 2}}}},
		"intervention_points": {"pre_tool_call": {"policy_target": "$.args", "tool_name_from": "$.tool", "policy": {"id": "p"},
			"annotations": {"a": {"from": "$policy_target"}, "b": {"from": "$tool"}}}},
		"annotators": {"a": {"type": "classifier"}, "b": {"type": "classifier"}},
		"tools": {"t": {"args_schema": {"type": "object"}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	runtime, err := Compile(t.Context(), m, Toolchain{
		Policies: map[string]dispatcher.Compiler{"test": fixed.Compiler{Version: "0.3.1-beta"}.Compile},
		Annotators: func(_ context.Context, spec annotator.Spec) (annotator.Annotator, error) {
			if run := annotators[spec.Name]; run != nil {
				return run, nil
			}
			return nil, nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	slots := dispatcher.NewSlots(1, 1)
	t.Cleanup(slots.Close)
	return &evaluation{
		Request: Request{
			Checkpoint: PreToolCall, Snapshot: parse(t, `{"tool": "t", "args": {"n": 1}}`),
			Annotations: parse(t, `{"a": "host", "b": "host", "c": "host"}`), Deadline: time.Now().Add(time.Second),
		},
		ctx: t.Context(), runtime: runtime, limits: Limits{SnapshotBytes: 1000, OutputBytes: 1000, Slots: slots},
	}
}

func wantDeny(t *testing.T, got Result, reason verdict.Reason) {
	t.Helper()
	text := string(got.AppendJSON(nil, false))
	if got.Verdict.Decision != verdict.Deny || got.Verdict.Reason != string(reason) ||
		strings.Contains(text, `transformed_`) || strings.Contains(text, `"transform":`) || strings.Contains(text, "identity") || strings.Contains(text, secret) {
		t.Errorf("got %s, want a bare deny with %s", text, reason)
	}
}

func TestAPanicErrorOrTimeoutAtAnyStepDenies(t *testing.T) {
	reasons := []verdict.Reason{
		verdict.CheckpointUnknown, verdict.PathMissing, verdict.ToolUnknown, verdict.ResourceLimitExceeded, verdict.ResourceLimitExceeded,
		verdict.AnnotationFailed, verdict.ResourceLimitExceeded, verdict.PolicyInvocationFailed, verdict.PolicyOutputInvalid, verdict.TransformInvalid,
	}
	if got := transforming(t, nil).run(pipeline); got.Transformed.String() != `{"n":2}` || len(reasons) != len(pipeline) {
		t.Fatalf("with no fault: %s", got.AppendJSON(nil, false))
	}
	for i, sound := range pipeline {
		for name, fault := range map[string]struct {
			strike func() error
			reason verdict.Reason
		}{
			"panic":   {func() error { panic(secret) }, reasons[i]},
			"error":   {func() error { return errors.New(secret) }, reasons[i]},
			"timeout": {func() error { time.Sleep(2 * time.Second); return nil }, verdict.ResourceLimitExceeded},
		} {
			t.Run(fmt.Sprint(name, " at step ", i+1), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					steps := slices.Clone(pipeline)
					steps[i].run = func(e *evaluation) error { return errors.Join(sound.run(e), fault.strike()) }
					wantDeny(t, transforming(t, nil).run(steps), fault.reason)
				})
			})
		}
	}
}

func TestAPolicyThatCannotBeStoppedIsAnsweredOnTimeAndKeepsItsSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, start := transforming(t, nil), time.Now()
		e.runtime.points[PreToolCall].policy = policyFunc(func() (value.Value, error) {
			time.Sleep(time.Hour)
			return parse(t, `{"decision": "allow"}`), nil
		})
		wantDeny(t, e.run(pipeline), verdict.ResourceLimitExceeded)
		if time.Since(start) != time.Second || e.limits.Slots.InUse() != 1 {
			t.Errorf("answered after %v with %d slots in use", time.Since(start), e.limits.Slots.InUse())
		}
		if time.Sleep(time.Hour); e.limits.Slots.InUse() != 0 {
			t.Error("the slot was never freed")
		}
	})
	e := transforming(t, nil)
	e.runtime.points[PreToolCall].policy = policyFunc(func() (value.Value, error) { panic(secret) })
	wantDeny(t, e.run(pipeline), verdict.PolicyInvocationFailed)
}

func TestAnnotatorsRunSideBySideAndFailInNameOrder(t *testing.T) {
	after := func(d time.Duration, output value.Value, err error) annotatorFunc {
		return func(context.Context) (value.Value, error) { time.Sleep(d); return output, err }
	}
	server := value.String("server")
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		got := transforming(t, map[string]annotatorFunc{"a": after(5*time.Second, server, nil), "b": after(5*time.Second, server, nil)}).run(pipeline)
		if got.Verdict.Decision != verdict.Transform || time.Since(start) != 5*time.Second {
			t.Errorf("after %v: %s", time.Since(start), got.AppendJSON(nil, false))
		}
		got = transforming(t, map[string]annotatorFunc{"b": after(0, server, nil)}).run(pipeline)
		if annotations := got.PolicyInput.Get("annotations").String(); annotations != `{"a":"host","b":"server"}` {
			t.Errorf("annotations are %s", annotations)
		}
		wantDeny(t, transforming(t, map[string]annotatorFunc{
			"a": after(time.Second, server, verdict.AnnotationTimeout.Errorf("slow")), "b": after(0, server, errors.New(secret)),
		}).run(pipeline), verdict.AnnotationTimeout)
	})
	for _, failing := range []annotatorFunc{
		func(context.Context) (value.Value, error) { panic(secret) },
		after(0, parse(t, `[{"reason": "runtime_error:x"}]`), nil),
		after(0, value.String(strings.Repeat("a", maxAnnotationBytes)), nil),
	} {
		wantDeny(t, transforming(t, map[string]annotatorFunc{"b": failing}).run(pipeline), verdict.AnnotationFailed)
	}
	e := transforming(t, nil)
	e.Annotations = parse(t, `{"a": 1}`)
	wantDeny(t, e.run(pipeline), verdict.AnnotationFailed)
}

func TestCaseVariantKeys(t *testing.T) {
	for text, want := range map[string]bool{
		`{"cmd":1,"Cmd2":1,"a":{"CMD":1}}`: false, `["a","A"]`: false, `{"é":1,"e":1}`: false,
		`{"cmd":1,"CMD":1}`: true, `{"Cmd":1,"CMD":1}`: true, `[{"a":{"é":1,"É":1}}]`: true, `{"ſql":1,"sql":1}`: true, `{"\u212aey":1,"key":1}`: true,
	} {
		if hasCaseVariantKeys(parse(t, text)) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}
