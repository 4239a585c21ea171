package server

import (
	"context"
	"errors"
	"runtime"
	"time"

	"acsd/internal/dispatcher"
	"acsd/internal/engine"
	"acsd/internal/store"
	"acsd/internal/telemetry"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const shadowQueue = 256

// Shadow decides live requests a second time under a candidate policy root,
// off the response path, and records where it would have answered otherwise.
type Shadow struct {
	engine    *engine.Engine
	candidate func() *store.Revision
	telemetry *telemetry.Telemetry
	queue     chan trial
}

// trial is a request that the live policy has answered.
type trial struct {
	request     engine.Request
	live        telemetry.Record
	reason      string
	replacement verdict.Replacement
	reserved    reservation
}

// NewShadow returns a Shadow. It has an engine of its own, so it takes no slot from live traffic.
func NewShadow(settings engine.Settings, candidate func() *store.Revision, t *telemetry.Telemetry) *Shadow {
	settings.MaxEvaluations = 1
	return &Shadow{engine: engine.New(settings), candidate: candidate, telemetry: t, queue: make(chan trial, shadowQueue)}
}

// offer queues a request unless the server has any better use for its CPUs or its memory.
func (s *Shadow) offer(x *exchange, r *engine.Request, d *engine.Decision, live *telemetry.Record) {
	if !worthTrying(r, d) {
		return
	}
	t := trial{request: *r, live: *live, reason: d.Verdict.Reason, replacement: d.Verdict.Replacement, reserved: reservation{budget: &x.memory}}
	t.request.Annotated, t.request.Express = d.PolicyInput.Get("annotations"), nil
	spare := x.Engine.Slots().InUse() < runtime.GOMAXPROCS(0) && x.memory.used.Load() < x.memory.limit/4
	if spare && t.reserved.grow(int(x.reserved.held)) == nil {
		select {
		case s.queue <- t:
			return
		default:
			t.reserved.release()
		}
	}
	s.telemetry.ShadowDropped()
}

// worthTrying leaves out what says nothing about a candidate, and what would call a failing annotator again.
func worthTrying(r *engine.Request, d *engine.Decision) bool {
	switch verdict.Reason(d.Verdict.Reason) {
	case verdict.AnnotationFailed, verdict.AnnotationTimeout, verdict.ResourceLimitExceeded:
		return false
	default:
		return d.Manifest != "" && d.Manifest != store.InlineName && r.Grant == "" && r.Snapshot.Defined()
	}
}

// Run decides queued requests, one at a time, until ctx ends.
func (s *Shadow) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case t := <-s.queue:
			s.try(ctx, &t)
			t.reserved.release()
		}
	}
}

func (s *Shadow) try(ctx context.Context, t *trial) {
	t.request.Received = time.Now()
	d := s.engine.Decide(ctx, s.candidate(), &t.request)
	if ctx.Err() != nil || errors.Is(d.Err, dispatcher.ErrBusy) {
		s.telemetry.ShadowDropped()
		return
	}
	candidate, v := newRecord(&t.request, &d), d.Verdict
	same := v.Decision == t.live.Decision && v.Reason == t.reason &&
		v.Replacement.Path.String() == t.replacement.Path.String() && value.Equal(v.Replacement.Value, t.replacement.Value)
	s.telemetry.Shadowed(&t.live, &candidate, !same)
}
