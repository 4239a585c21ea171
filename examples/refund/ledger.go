package main

import (
	"errors"
	"slices"
	"sync"
)

// Stage is how far a call got. Only Settled means that money moved.
type Stage string

// The stages, in order.
const (
	Proposed  Stage = "proposed"  // the model asked
	Decided   Stage = "decided"   // acsd answered the shop
	Attempted Stage = "attempted" // the shop asked the payment provider
	Settled   Stage = "settled"   // the provider confirmed
)

// Entry is one line of the ledger.
type Entry struct {
	Stage Stage
	Call  string // the tool call's id
	Note  string

	// For an attempt and its settlement:
	Grant  string // the idempotency key
	Refund Refund
}

// Ledger is an append-only record. A real shop keeps it in its database, with a unique index on (stage, grant).
type Ledger struct {
	mu      sync.Mutex
	entries []Entry
}

var (
	errGrantUsed = errors.New("this approval has already been used")
	errOverdrawn = errors.New("the refunds would exceed what was paid")
)

func (l *Ledger) record(stage Stage, call, note string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, Entry{Stage: stage, Call: call, Note: note})
}

// attempt claims a grant and a share of what was paid, in one step. acsd keeps
// no state, so it is here that a grant becomes good for one use only.
func (l *Ledger) attempt(call, grant string, refund Refund, paid int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.find(Attempted, grant) >= 0 {
		return errGrantUsed
	}
	for _, e := range l.entries {
		if e.Stage == Attempted && e.Refund.OrderID == refund.OrderID {
			paid -= e.Refund.MinorUnits
		}
	}
	if refund.MinorUnits > paid {
		return errOverdrawn
	}
	l.entries = append(l.entries, Entry{Stage: Attempted, Call: call, Note: refund.String(), Grant: grant, Refund: refund})
	return nil
}

// Settle records the provider's confirmation of an attempt, however late or often it comes.
func (l *Ledger) Settle(grant string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := l.find(Attempted, grant); i >= 0 && l.find(Settled, grant) < 0 {
		settlement := l.entries[i]
		settlement.Stage = Settled
		l.entries = append(l.entries, settlement)
	}
}

// Entries returns the entries at any of the stages, oldest first.
func (l *Ledger) Entries(stages ...Stage) []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.entries), func(e Entry) bool { return !slices.Contains(stages, e.Stage) })
}

func (l *Ledger) find(stage Stage, grant string) int {
	return slices.IndexFunc(l.entries, func(e Entry) bool { return e.Stage == stage && e.Grant == grant })
}
