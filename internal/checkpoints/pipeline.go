package checkpoints

import (
	"context"
	"errors"
	"sync"
	"time"

	"acsd/internal/dispatcher"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// Request asks for a verdict on one step of an agent.
type Request struct {
	Checkpoint  string
	Mode        Mode
	Snapshot    value.Value
	Annotations value.Value // outputs of the annotators that the host runs, by name
	Annotated   value.Value // outputs of the server's own annotators, when a request is evaluated a second time
	Deadline    time.Time   // time spent waiting for annotators is added to it
}

// Limits bounds the work of an evaluation (section 15).
type Limits struct {
	SnapshotBytes, OutputBytes int
	Slots                      *dispatcher.Slots
}

// step is one stage of the pipeline, with the reason that it fails with if it does not name one.
type step struct {
	run    func(*evaluation) error
	reason verdict.Reason
}

// pipeline is section 6 of the specification.
var pipeline = []step{
	{(*evaluation).findCheckpoint, verdict.CheckpointUnknown},
	{(*evaluation).resolveTarget, verdict.PathMissing},
	{(*evaluation).projectTool, verdict.ToolUnknown},
	{(*evaluation).buildInput, verdict.ResourceLimitExceeded},
	{(*evaluation).checkSchemas, verdict.ResourceLimitExceeded},
	{(*evaluation).collectAnnotations, verdict.AnnotationFailed},
	{(*evaluation).identifyInput, verdict.ResourceLimitExceeded},
	{(*evaluation).callPolicy, verdict.PolicyInvocationFailed},
	{(*evaluation).normalize, verdict.PolicyOutputInvalid},
	{(*evaluation).transform, verdict.TransformInvalid},
}

// evaluation is what the steps pass to one another.
type evaluation struct {
	Request
	ctx     context.Context
	runtime *Runtime
	limits  Limits

	point                       *point
	tool                        tool
	target, annotations, output value.Value
	result                      Result
}

// Evaluate always reaches a verdict. An error, a panic or a missed deadline is a deny.
func (r *Runtime) Evaluate(ctx context.Context, request Request, limits Limits) Result {
	e, _ := evaluations.Get().(*evaluation)
	e.Request, e.ctx, e.runtime, e.limits = request, ctx, r, limits
	defer func() { *e = evaluation{}; evaluations.Put(e) }()
	return e.run(pipeline)
}

// evaluations are kept blank. No step may hand its own to a goroutine that can outlast it.
var evaluations = sync.Pool{New: func() any { return new(evaluation) }}

func (e *evaluation) run(steps []step) Result {
	var err error
	var reason verdict.Reason
	for _, s := range steps {
		if err, reason = e.attempt(s), s.reason; err != nil {
			break
		}
	}
	if late := e.late(); late != nil && !errors.Is(err, dispatcher.ErrBusy) {
		err = late
	}
	if err != nil {
		denied := Fail(err, reason)
		denied.PolicyInput = e.result.PolicyInput
		return denied
	}
	return e.result
}

func (e *evaluation) attempt(s step) (err error) {
	defer func() {
		if recover() != nil { // what it says could quote the snapshot
			err = errors.New("a step of the pipeline panicked")
		}
	}()
	return s.run(e)
}

// late voids whatever the steps came to. Each step that can take long also ends at the deadline by itself.
func (e *evaluation) late() error {
	switch {
	case e.ctx.Err() != nil:
		return verdict.ResourceLimitExceeded.Errorf("the request was cancelled")
	case time.Until(e.Deadline) <= 0:
		return verdict.ResourceLimitExceeded.Errorf("the evaluation passed its deadline")
	}
	return nil
}
