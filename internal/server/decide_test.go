package server

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"acsd/internal/acsdtest"
)

const (
	input = "/v1/checkpoints/input"
	good  = `{"snapshot":{"x":"fine"}}`
	bad   = `{"snapshot":{"x":"bad"}}`
)

func TestOpenAPIIsValidAndListsEveryRoute(t *testing.T) {
	doc, err := openAPI()
	must(t, err)
	must(t, doc.Validate(t.Context()))
	h := serve(t, simple)
	must(t, chi.Walk(h.router, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if path := doc.Paths.Value(route); method != http.MethodHead && !strings.HasPrefix(route, "/console") && (path == nil || path.GetOperation(method) == nil) {
			t.Errorf("%s %s is not described", method, route)
		}
		return nil
	}))
	for _, path := range []string{"/healthz", "/readyz", "/metrics", "/openapi.yaml", "/v1/manifests", "/v1/activity"} {
		if r := h.get(path); r.status != http.StatusOK {
			t.Errorf("%s: %d", path, r.status)
		}
	}
}

func TestBadRequestsAreDeniedWithTheirCause(t *testing.T) {
	h := serve(t, simple, func(c *Config) { c.MaxSnapshotBytes = 1000 })
	for _, c := range []struct {
		path, body    string
		status        int
		reason, cause string
	}{
		{input, "", 400, "request_invalid", "empty"},
		{input, `{"snapshot":`, 400, "request_invalid", "not valid JSON"},
		{input, good + "{}", 400, "request_invalid", "data follows"},
		{input, `{"snapshot":{"x":1,"x":2}}`, 400, "request_invalid", "duplicate key"},
		{input, "{\"snapshot\":{\"x\":\"\xff\"}}", 400, "request_invalid", "UTF-8"},
		{input, `[]`, 400, "request_invalid", "must be a JSON object"},
		{input, `{"snapshot":[]}`, 400, "request_invalid", "snapshot is required"},
		{input, `{"snapshot":{},"mode":"audit"}`, 400, "request_invalid", "mode must be"},
		{input, `{"snapshot":{},"grant":"g"}`, 400, "request_invalid", "unknown member"},
		{input, `{"snapshot":{},"intervention_point":"output"}`, 400, "request_invalid", "intervention_point"},
		{input, `{"snapshot":{},"manifest":7}`, 400, "request_invalid", "manifest must be"},
		{input, `{"snapshot":{},"annotations":[]}`, 400, "request_invalid", "annotations must be"},
		{input + "/resume", good, 400, "request_invalid", "grant is required"},
		{input, `{"snapshot":{"x":"` + strings.Repeat("a", 3<<20) + `"}}`, 413, "resource_limit_exceeded", "too large"},
		{input, `{"snapshot":{"x":` + strings.Repeat("[", 100), 413, "resource_limit_exceeded", "nesting"},
		{input, `{"snapshot":{},"manifest":"absent"}`, 200, "manifest_invalid", "no manifest of that name"},
		{input, `{"snapshot":{}}`, 200, "path_missing", "$.x"},
		{"/v1/checkpoints/lunch", good, 200, "intervention_point_unknown", "unknown checkpoint"},
		{"/v1/checkpoints/output", good, 200, "intervention_point_unknown", "does not bind"},
		{"/v1/checkpoint/input", good, 404, "request_invalid", "no such route"},
	} {
		contains(t, h.post(c.path, c.body).want(t, c.status, "deny "+c.reason).Verdict.Message, c.cause)
		h.post(input, good).want(t, 200, "allow")
	}
	h.get(input).want(t, 405, "deny request_invalid")
	h.post(input, "\uFEFF"+good+"\r\n").want(t, 200, "allow")
	h.post(input, `{"snapshot":{"x":"bad"},"intervention_point":"input","mode":"evaluate_only"}`).want(t, 200, "deny matched")

	unsized := func(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }
	h.do(http.MethodPost, input, unsized(good+strings.Repeat(" ", 100_000))).want(t, 200, "allow")
	h.do(http.MethodPost, input, unsized(good+strings.Repeat(" ", 3<<20))).want(t, 413, "deny resource_limit_exceeded")
}

