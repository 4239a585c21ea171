// Package server is acsd's HTTP front door: wire formats, authentication and admission.
package server

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-chi/chi/v5"

	"acsd/api"
	"acsd/internal/access"
	"acsd/internal/agenthooks"
	"acsd/internal/checkpoints"
	"acsd/internal/console"
	"acsd/internal/dispatcher"
	"acsd/internal/engine"
	"acsd/internal/litellm"
	"acsd/internal/store"
	"acsd/internal/telemetry"
	"acsd/internal/verdict"
)

// Config is what a [Server] needs.
type Config struct {
	Engine    *engine.Engine
	Revision  func() *store.Revision
	Gate      *access.Gate
	Telemetry *telemetry.Telemetry
	Shadow    *Shadow // nil if there is no candidate policy

	MaxSnapshotBytes int
	MaxInflightBytes int64
}

// Server is an [http.Handler].
type Server struct {
	Config
	router     chi.Router
	decide     door
	memory     budget
	explaining *dispatcher.Slots
	draining   atomic.Bool
}

// New returns a Server.
func New(config Config) *Server {
	s := &Server{Config: config, router: chi.NewRouter(), memory: budget{limit: config.MaxInflightBytes}}
	s.explaining = dispatcher.NewSlots(1, explanationsWaiting)
	s.decide = door{s, checkpoint(engine.NewRequest), envelope}
	r := s.router
	r.Method(http.MethodPost, "/v1/checkpoints/{checkpoint}", s.decide)
	r.Method(http.MethodPost, "/v1/checkpoints/{checkpoint}/resume", door{s, checkpoint(engine.NewResumeRequest), envelope})
	r.Method(http.MethodPost, "/v1/batch", door{s, batch, envelope})
	r.Method(http.MethodPost, "/v1/intercept", door{s, translated(agenthooks.Answer), agenthooks.Refuse})
	r.Method(http.MethodPost, "/beta/litellm_basic_guardrail_api", door{s, translated(litellm.Answer), litellm.Refuse})

	r.Post("/v1/checkpoints/{checkpoint}/explain", s.page(s.explained, access.Operate))
	r.Get("/v1/manifests", s.page(s.manifests, access.Decide, access.Operate))
	r.Get("/v1/activity", s.page(s.activity, access.Operate))
	metrics := s.Telemetry.Handler()
	r.Get("/metrics", s.page(func(x *exchange) { metrics.ServeHTTP(x.w, x.r) }, access.Metrics))
	r.Get("/openapi.yaml", func(w http.ResponseWriter, _ *http.Request) { send(w, http.StatusOK, "application/yaml", api.OpenAPI) })
	r.Get("/console", redirect("console/"))
	r.Get("/console/*", s.screened(console.Handler("/console/")))
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		r.MethodFunc(method, "/healthz", func(w http.ResponseWriter, _ *http.Request) { sendText(w, http.StatusOK, "ok") })
		r.MethodFunc(method, "/readyz", s.ready)
	}
	r.NotFound(misdirected(http.StatusNotFound, "there is no such route; see /openapi.yaml"))
	r.MethodNotAllowed(misdirected(http.StatusMethodNotAllowed, "this route does not take that method; decisions are asked for with POST"))

	s.Telemetry.Gauge("acsd_evaluations_in_flight", "Policy evaluations that are running.", func() float64 { return float64(s.Engine.Slots().InUse()) })
	s.Telemetry.Gauge("acsd_inflight_bytes", "Memory set aside for requests in flight.", func() float64 { return float64(s.memory.used.Load()) })
	return s
}

// Local returns the routes for one revision, with no authentication and no
// audit log, for a front door that runs its policies in its own process.
func Local(revision *store.Revision, settings engine.Settings) http.Handler {
	return New(Config{
		Engine: engine.New(settings), Revision: func() *store.Revision { return revision },
		Gate: &access.Gate{}, Telemetry: telemetry.New(nil),
		MaxSnapshotBytes: settings.MaxSnapshotBytes, MaxInflightBytes: DefaultInflightBytes,
	})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.draining.Load() {
		w.Header().Set("Connection", "close")
	}
	// Routing copies the request, which is a twentieth of what a small decision costs.
	name, ok := strings.CutPrefix(r.URL.Path, "/v1/checkpoints/")
	if ok && r.Method == http.MethodPost && slices.Contains(checkpoints.Names, name) {
		s.decide.serve(w, r, name)
		return
	}
	if r.Method != http.MethodPost { // a decision may wait long for annotators, so its time to be read starts when it is sent
		limitWriting(w)
	}
	s.router.ServeHTTP(w, r)
}

// Drain makes the server unready, and has each answer ask its client to reconnect.
func (s *Server) Drain() { s.draining.Store(true) }

// ready stays true with a broken manifest: every replica would have it, and the other manifests must go on serving.
func (s *Server) ready(w http.ResponseWriter, _ *http.Request) {
	switch {
	case s.draining.Load():
		sendText(w, http.StatusServiceUnavailable, "shutting down")
	case !s.Telemetry.Healthy():
		sendText(w, http.StatusServiceUnavailable, "the audit log cannot be written")
	default:
		sendText(w, http.StatusOK, "ok")
	}
}

// misdirected answers with a deny, in case a client with a wrong URL reads only the body.
func misdirected(status int, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		sendRefusal(w, refusal{status, verdict.RequestInvalid.Errorf("%s", message)})
	}
}
