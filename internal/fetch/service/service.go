package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/http/httpguts"

	"acsd/internal/fetch"
	"acsd/internal/value"
)

const (
	defaultTimeoutMillis = 10_000
	maxTimeoutMillis     = 600_000
)

var (
	transportMembers = []string{"type", "url", "endpoint", "timeout_ms", "headers", "api_key", "api_key_env", "api_key_header"}

	errUnset = errors.New("the environment variable that holds the credential is not set")
)

// Authorizer adds a credential to a request that is otherwise complete.
type Authorizer func(request *http.Request, body []byte) error

// Service is somewhere to post JSON. It is immutable.
type Service struct {
	client    fetch.Client
	address   string
	header    http.Header
	timeout   time.Duration
	authorize Authorizer
}

// Service returns the service at an address, with the manifest's timeout_ms and headers.
func (m *Members) Service(client fetch.Client, address string, authorize Authorizer) *Service {
	if u, err := url.Parse(address); address != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "") {
		m.Problems.Add(m.Node("endpoint", "url", "base_url").Errorf("must be an http:// or https:// URL"))
	}
	timeout := m.Node("timeout_ms")
	millis, _ := timeout.Int64()
	if !m.Problems.Add(timeout.Positive()) && millis > maxTimeoutMillis {
		m.Problems.Add(timeout.Errorf("is over the limit of %d", maxTimeoutMillis))
	}
	return &Service{
		client: client, address: address, header: m.header(), authorize: authorize,
		timeout: time.Duration(cmp.Or(millis, defaultTimeoutMillis)) * time.Millisecond,
	}
}

func (m *Members) header() http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
	for name, node := range m.Object("headers").Entries() {
		if node.Kind() != value.StringKind || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(node.Str()) {
			m.Problems.Add(node.Errorf("must be an HTTP header, with one line of text as its value"))
		}
		header.Set(name, node.Str())
	}
	return header
}

// Key sends a key, if there is one, in the manifest's api_key_header or else the
// provider's usual one. With neither it is a bearer token.
func (m *Members) Key(key Secret, usualHeader string) Authorizer {
	name, prefix := cmp.Or(m.Text("api_key_header"), usualHeader), ""
	if name == "" {
		name, prefix = "Authorization", "Bearer "
	} else if !httpguts.ValidHeaderFieldName(name) {
		m.Problems.Add(m.Node("api_key_header").Errorf("must be the name of an HTTP header"))
	}
	return func(request *http.Request, _ []byte) error {
		secret, err := key.Reveal()
		if secret != "" {
			request.Header.Set(name, prefix+secret)
		}
		return err
	}
}

// Post sends JSON and returns the JSON of a successful answer, which may be up to maxBytes long.
// Its errors quote neither, nor a credential. A timeout is a [context.DeadlineExceeded].
func (s *Service) Post(ctx context.Context, body []byte, maxBytes int) (value.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.address, bytes.NewReader(body))
	if err != nil {
		return value.Value{}, errors.New("the service's URL is not valid")
	}
	request.Header = s.header.Clone()
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	if err := s.authorize(request, body); err != nil {
		return value.Value{}, err
	}
	// Asking changes nothing, so net/http may send the request again if an idle connection turns out to be closed.
	// The empty entry says so, and is not sent.
	request.Header["Idempotency-Key"] = request.Header.Values("Idempotency-Key")
	response, err := s.client.Do(request, maxBytes)
	if err != nil || !response.OK() {
		return value.Value{}, cmp.Or(err, response.Err())
	}
	answer, err := value.Parse(bytes.TrimPrefix(response.Body, []byte("\uFEFF")))
	if errors.Is(err, value.ErrLimit) {
		return value.Value{}, fetch.ErrTooLarge
	} else if err != nil {
		return value.Value{}, errors.New("the response is not valid JSON")
	}
	return answer, nil
}