func TestNothingFromASnapshotReachesLogsMetricsOrErrors(t *testing.T) {
	const marker = "marker_7f3a"
	h := serve(t, acsdtest.Files{"manifest.yaml": acsdtest.Manifest("pre_tool_call") + "    tool_name_from: $.tool\ntools:\n  open: {}\n" +
		"  strict: {args_schema: {properties: {n: {type: integer}, s: {enum: [a]}, m: {additionalProperties: false}}}}\n", "policy/p.rego": `package p
x := input.policy_target.value
default verdict := {"decision": "allow", "reason": "constant"}
verdict := x.output
verdict := {"decision": "deny"} if to_number(x.number) > 1
verdict := {"decision": "deny"} if regex.match(x.pattern, "")
verdict := {"decision": "deny"} if json.unmarshal(x.json)
verdict := {"decision": "deny"} if x.order > 1
verdict := {"decision": "deny"} if count({k: i | some i, k in x.keys}) > 0
`})
	snapshots := []string{
		`"x":"M"`, `"x":{"M":1,"M":2}`, `"x":M`, `"x":{"M":1,"` + strings.ToUpper(marker) + `":1}`, `"y":"M"`,
		`"x":{"number":"M"}`, `"x":{"pattern":"(M"}`, `"x":{"json":"M"}`, `"x":{"order":"M"}`, `"x":{"keys":["M","M"]}`,
		`"x":{"output":"M"}`, `"x":{"output":{"decision":"M"}}`, `"x":{"output":{"decision":"deny","reason":"M"}}`,
		`"x":{"output":{"decision":"deny","reason":"runtime_error:M"}}`,
		`"x":{"output":{"decision":"transform","transform":{"path":"$policy_target.M","value":1}}}`,
		`"x":{"output":{"decision":"transform","transform":{"path":"M","value":1}}}`,
		`"x":{"n":"M","s":"M","M":1,"m":{"M":1}}`,
	}
	var sent int
	check := func(path, body string) {
		r := h.post(strings.ReplaceAll(path, "M", marker), strings.ReplaceAll(body, "M", marker), "traceparent", marker)
		if sent++; strings.Contains(r.Verdict.Message, marker) {
			t.Errorf("%s leaks: %s", body, r.body)
		}
	}
	for _, tool := range []string{"open", "strict", "M"} {
		for _, snapshot := range snapshots {
			check("/v1/checkpoints/pre_tool_call", fmt.Sprintf(`{"snapshot":{"tool":%q,%s}}`, tool, snapshot))
		}
	}
	check("/v1/checkpoints/M", good)
	for _, member := range []string{`"M":1`, `"mode":"M"`, `"manifest":"M"`, `"intervention_point":"M"`} {
		check(input, `{"snapshot":{},`+member+`}`)
	}
	if lines := h.lines(sent); len(lines) != sent {
		t.Errorf("%d audit lines for %d answers", len(lines), sent)
	}
	for name, text := range map[string]string{"audit": h.audit.String(), "metrics": h.get("/metrics").body, "activity": h.get("/v1/activity").body} {
		if strings.Contains(strings.ToLower(text), marker) {
			t.Errorf("the marker is in %s", name)
		}
		contains(t, text, `"constant"`, `"other"`)
	}
}

