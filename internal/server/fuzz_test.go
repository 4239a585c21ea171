package server

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"acsd/internal/acsdtest"
	"acsd/internal/engine"
	"acsd/internal/telemetry"
)

// FuzzHandler holds that every answer is a valid verdict, and that only the policy's own allow is one.
func FuzzHandler(f *testing.F) {
	h := serve(f, acsdtest.Files{"manifest.yaml": acsdtest.Manifest("input"), "policy/p.rego": `package p
default verdict := {"decision": "deny"}
verdict := {"decision": "allow"} if input.policy_target.value.n < 10
verdict := {"decision": "transform", "transform": input.policy_target.value.t}
`}, func(c *Config) {
		settings := acsdtest.Settings()
		settings.NoInlineManifests = true // or the fuzzer could bring a policy that allows
		c.Engine, c.Telemetry = engine.New(settings), telemetry.New(nil)
	})
	for _, seed := range []string{
		`{"snapshot":{"x":{"n":1}}}`, `{"snapshot":{"x":{"n":1e1}},"mode":"evaluate_only","manifest":"default"}`,
		`{"snapshot":{"x":{"t":{"path":"$policy_target.t[\"path\"]","value":[null]}}},"annotations":{}}`,
		`{"snapshot":{"x":{"n":"1"}},"grant":"a.b.c"}`, `{"requests":[{"intervention_point":"input","snapshot":{"x":{"n":-0.5}}},1]}`,
	} {
		f.Add(uint8(0), seed)
		f.Add(uint8(1), seed)
		f.Add(uint8(2), seed)
	}
	f.Fuzz(func(t *testing.T, route uint8, body string) {
		h.t = t
		r := h.post([]string{input, input + "/resume", "/v1/batch"}[route%3], body)
		requests, results := []jsontext.Value{jsontext.Value(strings.TrimPrefix(body, "\uFEFF"))}, []result{r.result}
		if r.Results != nil {
			var batch struct {
				Requests []jsontext.Value `json:"requests"`
			}
			must(t, json.Unmarshal(requests[0], &batch, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
			requests, results = batch.Requests, r.Results
		}
		for i, result := range results {
			if result.Verdict.Decision == "deny" {
				continue
			}
			var request struct {
				Snapshot struct {
					X struct {
						N *float64       `json:"n"`
						T jsontext.Value `json:"t"`
					} `json:"x"`
				} `json:"snapshot"`
			}
			must(t, json.Unmarshal(requests[i], &request))
			x := request.Snapshot.X
			earned := result.Verdict.Decision == "allow" && x.N != nil && *x.N < 10 || result.Verdict.Decision == "transform" && x.T != nil
			if !earned || r.status != http.StatusOK || route%3 == 1 {
				t.Errorf("%d %s", r.status, r.body)
			}
		}
	})
}
