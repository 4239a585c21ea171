package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"acsd/internal/access"
	"acsd/internal/checkpoints"
	"acsd/internal/dispatcher"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// writeTimeout is how long a client may take to read an answer.
const writeTimeout = 30 * time.Second

// refusal is a failure that stops a request before the pipeline, with the status that says so.
type refusal struct {
	status int
	error
}

func (r refusal) Unwrap() error { return r.error }

// malformed is the refusal of a request that could not be read.
func malformed(err error) error {
	if errors.Is(err, value.ErrLimit) {
		return refusal{http.StatusRequestEntityTooLarge, err}
	}
	return refusal{http.StatusBadRequest, err}
}

// unwelcome is the refusal of a caller.
func unwelcome(err error) error {
	if errors.Is(err, access.ErrUnauthenticated) {
		return refusal{http.StatusUnauthorized, verdict.RequestInvalid.Errorf("%w", err)}
	}
	return refusal{http.StatusForbidden, verdict.RequestInvalid.Errorf("%w", err)}
}

// statusOf is 200 whenever the runtime reached a verdict, even a fail-closed one.
func statusOf(err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status
	}
	if errors.Is(err, dispatcher.ErrBusy) {
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}

func envelope(result checkpoints.Result) []byte { return result.AppendJSON(nil, false) }

// jsonType is shared between answers, and never changed.
var jsonType = []string{"application/json"}

func sendJSON(w http.ResponseWriter, status int, body []byte) {
	header := w.Header()
	header["Content-Type"] = jsonType
	switch status {
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	}
	write(w, status, append(body, '\n'))
}

func sendObject(w http.ResponseWriter, object any) {
	body, err := json.Marshal(object)
	if err != nil {
		sendRefusal(w, refusal{http.StatusInternalServerError, err})
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	sendJSON(w, http.StatusOK, body)
}

func sendRefusal(w http.ResponseWriter, err error) {
	sendJSON(w, statusOf(err), envelope(checkpoints.Fail(err, verdict.RequestInvalid)))
}

func sendText(w http.ResponseWriter, status int, line string) {
	send(w, status, "text/plain; charset=utf-8", []byte(line+"\n"))
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	write(w, status, body)
}

// write has nobody to tell of a failure, since the client has gone.
func write(w http.ResponseWriter, status int, body []byte) {
	const buffered = 2048 // net/http counts a body this short itself, and sends it after the handler returns
	if len(body) > buffered {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		limitWriting(w)
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) //nolint:gosec // never HTML
}

func limitWriting(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // fails only where there is no connection
}
