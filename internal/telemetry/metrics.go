package telemetry

import (
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"acsd/internal/checkpoints"
	"acsd/internal/store"
	"acsd/internal/verdict"
)

// Why a request was answered with a 503.
const (
	ShedEvaluations = "evaluations"
	ShedBytes       = "bytes"
	ShedAudit       = "audit"
)

var (
	decisionBuckets  = []float64{.00005, .0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10}
	annotatorBuckets = []float64{.005, .025, .1, .25, .5, 1, 2.5, 5, 10, 30}
)

type metrics struct {
	decisionMetrics
	registry *prometheus.Registry
	policy   *policyCollector

	shed, reloads, shadow, annotatorErrors *prometheus.CounterVec
	shadowDropped, swallowed               prometheus.Counter
	annotatorDurations                     *prometheus.HistogramVec
}

func newMetrics() *metrics {
	m := &metrics{registry: prometheus.NewRegistry(), policy: &policyCollector{}}
	m.series, m.reasonsSeen = map[outcome]series{}, map[string]map[string]bool{}
	auto := promauto.With(m.registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return auto.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	m.decisions = counter("acsd_decisions_total", "Answers on the decision routes.", "manifest", "checkpoint", "decision", "mode")
	m.reasons = counter("acsd_decision_reasons_total", "Answers by reason code.", "manifest", "checkpoint", "decision", "mode", "reason")
	m.failClosed = counter("acsd_fail_closed_total", "Denies with a runtime_error reason, which no policy chose.", "manifest", "checkpoint", "mode")
	m.durations = histogram("acsd_decision_duration_seconds", "Time from having read a request to having its verdict.", decisionBuckets, "manifest", "checkpoint")
	m.shed = counter("acsd_shed_total", "Requests denied with a 503.", "cause")
	m.reloads = counter("acsd_policy_reloads_total", "Attempts to take up a change to the policy root.", "outcome")
	m.shadow = counter("acsd_shadow_decisions_total", "Requests that the shadow policy also decided.", "manifest", "checkpoint", "live", "shadow", "differs")
	m.shadowDropped = counter("acsd_shadow_dropped_total", "Requests that the shadow policy had no room for.").WithLabelValues()
	m.swallowed = counter("acsd_swallowed_errors_total", "Builtin errors that --lenient-builtins hid.").WithLabelValues()
	m.annotatorErrors = counter("acsd_annotator_errors_total", "Failed calls to an annotator.", "annotator", "reason")
	m.annotatorDurations = histogram("acsd_annotator_duration_seconds", "Time that calls to an annotator take.", annotatorBuckets, "annotator")
	m.registry.MustRegister(m.policy)
	for _, cause := range []string{ShedEvaluations, ShedBytes, ShedAudit} {
		m.shed.WithLabelValues(cause)
	}
	m.reloads.WithLabelValues("success")
	m.reloads.WithLabelValues("failure")
	return m
}

// DescribeProcess adds the standard process and Go series, and the version.
func (m *metrics) DescribeProcess(version string) {
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promauto.With(m.registry).NewGauge(prometheus.GaugeOpts{
		Name: "acsd_build_info", Help: "The version of acsd.", ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
}

// Gauge adds a series that is read when it is scraped.
func (m *metrics) Gauge(name, help string, read func() float64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
}

// Published notes the revision that is about to serve.
func (m *metrics) Published(r *store.Revision) {
	m.zero(store.InlineName, checkpoints.Names...)
	m.zero(Unknown, checkpoints.Names...)
	for name := range r.Manifests {
		m.zero(name, checkpoints.Names...)
	}
	m.policy.revision.Store(r)
}

// Reloaded counts an attempt to take up a change.
func (m *metrics) Reloaded(ok bool) {
	if ok {
		m.reloads.WithLabelValues("success").Inc()
	} else {
		m.reloads.WithLabelValues("failure").Inc()
	}
}

// Shed counts a 503.
func (m *metrics) Shed(cause string) { m.shed.WithLabelValues(cause).Inc() }

// ShadowDropped counts a request that the shadow policy did not see.
func (m *metrics) ShadowDropped() { m.shadowDropped.Inc() }

// Swallowed counts a builtin error that was treated as undefined.
func (m *metrics) Swallowed() { m.swallowed.Inc() }

// Annotated records one call to an annotator.
func (m *metrics) Annotated(name string, took time.Duration, err error) {
	m.annotatorDurations.WithLabelValues(name).Observe(took.Seconds())
	failed := m.annotatorErrors.WithLabelValues(name, string(verdict.AnnotationFailed))
	timedOut := m.annotatorErrors.WithLabelValues(name, string(verdict.AnnotationTimeout))
	if known, ok := errors.AsType[*verdict.Error](err); ok && known.Reason == verdict.AnnotationTimeout {
		timedOut.Inc()
	} else if err != nil {
		failed.Inc()
	}
}

func (m *metrics) countShadow(live, candidate *Record, differs bool) {
	m.shadow.WithLabelValues(live.Manifest, live.Checkpoint, live.Decision.String(), candidate.Decision.String(), strconv.FormatBool(differs)).Inc()
}

// policyCollector reports the current revision only, so series for old ones go away.
type policyCollector struct {
	revision atomic.Pointer[store.Revision]
}

func (c *policyCollector) Describe(chan<- *prometheus.Desc) {}

func (c *policyCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, v float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, v)
	}
	r := c.revision.Load()
	if r == nil {
		return
	}
	for name, m := range r.Manifests {
		gauge("acsd_policy_info", "The revision that each manifest serves.", 1, prometheus.Labels{"manifest": name, "revision": m.Revision})
		gauge("acsd_policy_loaded_timestamp_seconds", "When each manifest took up its revision.", float64(m.Loaded.Unix()), prometheus.Labels{"manifest": name})
		for _, status := range []string{store.StatusOK, store.StatusStale, store.StatusBroken} {
			gauge("acsd_policy_status", "1 for the state that each manifest is in.", indicator(m.Status() == status), prometheus.Labels{"manifest": name, "status": status})
		}
	}
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
