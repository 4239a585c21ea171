package builtins

import (
	"context"

	"acsd/internal/value"
)

// Meter is one evaluation's account of time and memory, which the executor and the builtins both charge.
type Meter struct {
	ctx          context.Context
	input        value.Value
	budget, left int
	untilCheck   int
	// stopped is the context's error once it has been seen. A call that ends with
	// it set fails, so a loop that cannot return an error need only end early.
	stopped  error
	memo     memo
	searched []searched
}

const (
	// checkEvery is how many units of work pass between looks at the deadline.
	checkEvery = 1024
	// maxSteps bounds the work beyond linear of a call that cannot be interrupted, to about a third of a second.
	maxSteps = 1 << 25
	// bytesPerStep is how much text is compared or searched in a unit of work.
	bytesPerStep = 64
	// valueSize is the size of a [value.Value].
	valueSize = 24
)

// NewMeter returns a Meter for evaluating the policy input with that many bytes to allocate.
func NewMeter(ctx context.Context, input value.Value, budget int) Meter {
	return Meter{ctx: ctx, input: input, budget: budget, left: budget, untilCheck: checkEvery}
}

// Work counts n units of work, each about one statement, and fails once the deadline has passed.
func (m *Meter) Work(n int) error {
	if m.untilCheck -= n; m.untilCheck > 0 {
		return nil
	}
	return m.check()
}

func (m *Meter) check() error {
	if m.stopped = m.ctx.Err(); m.stopped == nil {
		m.untilCheck = checkEvery
	}
	return m.stopped
}

// Charge counts bytes that are about to be allocated, and fails if they are over the budget.
func (m *Meter) Charge(bytes int) error {
	if bytes < 0 || bytes > m.left {
		return m.exhausted()
	}
	m.left -= bytes
	return nil
}

func (m *Meter) exhausted() error {
	return limitf("the policy needs more than its memory budget of %d MiB", m.budget>>20)
}

// tick is [Meter.Work] for a caller that relies on stopped.
func (m *Meter) tick(n int) { _ = m.Work(n) }

// scan counts one pass over that many bytes of text.
func (m *Meter) scan(bytes int) { m.tick(bytes / bytesPerStep) }

// allocate charges bytes, and the work of filling them.
func (m *Meter) allocate(bytes int) error {
	m.scan(bytes)
	return m.Charge(bytes)
}

// slots returns an empty slice with room for n values, which it charges.
func (m *Meter) slots(n int) ([]value.Value, error) {
	if err := m.allocate(n * valueSize); err != nil {
		return nil, err
	}
	return make([]value.Value, 0, n), nil
}

// borrow fails unless the budget has room for n things of that size, which are garbage once the call returns.
func (m *Meter) borrow(n, size int) error {
	if size > 0 && n > m.left/size {
		return m.exhausted()
	}
	return nil
}

// afford fails unless a call that cannot be interrupted may take a times b steps.
func (m *Meter) afford(a, b int) error {
	if b > 0 && a > maxSteps/b {
		return limitf("the operands would take too long to process")
	}
	return m.Work(a * b)
}
