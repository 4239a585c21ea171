package telemetry

import (
	"cmp"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"acsd/internal/checkpoints"
	"acsd/internal/verdict"
)

// maxReasons bounds the reasons that one manifest can put in labels. Further ones count as "other".
const maxReasons = 200

// outcome is one combination of labels.
type outcome struct {
	manifest, checkpoint, reason string
	mode                         checkpoints.Mode
	decision                     verdict.Decision
}

// series is what an outcome updates, looked up once so that counting hashes no labels.
type series struct {
	counters []prometheus.Counter
	duration prometheus.Observer
}

// decisionMetrics counts decisions.
type decisionMetrics struct {
	decisions, reasons, failClosed *prometheus.CounterVec
	durations                      *prometheus.HistogramVec

	mu          sync.RWMutex
	series      map[outcome]series
	reasonsSeen map[string]map[string]bool // by manifest
}

func (m *decisionMetrics) count(r *Record) {
	key := outcome{cmp.Or(r.Manifest, Unknown), r.Checkpoint, r.Reason, r.Mode, r.Decision}
	m.mu.RLock()
	s, known := m.series[key]
	m.mu.RUnlock()
	if !known {
		s = m.add(key)
	}
	for _, counter := range s.counters {
		counter.Inc()
	}
	s.duration.Observe(r.Duration.Seconds())
}

func (m *decisionMetrics) add(o outcome) series {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.reasonsSeen[o.manifest] == nil {
		m.reasonsSeen[o.manifest] = map[string]bool{}
	}
	if seen := m.reasonsSeen[o.manifest]; len(seen) < maxReasons {
		seen[o.reason] = true
	} else if !seen[o.reason] && !verdict.IsReserved(o.reason) {
		o.reason = "other"
	}
	decision, mode := o.decision.String(), o.mode.String()
	s := series{
		counters: []prometheus.Counter{
			m.decisions.WithLabelValues(o.manifest, o.checkpoint, decision, mode),
			m.reasons.WithLabelValues(o.manifest, o.checkpoint, decision, mode, cmp.Or(o.reason, "none")),
		},
		duration: m.durations.WithLabelValues(o.manifest, o.checkpoint),
	}
	if verdict.IsReserved(o.reason) {
		s.counters = append(s.counters, m.failClosed.WithLabelValues(o.manifest, o.checkpoint, mode))
	}
	m.series[o] = s
	return s
}

// zero makes the main series of a manifest exist, so that its first deny shows in rate().
func (m *decisionMetrics) zero(manifest string, points ...string) {
	for _, checkpoint := range points {
		for _, mode := range checkpoints.Modes {
			m.failClosed.WithLabelValues(manifest, checkpoint, mode.String())
			for _, decision := range verdict.Decisions {
				m.decisions.WithLabelValues(manifest, checkpoint, decision.String(), mode.String())
			}
		}
	}
}

// Count is how often one outcome has been reached since the process started.
type Count struct {
	Manifest   string `json:"manifest"`
	Checkpoint string `json:"checkpoint"`
	Decision   string `json:"decision"`
	Mode       string `json:"mode"`
	Count      int64  `json:"count"`
}

// Counts returns the series of acsd_decisions_total that are above zero.
func (m *decisionMetrics) Counts() []Count {
	m.mu.RLock()
	defer m.mu.RUnlock()
	counts, seen := []Count{}, map[prometheus.Counter]bool{}
	for o, s := range m.series {
		var sample dto.Metric
		if total := s.counters[0]; !seen[total] && total.Write(&sample) == nil {
			seen[total] = true
			counts = append(counts, Count{o.manifest, o.checkpoint, o.decision.String(), o.mode.String(), int64(sample.GetCounter().GetValue())})
		}
	}
	return counts
}
