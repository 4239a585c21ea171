// Package server is acsd's HTTP front door.
package server

import (
	"io"
	"net/http"

	"github.com/go-chi/chi/v5"

	"acsd/internal/checkpoints"
	"acsd/internal/engine"
	"acsd/internal/store"
	"acsd/internal/verdict"
)

// Local returns the decision routes for one revision, with no authentication
// and no telemetry, for a front door that runs its policies in its own process.
func Local(revision *store.Revision, settings engine.Settings) http.Handler {
	decider := engine.New(settings)
	router := chi.NewRouter()
	router.Get("/readyz", func(http.ResponseWriter, *http.Request) {})
	router.Post("/v1/checkpoints/{checkpoint}", func(w http.ResponseWriter, r *http.Request) {
		var request engine.Request
		body, _ := io.ReadAll(r.Body)
		envelope, err := engine.ParseBody(body)
		if err == nil {
			request, err = engine.NewRequest(chi.URLParam(r, "checkpoint"), envelope)
		}
		w.Header().Set("Content-Type", "application/json")
		result := checkpoints.Fail(err, verdict.RequestInvalid)
		if err == nil {
			result = decider.Decide(r.Context(), revision, &request).Result
		} else {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = w.Write(result.AppendJSON(nil, r.URL.Query().Get("policy_input") == "true"))
	})
	return router
}
