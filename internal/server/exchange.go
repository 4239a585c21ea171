package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"acsd/internal/access"
	"acsd/internal/checkpoints"
	"acsd/internal/dispatcher"
	"acsd/internal/engine"
	"acsd/internal/store"
	"acsd/internal/telemetry"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// exchange is one HTTP request and its answer.
type exchange struct {
	*Server
	w          http.ResponseWriter
	r          *http.Request
	checkpoint string // as the path names it, if it does
	caller     *access.Caller
	revision   *store.Revision // loaded once, for every decision in the exchange
	reserved   reservation
	received   time.Time

	status int
	ids    []string
	served string // the revision behind the decisions
}

// answer reads a body in one wire format, and returns the response. An error refuses the whole request.
type answer func(x *exchange, body []byte) ([]byte, error)

func (s *Server) exchange(w http.ResponseWriter, r *http.Request, checkpoint string) *exchange {
	return &exchange{
		Server: s, w: w, r: r, checkpoint: checkpoint,
		revision: s.Revision(), reserved: reservation{budget: &s.memory}, status: http.StatusOK,
	}
}

// door is a decision route. Whatever happens, it answers with a verdict and records it.
type door struct {
	server  *Server
	respond answer
	refuse  func(checkpoints.Result) []byte
}

func (d door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.serve(w, r, chi.URLParam(r, "checkpoint"))
}

func (d door) serve(w http.ResponseWriter, r *http.Request, checkpoint string) {
	x := d.server.exchange(w, r, checkpoint)
	defer x.reserved.release()
	response, err := x.attempt(d.respond)
	if err != nil {
		request := engine.Request{Checkpoint: checkpoint, Received: cmp.Or(x.received, time.Now())}
		response = d.refuse(x.settle(&request, x.refused(err)).Result)
	}
	values := []string{strings.Join(x.ids, ","), cmp.Or(x.served, x.revision.ID)}
	w.Header()["Acs-Decision-Id"], w.Header()["Acs-Policy-Revision"] = values[:1:1], values[1:]
	if x.received.IsZero() {
		x.sendEarly(response)
	} else {
		sendJSON(w, x.status, response)
	}
}

func (x *exchange) attempt(respond answer) (response []byte, err error) {
	defer func() {
		if recover() != nil { // what it says could quote the snapshot
			err = errors.New("a front door panicked")
		}
	}()
	if err := x.admit(access.Decide, access.Inline, access.Operate); err != nil {
		return nil, err
	}
	body, err := x.readBody()
	if err != nil {
		return nil, err
	}
	x.received = time.Now()
	return respond(x, body)
}

// sendEarly answers before the body has been read, and then discards the body. Many
// clients read nothing until they have sent everything, and would see only a broken pipe.
func (x *exchange) sendEarly(response []byte) {
	const most, longest = 256 << 20, 5 * time.Second
	x.reserved.release()
	control := http.NewResponseController(x.w)
	x.w.Header().Set("Connection", "close")
	x.w.Header().Set("Content-Length", strconv.Itoa(len(response)+len("\n")))
	duplexErr := control.EnableFullDuplex()
	sendJSON(x.w, x.status, response)
	if errors.Join(duplexErr, control.Flush(), control.SetReadDeadline(time.Now().Add(longest))) == nil && x.r.ProtoMajor == 1 {
		_, _ = io.CopyN(io.Discard, x.r.Body, most)
	}
}

// admit authenticates the caller, who must have one of the scopes.
func (x *exchange) admit(scopes ...access.Scope) (err error) {
	if x.caller, err = x.Gate.Admit(x.r); err != nil {
		return unwelcome(err)
	}
	if !slices.ContainsFunc(scopes, x.caller.Can) {
		return lacks(scopes[0])
	}
	return nil
}

func lacks(scope access.Scope) error {
	return unwelcome(fmt.Errorf("%w: the caller lacks the %s scope", access.ErrForbidden, scope))
}

// authorise checks the caller's right to the manifest that a request asks for.
// A name out of reach gets the same answer whether or not it is loaded.
func (x *exchange) authorise(r *engine.Request, scope access.Scope) error {
	if r.Manifest.Kind() == value.ObjectKind {
		if !x.caller.Can(access.Inline) {
			return lacks(access.Inline)
		}
		return nil
	}
	name := r.Manifest.Str()
	if m := x.revision.Named(name); m != nil {
		name = m.Name
	}
	if !x.caller.Can(scope) {
		return lacks(scope)
	} else if !x.caller.CanUse(name) {
		return unwelcome(fmt.Errorf("%w: the caller's token does not cover that manifest", access.ErrForbidden))
	}
	return nil
}

func (x *exchange) refused(err error) engine.Decision {
	return engine.Decision{Result: checkpoints.Fail(err, verdict.RequestInvalid), Revision: x.revision.ID}
}

// evaluate is safe to call concurrently. Its decision counts only once it is settled.
func (x *exchange) evaluate(r *engine.Request, scope access.Scope) engine.Decision {
	if r.Received.IsZero() {
		r.Received = x.received
	}
	if name := manifestName(x.r); name != "" && !r.Manifest.Present() {
		r.Manifest = value.String(name)
	}
	if err := x.authorise(r, scope); err != nil {
		return x.refused(err)
	}
	return x.Engine.Decide(x.r.Context(), x.revision, r)
}

var errUnaudited = refusal{http.StatusServiceUnavailable, verdict.ResourceLimitExceeded.Errorf("the audit log cannot be written; retry shortly")}

// settle records a decision and returns what the caller is to be told, which is a deny if it cannot be recorded.
func (x *exchange) settle(r *engine.Request, d engine.Decision) engine.Decision {
	if errors.Is(d.Err, dispatcher.ErrBusy) {
		x.Telemetry.Shed(telemetry.ShedEvaluations)
	} else if statusOf(d.Err) == http.StatusOK && !x.Telemetry.Healthy() {
		x.Telemetry.Shed(telemetry.ShedAudit)
		d.Result = checkpoints.Fail(errUnaudited, verdict.ResourceLimitExceeded)
	}
	record := newRecord(r, &d)
	record.ID, record.TraceID = newID(), traceID(x.r.Header)
	if x.caller != nil {
		record.Caller = x.caller.Name
	}
	x.Telemetry.Decided(&record)
	x.ids, x.served, x.status = append(x.ids, record.ID), d.Revision, max(x.status, statusOf(d.Err))
	if x.Shadow != nil {
		x.Shadow.offer(x, r, &d, &record)
	}
	return d
}