func TestTheAuditLineAndMetricsDescribeTheAnswer(t *testing.T) {
	h := serve(t, simple)
	const denies = `acsd_decisions_total{checkpoint="input",decision="deny",manifest="default",mode="enforce"} `
	contains(t, h.get("/metrics").body, denies+"0")
	r := h.post(input, bad, "traceparent", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")
	h.post(input, `{"snapshot":{},"mode":"evaluate_only"}`, "traceparent", "00-00000000000000000000000000000000-b7ad6b7169203331-01")
	lines := h.lines(2)
	for key, want := range map[string]string{
		"id": r.header.Get("ACS-Decision-Id"), "revision": r.header.Get("ACS-Policy-Revision"), "manifest": "default",
		"checkpoint": "input", "mode": "enforce", "decision": "deny", "reason": "matched", "enforced_identity": r.Identity,
		"trace_id": "0af7651916cd43dd8448eb211c80319c",
	} {
		if lines[0][key] != want || want == "" {
			t.Errorf("%s is %v, want %q", key, lines[0][key], want)
		}
	}
	if lines[1]["trace_id"] != nil {
		t.Error("an invalid traceparent was recorded")
	}
	contains(t, h.get("/metrics").body, denies+"1",
		`acsd_fail_closed_total{checkpoint="input",manifest="default",mode="enforce"} 0`,
		`acsd_fail_closed_total{checkpoint="input",manifest="default",mode="evaluate_only"} 1`,
		`acsd_decision_duration_seconds_count{checkpoint="input",manifest="default"} 2`)
}

func inline(policy, extra string) string {
	return `{"snapshot":{"x":"bad"},"manifest":{"agent_control_specification_version":"0.3.1-beta","policies":{"p":{` + policy +
		`}},"intervention_points":{"input":{"policy_target":"$.x","policy":{"id":"p"}}}` + extra + `}}`
}

func TestInlineManifestsStayInsideTheRevision(t *testing.T) {
	dir := acsdtest.Files{"root/policy/p.rego": simple["policy/p.rego"], "root/s.json": "{}", "outside/p.rego": simple["policy/p.rego"]}.Write(t, t.TempDir())
	h := serveRoot(t, dir+"/root", acsdtest.Settings())
	const rego = `"type":"rego","query":"data.p.verdict",`
	h.post(input, inline(rego+`"bundle":"./policy"`, "")).want(t, 200, "deny matched")
	h.post(input, inline(`"type":"test","verdict":{"decision":"allow"}`, "")).want(t, 200, "allow")
	for _, refused := range []string{
		inline(rego+`"bundle":"../outside"`, ""),
		inline(rego+`"bundle":"`+dir+`/outside"`, ""),
		inline(rego+`"data_paths":["policy/p.rego"]`, ""),
		inline(`"type":"rego","query":"{\"decision\":\"allow\"}"`, ""),
		inline(rego+`"bundle":"policy"`, `,"extends":["other.yaml"]`),
		inline(rego+`"bundle":"policy"`, `,"tools":{"t":{"args_schema":"s.json"}}`),
		inline(rego+`"bundle":"policy"`, `,"tools":{"t":{"args_schema":{"$ref":"s.json"}}}`),
		inline(rego+`"bundle":"policy"`, `,"annotators":{"a":{"type":"endpoint","endpoint":"http://127.0.0.1:1/"}}`),
		inline(rego+`"bundle":"policy"`, `,"approval":{"resolvers":{"r":{"type":"signed_grant","keys":[]}}}`),
	} {
		h.post(input, refused).want(t, 200, "deny manifest_invalid")
	}
	h.post(input, good).want(t, 200, "deny manifest_invalid")
	contains(t, h.get("/metrics").body, `acsd_decisions_total{checkpoint="input",decision="allow",manifest="inline",mode="enforce"} 1`)

	settings := acsdtest.Settings()
	settings.NoInlineManifests = true
	serveRoot(t, dir+"/root", settings).post(input, inline(rego+`"bundle":"policy"`, "")).want(t, 200, "deny manifest_invalid")
}

func TestBatchConfinesAFailureToItsItem(t *testing.T) {
	h := serve(t, simple)
	item := func(snapshot string) string { return `{"intervention_point":"input","snapshot":` + snapshot + `}` }
	r := h.post("/v1/batch", `{"manifest":"default","requests":[`+strings.Join([]string{
		item(`{"x":1}`), item(`{"x":"bad"}`), item(`{"x":1,"x":2}`), item("{\"x\":\"\xff\"}"), `7`, good, item(`{}`), item(`{"x":2}`),
	}, " , ")+`]}`)
	var got []string
	for _, result := range r.Results {
		got = append(got, result.outcome())
	}
	invalid := "deny request_invalid"
	if want := []string{"allow", "deny matched", invalid, invalid, invalid, invalid, "deny path_missing", "allow"}; r.status != 200 || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %d %v", r.status, got)
	}
	ids := strings.Split(r.header.Get("ACS-Decision-Id"), ",")
	for i, line := range h.lines(len(got)) {
		if line["id"] != ids[i] {
			t.Errorf("audit line %d has another id", i)
		}
	}
	if r := h.post("/v1/batch", `{"requests":[]}`); r.body != `{"results":[]}`+"\n" {
		t.Error(r.body)
	}
	for _, body := range []string{``, `[]`, `{}`, `{"requests":{}}`, `{"requests":[],"requests":[]}`, `{"requests":[`, `{"requests":[}`, `{"requests":[]} 1`, `{"requests":[],"mode":"enforce"}`, `{"requests":[],"manifest":1}`} {
		h.post("/v1/batch", body).want(t, 400, invalid)
	}
	h.post("/v1/batch", `{"requests":[1`+strings.Repeat(",1", maxBatch)+`]}`).want(t, 413, "deny resource_limit_exceeded")
}

func TestExplainAgreesWithTheVerdictAndIsNotCounted(t *testing.T) {
	h := serve(t, simple)
	contains(t, h.post(input+"/explain", bad).body, `"reason":"matched"`, `policy/p.rego:4`)
	h.post(input+"/explain", "{").want(t, 400, "deny request_invalid")
	contains(t, h.get("/v1/activity").body, `"counts":[]`)
}

func TestPolicyInputComesOnlyWhenWanted(t *testing.T) {
	h := serveRoot(t, corpus+"policies/echo", acsdtest.Settings())
	for output, wantedBy := range map[string]string{
		`"allow"`: "true", `"escalate"`: "true transform false",
		`"transform","transform":{"path":"$policy_target","value":1}`: "true transform",
	} {
		for _, query := range []string{"true", "transform", "false"} {
			r := h.post(input+"?policy_input="+query, `{"snapshot":{"input":0,"policy_output":{"decision":`+output+`}}}`)
			if (r.PolicyInput != nil) != strings.Contains(wantedBy, query) {
				t.Errorf("%s with %s: %s", output, query, r.body)
			}
		}
	}
}

func TestAManifestNamedOutsideTheBodyIsNotIgnored(t *testing.T) {
	h := serve(t, acsdtest.Files{
		"manifest.yaml": simple["manifest.yaml"], "policy/p.rego": simple["policy/p.rego"],
		"strict/manifest.yaml": simple["manifest.yaml"], "strict/policy/p.rego": acsdtest.DenyIf("x"),
	})
	h.post(input, good).want(t, 200, "allow")
	h.post(input+"?manifest=strict", good).want(t, 200, "deny matched")
	h.post(input, good, "ACS-Manifest", "strict").want(t, 200, "deny matched")
	h.post(input+"?manifest=absent", good).want(t, 200, "deny manifest_invalid")
	h.post(input+"?manifest=default", `{"manifest":"strict","snapshot":{"x":1}}`).want(t, 200, "deny matched")
	contains(t, h.post("/v1/batch?manifest=strict", `{"requests":[{"intervention_point":"input","snapshot":{"x":1}}]}`).body, "matched")
}
