package telemetry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// auditVersion is in every line, so that a reader can tell formats apart.
const auditVersion = 1

const (
	flushEvery = 20 * time.Millisecond
	retryEvery = 250 * time.Millisecond
	// stalledAfter is how long one write may take before the log counts as failing.
	stalledAfter = time.Second
	// encodeAt is how many records may wait to become lines.
	encodeAt = 64
	// Decisions deny once maxBacklog bytes wait. The room above it holds the lines of those denies.
	maxBacklog, maxHeld = 8 << 20, 32 << 20
)

// Audit is the audit log. Lines wait in memory and are written in batches.
// While they cannot be, it is not [Audit.Healthy], and the server denies.
type Audit struct {
	core zapcore.Core
	out  io.Writer
	log  *zap.Logger
	wake chan struct{}
	stop context.CancelFunc
	done chan struct{}

	failing atomic.Bool
	dropped atomic.Int64

	fresh struct {
		sync.Mutex
		records []Record
	}

	mu      sync.Mutex
	pending []byte
	gap     int // lines dropped and not yet reported in the log
}

// NewAudit starts an audit log on out. [Audit.Close] flushes it.
func NewAudit(out io.Writer, log *zap.Logger) *Audit {
	ctx, stop := context.WithCancel(context.Background())
	a := &Audit{out: out, log: log, wake: make(chan struct{}, 1), stop: stop, done: make(chan struct{})}
	encoder := zapcore.NewJSONEncoder(zapcore.EncoderConfig{
		TimeKey: "time", MessageKey: "event", EncodeTime: zapcore.TimeEncoderOfLayout(time.RFC3339Nano),
	})
	encoder.AddInt("v", auditVersion)
	a.core = zapcore.NewCore(encoder, zapcore.AddSync(queue{a}), zapcore.InfoLevel)
	go a.run(ctx)
	return a
}

// Healthy reports whether lines are reaching the log.
func (a *Audit) Healthy() bool { return !a.failing.Load() }

// decided queues a record. Encoding several in a row is cheaper than encoding each amid its request.
func (a *Audit) decided(r *Record) {
	a.fresh.Lock()
	a.fresh.records = append(a.fresh.records, *r)
	waiting := len(a.fresh.records)
	if a.fresh.Unlock(); waiting == 1 {
		a.stir()
	} else if waiting >= encodeAt {
		a.encode()
	}
}

func (a *Audit) encode() {
	a.fresh.Lock()
	defer a.fresh.Unlock()
	for i := range a.fresh.records {
		a.write("decision", a.fresh.records[i].Time, zap.Inline(&a.fresh.records[i]))
	}
	a.fresh.records = a.fresh.records[:0]
}

func (a *Audit) stir() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

func (a *Audit) write(event string, at time.Time, fields ...zapcore.Field) {
	_ = a.core.Write(zapcore.Entry{Time: at.UTC(), Message: event}, fields) // queue never fails
}

// queue is where zap writes each encoded line.
type queue struct{ *Audit }

func (q queue) Write(line []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.pending) > maxHeld {
		q.gap++
		q.dropped.Add(1)
		return len(line), nil
	}
	if len(q.pending) > maxBacklog {
		q.fail(errors.New("lines arrive faster than they are written"))
	}
	if q.pending = append(q.pending, line...); len(q.pending) == len(line) {
		q.stir()
	}
	return len(line), nil
}

func (a *Audit) fail(err error) {
	if !a.failing.Swap(true) {
		// Standard error may be the very pipe that is stalled.
		go a.log.Error("the audit log cannot be written; every decision denies until it can", zap.Error(err))
	}
}

// run writes at once when the log has been idle, and otherwise every flushEvery.
func (a *Audit) run(ctx context.Context) {
	defer close(a.done)
	var batch []byte
	for {
		select {
		case <-a.wake:
		case <-ctx.Done():
		}
		stopping := ctx.Err() != nil
		a.encode()
		if batch = a.swap(batch); len(batch) == 0 && stopping {
			return
		}
		a.flush(batch)
		a.resume()
		if !stopping {
			time.Sleep(flushEvery)
		}
	}
}

// swap takes the waiting lines, and leaves the last batch's memory in their place.
func (a *Audit) swap(spent []byte) (batch []byte) {
	const worthKeeping = 1 << 20
	if cap(spent) > worthKeeping {
		spent = nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	batch, a.pending = a.pending, spent[:0]
	return batch
}

// flush returns only when all of batch is written.
func (a *Audit) flush(batch []byte) {
	for len(batch) > 0 {
		stalled := time.AfterFunc(stalledAfter, func() {
			a.fail(errors.New("a write has stalled"))
			a.stir() // in case it ended just now, and nothing else would resume
		})
		n, err := a.out.Write(batch)
		stalled.Stop()
		if batch = batch[n:]; err != nil {
			a.fail(err)
			time.Sleep(retryEvery)
		}
	}
}

// resume ends a failure once the backlog is written, and records what it cost.
func (a *Audit) resume() {
	a.mu.Lock()
	caughtUp, gap := len(a.pending) <= maxBacklog, a.gap
	if caughtUp {
		a.gap = 0
	}
	a.mu.Unlock()
	if caughtUp && gap > 0 {
		a.write("gap", time.Now(), zap.Int("lines", gap))
	}
	if caughtUp && a.failing.Swap(false) {
		go a.log.Info("the audit log is being written again", zap.Int("lines_lost", gap))
	}
}

// Close writes what is waiting, and fails if it cannot before ctx ends.
func (a *Audit) Close(ctx context.Context) error {
	a.stop()
	select {
	case <-a.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the last lines of the audit log could not be written: %w", ctx.Err())
	}
}
