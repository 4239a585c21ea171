package dispatcher

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"acsd/internal/value"
	"acsd/internal/verdict"
)

// ErrBusy marks a request that was shed because there was no room to evaluate it.
var ErrBusy = errors.New("the server is at capacity; retry shortly")

var errPanic = errors.New("the policy engine panicked")

// Slots bounds how many policies evaluate at once, and how many wait to.
type Slots struct {
	running    chan struct{}
	waiting    atomic.Int64
	maxWaiting int64
	watches    sync.Pool
}

// NewSlots returns Slots for that many running and waiting evaluations.
func NewSlots(running, waiting int) *Slots {
	return &Slots{running: make(chan struct{}, running), maxWaiting: int64(waiting), watches: sync.Pool{New: newWatch}}
}

// InUse returns how many evaluations are running, abandoned ones included.
func (s *Slots) InUse() int { return len(s.running) }

// Work is something that a request can make expensive. It must not keep its context.
type Work func(context.Context) (value.Value, error)

// Evaluate runs policy in a slot, unless it only waits on the network.
func (s *Slots) Evaluate(ctx context.Context, deadline time.Time, policy Policy, input value.Value) (value.Value, error) {
	if _, remote := policy.(Remote); remote {
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		return policy.Evaluate(ctx, input)
	}
	return s.Run(ctx, deadline, func(ctx context.Context) (value.Value, error) { return policy.Evaluate(ctx, input) })
}

// Run does work in a slot, and returns when it ends, ctx does, or the deadline
// passes. Work that cannot be interrupted keeps its slot until it has really ended.
func (s *Slots) Run(ctx context.Context, deadline time.Time, work Work) (value.Value, error) {
	w, _ := s.watches.Get().(*watch)
	w.timer.Reset(time.Until(deadline))
	defer s.release(w)
	if !s.acquire(ctx, w.timer) {
		return value.Value{}, verdict.ResourceLimitExceeded.Errorf("%w", ErrBusy)
	}
	go func() {
		result := outcome{err: errPanic}
		defer func() {
			_ = recover() // what it says could quote the snapshot
			<-s.running
			w.done <- result
		}()
		result.output, result.err = work(w.ctx)
	}()
	select {
	case result := <-w.done:
		return result.output, result.err
	case <-ctx.Done():
		w.abandon()
		return value.Value{}, ctx.Err()
	case <-w.timer.C:
		w.abandon()
		return value.Value{}, context.DeadlineExceeded
	}
}

func (s *Slots) acquire(ctx context.Context, deadline *time.Timer) bool {
	select {
	case s.running <- struct{}{}:
		return true
	default:
	}
	defer s.waiting.Add(-1)
	if s.waiting.Add(1) > s.maxWaiting {
		return false
	}
	select {
	case s.running <- struct{}{}:
		return true
	case <-ctx.Done():
	case <-deadline.C:
	}
	return false
}

// watch is what [Slots.Run] waits on. Making one takes as long as a small
// policy does, so one whose work ended in time is used again.
type watch struct {
	ctx     context.Context
	abandon context.CancelFunc
	timer   *time.Timer
	done    chan outcome
}

type outcome struct {
	output value.Value
	err    error
}

func newWatch() any {
	w := &watch{timer: time.NewTimer(time.Hour), done: make(chan outcome, 1)}
	w.ctx, w.abandon = context.WithCancel(context.Background()) //nolint:gosec // it has no parent to leak into
	return w
}

// release never keeps an abandoned watch, into which a late result may yet come.
func (s *Slots) release(w *watch) {
	if w.timer.Stop(); w.ctx.Err() == nil {
		s.watches.Put(w)
	}
}
