package builtins

import (
	"context"

	"acsd/internal/value"
	"acsd/internal/verdict"
)

// Meter is one evaluation's account of time and memory, which the executor and the builtins both charge.
type Meter struct {
	ctx          context.Context
	input        value.Value
	budget, left int
	untilCheck   int
}

// checkEvery is how many units of work pass between looks at the deadline.
const checkEvery = 1024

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
	m.untilCheck = checkEvery
	return m.ctx.Err()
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
	return verdict.ResourceLimitExceeded.Errorf("the policy needs more than its memory budget of %d MiB", m.budget>>20)
}
