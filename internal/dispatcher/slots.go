package dispatcher

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"acsd/internal/value"
	"acsd/internal/verdict"
)

// ErrBusy marks a request that was shed because there was no room to evaluate it.
var ErrBusy = errors.New("the server is at capacity; retry shortly")

var errPanic = errors.New("the policy engine panicked")

// lookEvery is how soon slow work learns that its caller has gone. Waiting on the context itself would cost all quick work more.
const lookEvery = 10 * time.Millisecond

// Slots bounds how many policies evaluate at once, and how many wait to.
type Slots struct {
	free       chan *slot // nil for one that has not started
	waiting    atomic.Int64
	maxWaiting int64
}

// NewSlots returns Slots for that many running and waiting evaluations.
func NewSlots(running, waiting int) *Slots {
	s := &Slots{free: make(chan *slot, running), maxWaiting: int64(waiting)}
	for range running {
		s.free <- nil
	}
	return s
}

// InUse returns how many evaluations are running, abandoned ones included.
func (s *Slots) InUse() int { return cap(s.free) - len(s.free) }

// Close waits for each slot to be free, and ends its goroutine.
func (s *Slots) Close() {
	for range cap(s.free) {
		if idle := <-s.free; idle != nil {
			close(idle.work)
		}
	}
}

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
	taken, ok := s.acquire(ctx, deadline)
	if !ok {
		return value.Value{}, verdict.ResourceLimitExceeded.Errorf("%w", ErrBusy)
	}
	if taken == nil {
		taken = startSlot()
	}
	taken.work <- work
	var err error
	for ; err == nil; err = overdue(ctx, deadline) {
		taken.timer.Reset(min(time.Until(deadline), lookEvery))
		select {
		case result := <-taken.done:
			s.free <- taken
			return result.output, result.err
		case <-taken.timer.C:
		}
	}
	// A late result must reach nobody, so a new slot takes this one's place.
	taken.abandon()
	close(taken.work)
	go func() { <-taken.done; s.free <- nil }()
	return value.Value{}, err
}

func (s *Slots) acquire(ctx context.Context, deadline time.Time) (*slot, bool) {
	select {
	case free := <-s.free:
		return free, true
	default:
	}
	defer s.waiting.Add(-1)
	if s.waiting.Add(1) > s.maxWaiting {
		return nil, false
	}
	select {
	case free := <-s.free:
		return free, true
	case <-ctx.Done():
	case <-time.After(time.Until(deadline)):
	}
	return nil, false
}

// slot is a goroutine that lasts, since growing a new one's stack takes longer than a small policy does.
type slot struct {
	work    chan Work
	done    chan outcome
	timer   *time.Timer
	abandon context.CancelFunc
}

type outcome struct {
	output value.Value
	err    error
}

func startSlot() *slot {
	ctx, abandon := context.WithCancel(context.Background())
	started := &slot{work: make(chan Work, 1), done: make(chan outcome, 1), timer: time.NewTimer(0), abandon: abandon}
	go func() {
		for work := range started.work {
			started.done <- attempt(ctx, work)
		}
	}()
	return started
}

func attempt(ctx context.Context, work Work) (result outcome) {
	defer func() { _ = recover() }() // what it says could quote the snapshot
	result.err = errPanic
	result.output, result.err = work(ctx)
	return result
}

func overdue(ctx context.Context, deadline time.Time) error {
	if time.Until(deadline) <= 0 {
		return context.DeadlineExceeded
	}
	return ctx.Err()
}
