//go:build e2e

package rig

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"acsd/internal/acsdtest"
)

// Prometheus is a running Prometheus server.
type Prometheus struct{ Caller }

// StartPrometheus runs a configuration beside the shipped rules, with the token that it expects to find mounted.
func StartPrometheus(t testing.TB, config, token string) *Prometheus {
	t.Helper()
	dir, address := t.TempDir(), acsdtest.FreeAddress(t)
	acsdtest.Files{
		"prometheus.yaml": Edit(t, config, "/run/secrets/metrics-token", "token"),
		"rules.yaml":      Read(t, Repository(t, "deploy/prometheus/rules.yaml")),
		"token":           token + "\n",
	}.Write(t, dir)
	Start(t, Command(t, "prometheus", "--config.file", dir+"/prometheus.yaml", "--storage.tsdb.path", dir+"/data", "--web.listen-address", address))
	p := &Prometheus{Caller{URL: "http://" + address}}
	p.Await(t, "/-/ready")
	return p
}

// Finds waits until a query returns a number.
func (p *Prometheus) Finds(t testing.TB, query string) {
	t.Helper()
	acsdtest.Eventually(t, query+" returned data", func() bool { return p.Has(t, query) })
}

// Has reports whether a query returns a number now.
func (p *Prometheus) Has(t testing.TB, query string) bool {
	t.Helper()
	answer := p.Get("/api/v1/query?query=" + url.QueryEscape(query))
	if answer.Status != http.StatusOK {
		t.Fatalf("%s: %s", query, answer.Body)
	}
	type sample struct{ Value [2]any }
	var body struct{ Data struct{ Result []sample } }
	acsdtest.Must(t, json.Unmarshal([]byte(answer.Body), &body))
	return slices.ContainsFunc(body.Data.Result, func(s sample) bool { return s.Value[1] != "NaN" })
}
