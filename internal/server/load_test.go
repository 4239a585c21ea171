package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"acsd/internal/acsdtest"
	"acsd/internal/value"
)

func TestDecisionsDenyWhileTheAuditLogFailsAndResumeByThemselves(t *testing.T) {
	for name, outage := range map[string]func(*acsdtest.Output) (end func()){
		"full disk":    func(o *acsdtest.Output) func() { o.Fail(syscall.ENOSPC); return func() { o.Fail(nil) } },
		"stalled pipe": func(o *acsdtest.Output) func() { o.Stall.Lock(); return o.Stall.Unlock },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := serve(t, simple)
			var answers []string
			until := func(status int) (r reply) {
				acsdtest.Eventually(t, fmt.Sprint("the status was ", status), func() bool {
					r = h.post(input, good)
					answers = append(answers, r.header.Get("ACS-Decision-Id")+r.Verdict.Decision)
					return r.status == status
				})
				return r
			}
			until(200)
			end := outage(h.audit)
			until(503).want(t, 503, "deny resource_limit_exceeded")
			contains(t, h.get("/metrics").body, "acsd_audit_failing 1")
			contains(t, h.get("/readyz").body, "audit")
			end()
			until(200).want(t, 200, "allow")
			for i, line := range h.lines(len(answers)) {
				if fmt.Sprint(line["id"], line["decision"]) != answers[i] {
					t.Fatalf("line %d is %v, but the answer was %s", i, line, answers[i])
				}
			}
		})
	}
}

func TestWithEverySlotTakenRequestsAreShed(t *testing.T) {
	settings := acsdtest.Settings()
	settings.MaxEvaluations, settings.Timeout = 1, 300*time.Millisecond
	h := serveRoot(t, simple.Write(t, t.TempDir()), settings)
	stuck := make(chan struct{})
	ctx, cancel := context.WithCancel(t.Context())
	_, _ = h.Engine.Slots().Run(ctx, time.Now().Add(time.Hour), func(context.Context) (value.Value, error) { cancel(); <-stuck; return value.Value{}, nil })
	acsdtest.Eventually(t, "a request was shed", func() bool { return h.post(input, good).status == 503 })
	contains(t, h.get("/metrics").body, `acsd_shed_total{cause="evaluations"} 1`, "acsd_evaluations_in_flight 1")
	close(stuck)
	acsdtest.Eventually(t, "the slot was free again", func() bool { return h.post(input, good).outcome() == "allow" })
}

func TestSlowLargeBodiesCannotStarveOrdinaryRequests(t *testing.T) {
	h := serve(t, simple, func(c *Config) { c.MaxInflightBytes = 16 << 20 })
	large := func(size int) string { return `{"snapshot":{"x":"` + strings.Repeat("a", size) + `"}}` }
	var slow sync.WaitGroup
	var writers []*io.PipeWriter
	for range 2 {
		r, w := io.Pipe()
		writers = append(writers, w)
		slow.Go(func() { h.do(http.MethodPost, input, r).want(t, 400, "deny request_invalid") })
		_, err := w.Write([]byte(large(3 << 20)))
		must(t, err)
	}
	h.post(input, large(3<<20)).want(t, 503, "deny resource_limit_exceeded")
	h.post(input, good).want(t, 200, "allow")
	if used := h.Engine.Slots().InUse(); used != 0 {
		t.Errorf("slow clients hold %d slots", used)
	}
	for _, w := range writers {
		w.CloseWithError(io.ErrUnexpectedEOF)
	}
	slow.Wait()
	h.post(input, large(3<<20)).want(t, 200, "allow")
	h.post(input, large(7<<20)).want(t, 413, "deny resource_limit_exceeded")
	contains(t, h.get("/metrics").body, "acsd_inflight_bytes 0", `acsd_shed_total{cause="bytes"} 1`)
}

func TestACancelledRequestIsNeverAllowed(t *testing.T) {
	h := serve(t, simple)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 2000 {
		recorder := httptest.NewRecorder()
		h.ServeHTTP(recorder, httptest.NewRequestWithContext(ctx, http.MethodPost, input, strings.NewReader(good)))
		contains(t, recorder.Body.String(), `"decision":"deny"`)
	}
	h.post(input, good).want(t, 200, "allow")
}

