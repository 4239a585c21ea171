package telemetry

import (
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"
)

const recentRecords = 200

// Telemetry is safe to share.
type Telemetry struct {
	*metrics
	audit *Audit // nil if it is off

	mu     sync.Mutex
	recent [recentRecords]Record
	total  int
}

// New returns a Telemetry that writes to audit, which may be nil.
func New(audit *Audit) *Telemetry {
	t := &Telemetry{metrics: newMetrics(), audit: audit}
	t.Gauge("acsd_audit_failing", "1 while the audit log cannot be written, and so every decision denies.",
		func() float64 { return indicator(!t.Healthy()) })
	t.registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{
		Name: "acsd_audit_dropped_total", Help: "Audit lines lost in an outage too long to hold them in memory.",
	}, func() float64 {
		if audit == nil {
			return 0
		}
		return float64(audit.dropped.Load())
	}))
	return t
}

// Healthy reports whether a decision made now would reach the audit log.
func (t *Telemetry) Healthy() bool { return t.audit == nil || t.audit.Healthy() }

// Decided records an answer.
func (t *Telemetry) Decided(r *Record) {
	t.count(r)
	if t.audit != nil {
		t.audit.decided(r)
	}
	t.mu.Lock()
	t.recent[t.total%recentRecords] = *r
	t.total++
	t.mu.Unlock()
}

// Shadowed records what a candidate policy would have answered to the request
// that live answered. Only a difference reaches the audit log.
func (t *Telemetry) Shadowed(live, candidate *Record, differs bool) {
	t.countShadow(live, candidate, differs)
	if differs && t.audit != nil {
		t.audit.encode() // so that it follows the live decision's line
		t.audit.write("shadow", candidate.Time,
			zap.String("id", live.ID), zap.String("manifest", live.Manifest), zap.String("checkpoint", live.Checkpoint),
			zap.String("input_identity", live.InputIdentity),
			zap.String("live_revision", live.Revision), zap.Stringer("live_decision", live.Decision), zap.String("live_reason", live.Reason),
			zap.String("shadow_revision", candidate.Revision), zap.Stringer("shadow_decision", candidate.Decision), zap.String("shadow_reason", candidate.Reason),
		)
	}
}

// Recent returns the latest decisions, newest first.
func (t *Telemetry) Recent() []Record {
	t.mu.Lock()
	defer t.mu.Unlock()
	records := make([]Record, min(t.total, recentRecords))
	for i := range records {
		records[i] = t.recent[(t.total-1-i)%recentRecords]
	}
	return records
}

// Handler serves the metrics.
func (t *Telemetry) Handler() http.Handler {
	return promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})
}
