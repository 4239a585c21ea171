// Package telemetry observes finished decisions: Prometheus metrics, the audit
// log and a short memory for the console. A [Record] has no room for a snapshot.
package telemetry

import (
	"cmp"
	"time"

	"go.uber.org/zap/zapcore"

	"acsd/internal/checkpoints"
	"acsd/internal/verdict"
)

// Unknown stands for a manifest or checkpoint that a request named and that does not exist.
const Unknown = "unknown"

// Record is all that is kept of a decision.
type Record struct {
	Time                 time.Time
	ID                   string
	Manifest, Revision   string
	Checkpoint           string // one of [checkpoints.Names], or Unknown
	Mode                 checkpoints.Mode
	Decision             verdict.Decision
	Reason               string // a code, never free text
	InputIdentity        string
	EnforcedIdentity     string
	Duration             time.Duration
	Caller, TraceID      string
	GrantID, GrantSigner string
}

// MarshalLogObject writes the members of an audit line.
func (r *Record) MarshalLogObject(e zapcore.ObjectEncoder) error {
	optional := func(key, text string) {
		if text != "" {
			e.AddString(key, text)
		}
	}
	e.AddString("id", r.ID)
	e.AddString("manifest", cmp.Or(r.Manifest, Unknown))
	e.AddString("revision", r.Revision)
	e.AddString("checkpoint", r.Checkpoint)
	e.AddString("mode", r.Mode.String())
	e.AddString("decision", r.Decision.String())
	optional("reason", r.Reason)
	optional("input_identity", r.InputIdentity)
	optional("enforced_identity", r.EnforcedIdentity)
	e.AddInt64("duration_us", r.Duration.Microseconds())
	optional("caller", r.Caller)
	optional("trace_id", r.TraceID)
	optional("grant_id", r.GrantID)
	optional("approver", r.GrantSigner)
	return nil
}
