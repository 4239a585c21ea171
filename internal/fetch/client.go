// Package fetch is acsd's one way out to the network: a bounded HTTP client,
// and on it the pinned HTTPS downloads of specification section 2.2.
package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"syscall"
	"time"
)

// ErrTooLarge marks a response body that is over its limit.
var ErrTooLarge = errors.New("the response is over the limit")

// Client sends exactly the requests it is given. It follows no redirect, keeps
// no cookie and adds no credential. The zero Client is ready to use.
type Client struct {
	// Transport, if set, replaces the pool of connections that all Clients share.
	Transport http.RoundTripper
}

// Response is an answer that has been read whole.
type Response struct {
	Status int
	Header http.Header
	Body   []byte // empty unless OK
}

// OK reports whether the status is a success.
func (r Response) OK() bool { return r.Status/100 == 2 }

// Err returns nil for a success, and otherwise an error that names the status.
func (r Response) Err() error {
	if r.OK() {
		return nil
	}
	return fmt.Errorf("the server answered %d %s", r.Status, http.StatusText(r.Status))
}

var sharedTransport = sync.OnceValue(func() http.RoundTripper {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    10 * time.Second,
		IdleConnTimeout:        90 * time.Second,
		MaxIdleConnsPerHost:    256, // annotators are called as often as decisions are asked for
		MaxResponseHeaderBytes: 256 << 10,
	}
})

// Do sends a request, which its context must bound, and reads at most maxBytes
// of a successful answer, counted after decompression. The text of its errors
// holds nothing of the URL or the answer, so it is safe to show.
func (c Client) Do(request *http.Request, maxBytes int) (Response, error) {
	transport := c.Transport
	if transport == nil {
		transport = sharedTransport()
	}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return Response{}, describe(request.Context(), err)
	}
	defer answer.Body.Close()
	response := Response{Status: answer.StatusCode, Header: answer.Header}
	if !response.OK() {
		return response, nil
	}
	if answer.ContentLength <= int64(maxBytes) {
		// A server may end its body cleanly when it sees that we have given up, so the context decides too.
		response.Body, err = io.ReadAll(io.LimitReader(answer.Body, int64(maxBytes)+1))
		if err != nil || request.Context().Err() != nil {
			return Response{}, describe(request.Context(), err)
		}
	}
	if max(answer.ContentLength, int64(len(response.Body))) > int64(maxBytes) {
		return Response{}, fmt.Errorf("%w of %d bytes", ErrTooLarge, maxBytes)
	}
	return response, nil
}

// failure hides the text of its cause, which net/http fills with addresses and with bytes that the peer sent.
type failure struct {
	text  string
	cause error
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.cause }

func describe(ctx context.Context, err error) error {
	_, unresolved := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	timeout, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return failure{"the request was cancelled", context.Canceled}
	case ctx.Err() != nil || timeout != nil && timeout.Timeout():
		return failure{"the server did not answer in time", context.DeadlineExceeded}
	case unresolved:
		return failure{"the server's name does not resolve", err}
	case untrusted:
		return failure{"the server's certificate is not trusted, has expired or is for another name", err}
	case errors.Is(err, syscall.ECONNREFUSED):
		return failure{"the server refused the connection", err}
	default:
		return failure{"the connection failed, or the server does not speak this protocol", err}
	}
}

// Display returns a URL without the parts that often hold a secret: its user and its query.
func Display(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}