func TestShadowReportsDifferencesAndCallsNoAnnotatorTwice(t *testing.T) {
	var calls atomic.Int64
	annotator := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		_, _ = w.Write([]byte(`{"label":"safe"}`))
	}))
	defer annotator.Close()
	root := func(rule string) acsdtest.Files {
		return acsdtest.Files{"policy/p.rego": acsdtest.DenyIf(rule), "manifest.yaml": acsdtest.Manifest("input") +
			"    annotations: {risk: {from: $policy_target}}\nannotators:\n  risk: {type: endpoint, endpoint: " + annotator.URL + "}\n"}
	}
	candidate := load(t, root(`x in {"bad", "new"}; input.annotations.risk.label == "safe"`).Write(t, t.TempDir()), acsdtest.Settings())
	h := serve(t, root(`x == "bad"`), func(c *Config) { c.Shadow = NewShadow(acsdtest.Settings(), candidate, c.Telemetry) })
	go h.Shadow.Run(t.Context())
	h.post(input, good).want(t, 200, "allow")
	h.post(input, bad).want(t, 200, "deny matched")
	changed := h.post(input, `{"snapshot":{"x":"new"}}`).want(t, 200, "allow")
	if line := h.lines(4)[3]; line["event"] != "shadow" || line["id"] != changed.header.Get("ACS-Decision-Id") || line["shadow_decision"] != "deny" {
		t.Errorf("audit: %v", line)
	}
	contains(t, h.get("/metrics").body,
		`acsd_shadow_decisions_total{checkpoint="input",differs="true",live="allow",manifest="default",shadow="deny"} 1`,
		`acsd_shadow_decisions_total{checkpoint="input",differs="false",live="deny",manifest="default",shadow="deny"} 1`,
		`acsd_decisions_total{checkpoint="input",decision="deny",manifest="default",mode="enforce"} 1`)
	if calls.Load() != 3 {
		t.Errorf("the annotator was called %d times for 3 requests", calls.Load())
	}
}

func TestShadowIsShedBeforeLiveTraffic(t *testing.T) {
	h := serve(t, simple, func(c *Config) { c.Shadow = NewShadow(acsdtest.Settings(), c.Revision, c.Telemetry) })
	for range shadowQueue + 5 { // nothing runs the shadow, as if it were very slow
		h.post(input, good).want(t, 200, "allow")
	}
	contains(t, h.get("/metrics").body, "acsd_shadow_dropped_total 5")
}

func TestPunctuationInStringsReservesNoMemory(t *testing.T) {
	h := serve(t, simple, func(c *Config) { c.MaxInflightBytes = 16 << 20 })
	rows := strings.Repeat("1,", 400_000)
	h.post(input, `{"snapshot":{"x":"\"`+rows+`"}}`).want(t, 200, "allow")
	h.post(input, `{"snapshot":{"y":"\\","x":[`+rows+`1]}}`).want(t, 413, "deny resource_limit_exceeded")
}

func TestTheResultsOfABatchCountAsMemoryInFlight(t *testing.T) {
	wordy := strings.Replace(acsdtest.DenyIf("false"), `"allow"`, `"allow", "message": "`+strings.Repeat("m", 100_000)+`"`, 1)
	h := serve(t, acsdtest.Files{"manifest.yaml": simple["manifest.yaml"], "policy/p.rego": wordy}, func(c *Config) { c.MaxInflightBytes = 4 << 20 })
	item := `{"intervention_point":"input","snapshot":{"x":1}}`
	outcomes := map[string]int{}
	for _, r := range h.post("/v1/batch", `{"requests":[`+strings.Repeat(item+",", 19)+item+`]}`).Results {
		outcomes[r.outcome()]++
	}
	if outcomes["allow"] != 7 || outcomes["deny resource_limit_exceeded"] != 13 {
		t.Errorf("got %v", outcomes)
	}
	contains(t, h.get("/metrics").body, "acsd_inflight_bytes 0")
}
