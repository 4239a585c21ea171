// Package replay decides the snapshots in a file or a stream, as a server would.
package replay

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/explain"
	"acsd/internal/source"
	"acsd/internal/store"
	"acsd/internal/terminal"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// layoutAllowance is how many times its canonical size a snapshot may take once it is indented and escaped.
const layoutAllowance = 4

// Options say what to ask about each snapshot, and how to print the answer.
type Options struct {
	// A request may leave these out or repeat them, but not contradict them. "" leaves them to the request.
	Checkpoint, Manifest, Mode string

	Text        bool // for people, instead of JSON Lines
	Explain     bool
	PolicyInput bool
}

// Tally counts what a [Replay] has decided.
type Tally struct {
	Decisions [len(verdict.Decisions)]int
	Malformed int // documents that were no request, each also counted as a deny
}

// Total returns the number of documents.
func (t Tally) Total() (total int) {
	for _, n := range t.Decisions {
		total += n
	}
	return total
}

// Replay prints one answer for each document that it reads.
type Replay struct {
	Tally
	options   Options
	engine    *engine.Engine
	revision  *store.Revision
	limit     int64
	explainer explain.Explainer
	out       *bufio.Writer
	problems  io.Writer
}

// New returns a Replay that writes answers to out, and to problems a line for each malformed document.
func New(revision *store.Revision, settings engine.Settings, options Options, out, problems io.Writer) *Replay {
	return &Replay{
		options: options, engine: engine.New(settings), revision: revision,
		limit: layoutAllowance*int64(settings.MaxSnapshotBytes) + engine.MaxInlineBytes,
		out:   bufio.NewWriterSize(out, bufferBytes), problems: problems,
	}
}

// Read decides every document in a stream. It stops at text that is not JSON,
// since where the next document starts would be a guess.
func (r *Replay) Read(ctx context.Context, name string, in io.Reader) error {
	stream, before := newDocuments(name, flushFirst{in, r.out}, r.limit), r.Total()
	for ctx.Err() == nil {
		document, line, err := stream.next()
		switch {
		case errors.Is(err, io.EOF) && r.Total() == before:
			return source.Problem{File: name, Message: "there is no snapshot here"}
		case errors.Is(err, io.EOF):
			return r.out.Flush()
		case err != nil:
			return errors.Join(err, r.out.Flush())
		}
		r.answer(ctx, document, source.Problem{File: name, Line: line})
	}
	return errors.Join(ctx.Err(), r.out.Flush())
}

// flushFirst sends the answers so far before it waits for input, so that a program can ask and read in turn.
type flushFirst struct {
	in  io.Reader
	out *bufio.Writer
}

func (f flushFirst) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(p)
}

func (r *Replay) answer(ctx context.Context, document []byte, at source.Problem) {
	var decision engine.Decision
	if request, err := r.request(document); err == nil {
		decision = r.engine.Decide(ctx, r.revision, &request)
	} else {
		decision.Result = checkpoints.Fail(err, verdict.RequestInvalid)
		r.Malformed++
		at.Message = err.Error()
		fmt.Fprintln(r.problems, terminal.Escape(at.Error()))
	}
	r.Decisions[decision.Verdict.Decision]++
	var explanation *explain.Explanation
	if r.options.Explain {
		explanation = new(r.explainer.Decision(ctx, decision))
	}
	if r.options.Text {
		r.printText(at, decision, explanation)
	} else {
		r.printJSON(decision, explanation)
	}
}

// request reads a document as a request envelope if it has a snapshot member, and otherwise as a snapshot.
func (r *Replay) request(document []byte) (engine.Request, error) {
	received := time.Now()
	envelope, err := engine.ParseBody(document)
	switch {
	case err != nil:
		return engine.Request{}, err
	case envelope.Kind() == value.ArrayKind:
		return refuse("this is an array; put its elements one to a line, as jq -c '.[]' does")
	case envelope.Kind() != value.ObjectKind:
		return refuse("a snapshot is a JSON object, not a %s", envelope.Kind())
	case !envelope.Get("snapshot").Defined():
		envelope = value.Object(value.Field("snapshot", envelope))
	}
	for _, flag := range [...]struct{ name, member, given string }{
		{"checkpoint", "intervention_point", r.options.Checkpoint},
		{"manifest", "manifest", r.options.Manifest},
		{"mode", "mode", r.options.Mode},
	} {
		switch own := envelope.Get(flag.member); {
		case flag.given == "":
		case !own.Present():
			envelope = envelope.With(value.String(flag.member), value.String(flag.given))
		case own.Str() != flag.given:
			return refuse("the request's %s is not the one that --%s gives", flag.member, flag.name)
		}
	}
	if !envelope.Get("intervention_point").Present() {
		return refuse("nothing names the checkpoint; give --checkpoint, or a request with intervention_point and snapshot")
	}
	request, err := engine.NewRequest("", envelope)
	request.Received = received
	return request, err
}

func refuse(format string, args ...any) (engine.Request, error) {
	return engine.Request{}, verdict.RequestInvalid.Errorf(format, args...)
}
