package checkpoints

import (
	"context"
	"errors"
	"slices"
	"time"

	"acsd/internal/manifest"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const maxAnnotationBytes = 1 << 20

type annotated struct {
	output value.Value
	err    error
}

// collectAnnotations starts the annotators in name order and lets them run side
// by side. The first failure in name order decides, as if they had run in turn.
func (e *evaluation) collectAnnotations() error {
	if len(e.point.Annotations) == 0 {
		return nil
	}
	if err := e.late(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(e.ctx)
	defer cancel()
	pending := make([]chan annotated, len(e.point.Annotations))
	for i := range pending {
		pending[i] = make(chan annotated, 1)
		if err := e.startAnnotator(ctx, i, pending[i]); err != nil {
			pending[i] <- annotated{err: err}
			break
		}
	}
	defer func(start time.Time) { e.Deadline = e.Deadline.Add(time.Since(start)) }(time.Now())
	members := make([]value.Member, len(pending))
	for i, annotation := range e.point.Annotations {
		output, err := checkAnnotation(annotation.Name, <-pending[i])
		if err != nil {
			return err
		}
		members[i] = value.Field(annotation.Name, output)
	}
	e.annotations = value.SortedObject(members)
	return nil
}

func (e *evaluation) startAnnotator(ctx context.Context, i int, done chan<- annotated) error {
	annotation, annotator, preliminary := e.point.Annotations[i], e.point.annotators[i], e.result.PolicyInput
	subject, err := e.subject(annotation)
	if err != nil {
		return err
	}
	if annotator == nil {
		output := e.Annotations.Get(annotation.Name)
		if !output.Defined() {
			return verdict.AnnotationFailed.Errorf("the request has no annotations.%s, which the host must supply", annotation.Name)
		}
		done <- annotated{output: output}
		return nil
	}
	if output := e.Annotated.Get(annotation.Name); output.Defined() {
		done <- annotated{output: output}
		return nil
	}
	go func() {
		result := annotated{err: errors.New("an annotator panicked")}
		defer func() {
			_ = recover()
			done <- result
		}()
		result.output, result.err = annotator.Annotate(ctx, subject, preliminary)
	}()
	return nil
}

func (e *evaluation) subject(annotation manifest.Annotation) (value.Value, error) {
	root := e.Snapshot
	switch annotation.From.Root {
	case value.PolicyInput:
		root = e.result.PolicyInput
	case value.PolicyTarget:
		root = e.target
	case value.Tool:
		root = e.tool.projected
	case value.Snapshot:
	}
	return resolve("annotation "+annotation.Name+" from", annotation.From, root)
}

func checkAnnotation(name string, result annotated) (value.Value, error) {
	if result.err != nil {
		return value.Value{}, result.err
	}
	output, err := value.ToJSON(result.output, maxAnnotationBytes)
	if err != nil {
		return output, verdict.AnnotationFailed.Errorf("annotation %s: %w", name, err)
	}
	if hasReservedReason(output) {
		return output, verdict.AnnotationFailed.Errorf("annotation %s holds a reserved reason", name)
	}
	return output, nil
}

func hasReservedReason(v value.Value) bool {
	return verdict.IsReserved(v.Get("reason").Str()) ||
		slices.ContainsFunc(v.Items(), hasReservedReason) ||
		slices.ContainsFunc(v.Members(), func(m value.Member) bool { return hasReservedReason(m.Value) })
}
