// Package acsd is the Go client of acsd, the server that decides what an AI
// agent may do. [Client] asks for verdicts and [Guard] enforces them. A server
// that is down, slow or talking nonsense gives a deny, never an error to forget.
package acsd

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// DefaultURL is where acsd serve listens unless told otherwise.
	DefaultURL = "http://127.0.0.1:8484"
	// DefaultTimeout leaves room for the server's own limit of two seconds.
	DefaultTimeout = 5 * time.Second

	// An answer can hold the server's largest snapshot four times.
	maxAnswerBytes = 128 << 20
)

// Config says how to reach a server. Every field is optional.
type Config struct {
	URL      string        // http://HOST:PORT, https://HOST:PORT, either with a path prefix, or unix:PATH
	Token    string        // sent as a bearer token
	Manifest string        // the name of a loaded manifest; "" is the server's default
	Timeout  time.Duration // for a whole call, from dialling to the last byte
	TLS      *tls.Config

	// Transport replaces the client's own connection pool, and with it TLS and unix:PATH.
	Transport http.RoundTripper
}

// Client asks one server for verdicts. It is safe to share, and keeps its connections alive.
type Client struct {
	config Config
}

// New returns a Client. It does not connect.
func New(config Config) (*Client, error) {
	config.URL = cmp.Or(config.URL, DefaultURL)
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	config.Token = strings.TrimSpace(config.Token)
	if strings.ContainsFunc(config.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token must be one word of printable ASCII")
	}

	// The pool ignores HTTP_PROXY, which in an agent's environment is meant for its tools.
	pool := &http.Transport{TLSClientConfig: config.TLS, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, DisableCompression: true}
	if socket, ok := strings.CutPrefix(config.URL, "unix:"); ok && socket != "" {
		config.URL = "http://localhost"
		pool.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}
	}
	base, err := url.Parse(config.URL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.User != nil || strings.ContainsAny(config.URL, "?#") {
		return nil, errors.New("the URL of acsd must be http://HOST:PORT, https://HOST:PORT or unix:PATH")
	}
	config.URL = strings.TrimRight(config.URL, "/")
	if config.Transport == nil {
		config.Transport = pool
	}
	return &Client{config: config}, nil
}

// Close drops the idle connections. The client stays usable.
func (c *Client) Close() {
	(&http.Client{Transport: c.config.Transport}).CloseIdleConnections()
}

// answer is an HTTP response, read to its end.
type answer struct {
	status int
	header http.Header
	body   []byte
}

// exchange goes straight to the transport, so that no redirect is followed.
func (c *Client) exchange(ctx context.Context, method, path string, body []byte) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.config.URL+path, bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	// Deciding changes nothing, so net/http may resend when a pooled connection has gone stale.
	request.Header["Idempotency-Key"] = nil
	if c.config.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.config.Token)
	}
	response, err := c.config.Transport.RoundTrip(request)
	if err != nil {
		return answer{}, fmt.Errorf("acsd did not answer: %w", cmp.Or(ctx.Err(), err))
	}
	defer response.Body.Close()
	received := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), maxAnswerBytes)+bytes.MinRead))
	_, err = received.ReadFrom(http.MaxBytesReader(nil, response.Body, maxAnswerBytes))
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return answer{}, fmt.Errorf("acsd did not finish its answer: %w", err)
	}
	return answer{response.StatusCode, response.Header, received.Bytes()}, nil
}
