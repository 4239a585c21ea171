package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-chi/chi/v5"
	"go.uber.org/zap"

	"acsd/api"
	"acsd/internal/access"
	"acsd/internal/acsdtest"
	"acsd/internal/engine"
	"acsd/internal/store"
	"acsd/internal/telemetry"
)

var must = acsdtest.Must

// harness is a server whose every response is checked against api/openapi.yaml.
type harness struct {
	*Server
	t     testing.TB
	audit *acsdtest.Output
	log   *telemetry.Audit
}

var simple = acsdtest.Files{"manifest.yaml": acsdtest.Manifest("input"), "policy/p.rego": acsdtest.DenyIf(`x == "bad"`)}

func load(t testing.TB, root string, settings engine.Settings) func() *store.Revision {
	t.Helper()
	revision, err := store.Load(t.Context(), root, settings.StoreOptions())
	must(t, err)
	return func() *store.Revision { return revision }
}

func serve(t testing.TB, files acsdtest.Files, change ...func(*Config)) *harness {
	t.Helper()
	return serveRoot(t, files.Write(t, t.TempDir()), acsdtest.Settings(), change...)
}

func serveRoot(t testing.TB, root string, settings engine.Settings, change ...func(*Config)) *harness {
	t.Helper()
	h := &harness{t: t, audit: &acsdtest.Output{}}
	h.log = telemetry.NewAudit(h.audit, zap.NewNop())
	t.Cleanup(func() { must(t, h.log.Close(context.Background())) })
	config := Config{
		Engine: engine.New(settings), Revision: load(t, root, settings), Gate: &access.Gate{}, Telemetry: telemetry.New(h.log),
		MaxSnapshotBytes: settings.MaxSnapshotBytes, MaxInflightBytes: DefaultInflightBytes,
	}
	for _, apply := range change {
		apply(&config)
	}
	config.Telemetry.Published(config.Revision())
	h.Server = New(config)
	return h
}

type result struct {
	Verdict struct {
		Decision, Reason, Message string
		Evidence                  struct{ Artefact string }
	}
	Transformed json.RawMessage `json:"transformed_policy_target"`
	PolicyInput json.RawMessage `json:"policy_input"`
	Identity    string          `json:"enforced_identity"`
}

// outcome is the decision and the reason without its reserved prefix.
func (r result) outcome() string {
	return strings.TrimSpace(r.Verdict.Decision + " " + strings.TrimPrefix(r.Verdict.Reason, "runtime_error:"))
}

type reply struct {
	result
	Results []result
	status  int
	header  http.Header
	body    string
}

func (h *harness) post(path, body string, headers ...string) reply {
	h.t.Helper()
	return h.do(http.MethodPost, path, strings.NewReader(body), headers...)
}

func (h *harness) get(path string, headers ...string) reply {
	h.t.Helper()
	return h.do(http.MethodGet, path, nil, headers...)
}

func (h *harness) do(method, path string, body io.Reader, headers ...string) reply {
	h.t.Helper()
	request := httptest.NewRequestWithContext(context.Background(), method, "http://localhost"+path, body)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, request)
	r := reply{status: recorder.Code, header: recorder.Header(), body: recorder.Body.String()}
	if r.header.Get("Content-Type") == "application/json" {
		must(h.t, json.Unmarshal(recorder.Body.Bytes(), &r))
	}
	h.conforms(request, r)
	return r
}

var openAPI = sync.OnceValues(func() (*openapi3.T, error) { return openapi3.NewLoader().LoadFromData(api.OpenAPI) })

func (h *harness) conforms(request *http.Request, r reply) {
	h.t.Helper()
	doc, err := openAPI()
	must(h.t, err)
	path := doc.Paths.Value(h.router.Find(chi.NewRouteContext(), request.Method, request.URL.Path))
	if path == nil || path.GetOperation(request.Method) == nil {
		return
	}
	err = openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{
			Request: request, Route: &routers.Route{Spec: doc, PathItem: path, Operation: path.GetOperation(request.Method)},
		},
		Status: r.status, Header: r.header, Body: io.NopCloser(bytes.NewBufferString(r.body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	})
	if err != nil {
		h.t.Errorf("%s: the response does not match openapi.yaml: %.600v", request.URL.Path, err)
	}
}

func (r reply) want(t testing.TB, status int, outcome string) reply {
	t.Helper()
	if r.status != status || r.outcome() != outcome {
		t.Errorf("got %d %.300s, want %d %s", r.status, r.body, status, outcome)
	}
	return r
}

// lines waits for n audit lines and returns all there are.
func (h *harness) lines(n int) []map[string]any {
	h.t.Helper()
	acsdtest.Eventually(h.t, "the audit lines were written", func() bool { return strings.Count(h.audit.String(), "\n") >= n })
	var lines []map[string]any
	for text := range strings.Lines(h.audit.String()) {
		var line map[string]any
		must(h.t, json.Unmarshal([]byte(text), &line))
		lines = append(lines, line)
	}
	return lines
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in %.600s", want, text)
		}
	}
}
