package server

import (
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"
	"go.uber.org/zap/zapcore"

	"acsd/internal/access"
	"acsd/internal/telemetry"
)

// page returns a route that decides nothing, for callers with one of the scopes.
func (s *Server) page(serve func(*exchange), scopes ...access.Scope) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		x := s.exchange(w, r, chi.URLParam(r, "checkpoint"))
		defer x.reserved.release()
		if err := x.admit(scopes...); err != nil {
			sendRefusal(w, err)
			return
		}
		serve(x)
	}
}

// screened returns a route for files that hold no data, which a browser must load before it can send a token.
func (s *Server) screened(files http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := s.Gate.Screen(r); err != nil {
			sendRefusal(w, unwelcome(err))
			return
		}
		files.ServeHTTP(w, r)
	}
}

// redirect keeps its location relative, so that it holds behind a proxy's prefix.
func redirect(location string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", location)
		w.WriteHeader(http.StatusFound)
	}
}

type manifestStatus struct {
	Name        string   `json:"name"`
	Revision    string   `json:"revision"`
	Status      string   `json:"status"`
	Error       string   `json:"error,omitempty"`
	Version     string   `json:"version,omitempty"`
	Checkpoints []string `json:"checkpoints"`
	Tools       []string `json:"tools,omitzero"`
}

func (s *Server) manifests(x *exchange) {
	list := []manifestStatus{}
	for _, name := range x.revision.Names() {
		m := x.revision.Manifests[name]
		if !x.caller.CanUse(name) {
			continue
		}
		status := manifestStatus{Name: name, Revision: m.Revision, Status: m.Status(), Checkpoints: []string{}}
		if m.Err != nil && x.caller.Can(access.Operate) {
			status.Error = m.Err.Error()
		}
		if m.Runtime != nil {
			status.Version, status.Checkpoints = m.Runtime.Version, m.Runtime.Bound()
			if tools, enforced := m.Runtime.Catalog(); enforced {
				status.Tools = append([]string{}, tools...)
			}
		}
		list = append(list, status)
	}
	sendObject(x.w, map[string]any{"revision": x.revision.ID, "manifests": list})
}

func (s *Server) activity(x *exchange) {
	counts := slices.DeleteFunc(s.Telemetry.Counts(), func(c telemetry.Count) bool { return !x.caller.CanUse(c.Manifest) })
	recent := []map[string]any{}
	for _, record := range s.Telemetry.Recent() {
		if x.caller.CanUse(record.Manifest) {
			line := zapcore.NewMapObjectEncoder()
			line.AddString("time", record.Time.UTC().Format(time.RFC3339Nano))
			_ = record.MarshalLogObject(line) // never fails
			recent = append(recent, line.Fields)
		}
	}
	sendObject(x.w, map[string]any{"counts": counts, "recent": recent})
}
