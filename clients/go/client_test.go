package acsd_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	acsd "acsd/clients/go"
)

const allow = `{"verdict":{"decision":"allow"}}`

var anyRequest = acsd.Request{Checkpoint: acsd.Input, Snapshot: map[string]any{"input": "hello"}}

// cases reads a table that the clients of every language must pass.
func cases[Case any](t testing.TB, name string) (table []Case) {
	t.Helper()
	text, err := os.ReadFile("../testdata/" + name)
	if err = errors.Join(err, json.Unmarshal(text, &table)); err != nil {
		t.Fatal(err)
	}
	return table
}

func connect(t testing.TB, config acsd.Config) *acsd.Client {
	t.Helper()
	client, err := acsd.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestAnswers(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for _, c := range cases[struct {
		Name, Body string
		Status     int
		Decision   acsd.Decision
		Nonsense   bool
	}](t, "answers.json") {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", elsewhere)
			answering(c.Status, c.Body)(w, r)
		})
		result := connect(t, acsd.Config{URL: url}).Decide(t.Context(), anyRequest)
		if result.Verdict.Decision != c.Decision || (result.Err != nil) != c.Nonsense {
			t.Errorf("%s: got %+v, %v", c.Name, result.Verdict, result.Err)
		}
	}
}

func TestRequestOnTheWire(t *testing.T) {
	const snapshot = `{"a":1.0,"a":123456789012345678901234567890,"b":"<\ud800>"}`
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		want := `{"intervention_point":"input","snapshot":` + snapshot + `,"manifest":"support","grant":"g"}`
		if string(body) != want || r.URL.Path != "/acs/v1/checkpoints/input/resume" || r.Header.Get("Authorization") != "Bearer secret" {
			t.Errorf("got %s %v %s", r.URL, r.Header, body)
		}
		w.Header().Set("ACS-Decision-Id", "d1")
		answering(200, allow)(w, r)
	})
	client := connect(t, acsd.Config{URL: url + "/acs/", Token: "secret\r\n", Manifest: "support"})
	result := client.Resume(t.Context(), acsd.Request{Checkpoint: acsd.Input, Snapshot: json.RawMessage(snapshot)}, "g\n")
	if !result.Permits() || result.DecisionID != "d1" || string(result.Raw) != allow {
		t.Errorf("got %+v", result)
	}
}

func TestBadConfig(t *testing.T) {
	for _, config := range []acsd.Config{
		{URL: "localhost:8484"},
		{URL: "unix:"},
		{URL: "http://"},
		{URL: "ftp://localhost"},
		{URL: "http://user:secret@localhost"},
		{URL: "http://localhost?x"},
		{Token: "secret\r\nX: y"},
	} {
		if _, err := acsd.New(config); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: got %v", config, err)
		}
	}
}

func TestUnixSocketUpThenDown(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: answering(200, allow)}}
	server.Start()
	client := connect(t, acsd.Config{URL: "unix:" + socket})
	up := client.Decide(t.Context(), anyRequest)
	server.Close()
	if down := client.Decide(t.Context(), anyRequest); !up.Permits() || down.Verdict.Reason != acsd.ReasonNoVerdict {
		t.Errorf("got %+v, then %+v", up, down)
	}
}

func TestTLS(t *testing.T) {
	server := httptest.NewTLSServer(answering(200, allow))
	defer server.Close()
	for trust, want := range map[*tls.Config]bool{server.Client().Transport.(*http.Transport).TLSClientConfig: true, nil: false} {
		if result := connect(t, acsd.Config{URL: server.URL, TLS: trust}).Decide(t.Context(), anyRequest); result.Permits() != want {
			t.Errorf("trusted %v: got %+v", want, result)
		}
	}
}

func TestTimeoutCoversTheBody(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for text := allow; r.Context().Err() == nil; text = " " {
			_, _ = io.WriteString(w, text)
			_ = http.NewResponseController(w).Flush()
			time.Sleep(5 * time.Millisecond)
		}
	})
	result := connect(t, acsd.Config{URL: url, Timeout: 50 * time.Millisecond}).Decide(t.Context(), anyRequest)
	if result.Permits() || !errors.Is(result.Err, context.DeadlineExceeded) {
		t.Errorf("got %+v", result)
	}
}

func TestStaleConnectionIsRetried(t *testing.T) {
	var requests atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
		answering(200, allow)(w, r)
	})
	client := connect(t, acsd.Config{URL: url})
	first, second := client.Decide(t.Context(), anyRequest), client.Decide(t.Context(), anyRequest)
	if !first.Permits() || !second.Permits() || requests.Load() != 3 {
		t.Errorf("not two allows from three requests, but %d requests", requests.Load())
	}
}

func TestBatch(t *testing.T) {
	const deny, bare = `{"verdict":{"decision":"deny"}}`, `{"verdict":{"decision":"transform"}}`
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{200, `{"results":[` + allow + `,` + bare + `]}`, "allow transform"},
		{200, `{"results":[` + bare + `,` + allow + `]}`, "deny allow"},
		{200, `{"results":[` + allow + `]}`, "deny deny"},
		{200, allow, "deny deny"},
		{500, `{"results":[` + allow + `,` + allow + `]}`, "deny deny"},
		{413, deny, "deny deny"},
	} {
		client := connect(t, acsd.Config{URL: serve(t, answering(c.status, c.body))})
		results := client.Batch(t.Context(), []acsd.Request{anyRequest, {Checkpoint: acsd.Input, Mode: acsd.EvaluateOnly}})
		if got := string(results[0].Verdict.Decision + " " + results[1].Verdict.Decision); got != c.want {
			t.Errorf("%d %s: got %s", c.status, c.body, got)
		}
	}
}

func TestManifests(t *testing.T) {
	const listing = `{"manifests":[{"name":"open"},{"name":"shut","tools":[]}]}`
	manifests, err := connect(t, acsd.Config{URL: serve(t, answering(200, listing))}).Manifests(t.Context())
	if err != nil || manifests[0].Tools != nil || manifests[1].Tools == nil {
		t.Errorf("got %+v, %v", manifests, err)
	}
	if _, err := connect(t, acsd.Config{URL: serve(t, answering(200, "{}"))}).Manifests(t.Context()); err == nil {
		t.Error("an empty object passed for a listing")
	}
}
