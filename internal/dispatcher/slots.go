package dispatcher

import (
	"context"
	"errors"
	"sync/atomic"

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
}

// NewSlots returns Slots for that many running and waiting evaluations.
func NewSlots(running, waiting int) *Slots {
	return &Slots{running: make(chan struct{}, running), maxWaiting: int64(waiting)}
}

// InUse returns how many evaluations are running, abandoned ones included.
func (s *Slots) InUse() int { return len(s.running) }

// Evaluate runs policy in a slot, and returns when it ends or ctx does. A
// builtin that cannot be interrupted keeps its slot until it has really ended.
func (s *Slots) Evaluate(ctx context.Context, policy Policy, input value.Value) (value.Value, error) {
	if _, remote := policy.(Remote); remote {
		return policy.Evaluate(ctx, input)
	}
	return s.Run(ctx, func() (value.Value, error) { return policy.Evaluate(ctx, input) })
}

// Run is [Slots.Evaluate] for any other work that a request can make expensive.
func (s *Slots) Run(ctx context.Context, work func() (value.Value, error)) (value.Value, error) {
	if !s.acquire(ctx) {
		return value.Value{}, verdict.ResourceLimitExceeded.Errorf("%w", ErrBusy)
	}
	type outcome struct {
		output value.Value
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result := outcome{err: errPanic}
		defer func() {
			_ = recover() // what it says could quote the snapshot
			<-s.running
			done <- result
		}()
		result.output, result.err = work()
	}()
	select {
	case result := <-done:
		return result.output, result.err
	case <-ctx.Done():
		return value.Value{}, ctx.Err()
	}
}

func (s *Slots) acquire(ctx context.Context) bool {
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
		return false
	}
}
