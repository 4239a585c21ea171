package host

import (
	"io"
	"net/http"
	"net/http/httptest"
)

// inProcess hands requests straight to the server's routes, so that local
// policies are asked, and answer, exactly as remote ones are.
type inProcess struct{ routes http.Handler }

func (p inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	w := httptest.NewRecorder()
	p.routes.ServeHTTP(w, r)
	return &http.Response{StatusCode: w.Code, Header: w.Header(), Body: io.NopCloser(w.Body), ContentLength: int64(w.Body.Len())}, nil
}
