package access

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"go.uber.org/zap"
)

// Settings are the flags that say who may call.
type Settings struct {
	Tokens               string `placeholder:"FILE" help:"Require a bearer token from this file, which acsd token writes."`
	TLSCert              string `name:"tls-cert" placeholder:"FILE" and:"tls" help:"Serve TLS with this certificate chain, in PEM."`
	TLSKey               string `name:"tls-key" placeholder:"FILE" and:"tls" help:"The private key of --tls-cert."`
	TLSClientCA          string `name:"tls-client-ca" placeholder:"FILE" help:"Require a client certificate from one of these authorities."`
	AllowUnauthenticated bool   `help:"Serve callers beyond loopback, or behind a proxy, with no token or certificate."`
}

// Why a caller is turned away.
var (
	ErrUnauthenticated = errors.New("not authenticated")
	ErrForbidden       = errors.New("forbidden")
)

const (
	refreshEvery = 500 * time.Millisecond
	// tokenGrace is short because the broken edit may have been meant to revoke a token.
	tokenGrace = 5 * time.Second
)

var anyone = &Caller{Scopes: Scopes, Manifests: []string{AnyManifest}}

// Gate authenticates requests. The zero Gate lets anyone do anything.
type Gate struct {
	tokens                 *reloading[tokens]
	tls                    *reloading[tls.Config]
	mutual                 bool
	checkOrigin, checkHost bool
	address                string // of the listener, which is the usual Host
}

// NewGate returns the Gate for a listener. It refuses to leave one beyond loopback open by accident.
func NewGate(s Settings, listener net.Addr) (*Gate, error) {
	g := &Gate{mutual: s.TLSClientCA != "", address: listener.String()}
	if s.Tokens != "" {
		g.tokens = &reloading[tokens]{paths: []string{s.Tokens}, grace: tokenGrace, parse: func(contents [][]byte) (*tokens, error) {
			parsed, err := parseTokens(s.Tokens, contents[0])
			return &parsed, err
		}}
		if err := g.tokens.load(); err != nil {
			return nil, err
		}
	}
	if s.TLSCert != "" {
		g.tls = &reloading[tls.Config]{paths: []string{s.TLSCert, s.TLSKey}, parse: parseTLS}
		if g.mutual {
			g.tls.paths = append(g.tls.paths, s.TLSClientCA)
		}
		if err := g.tls.load(); err != nil {
			return nil, fmt.Errorf("TLS: %w", err)
		}
	} else if g.mutual {
		return nil, errors.New("--tls-client-ca needs --tls-cert and --tls-key")
	}
	address, tcp := listener.(*net.TCPAddr)
	g.checkOrigin = g.tokens == nil // a browser sends a client certificate unasked, but never a token
	g.checkHost = tcp && g.tokens == nil && !g.mutual && !s.AllowUnauthenticated
	if g.checkHost && !address.IP.IsLoopback() {
		return nil, fmt.Errorf("anyone who can reach %s could use it; give --tokens or --tls-client-ca, or else --allow-unauthenticated", listener)
	}
	return g, nil
}

// TLS returns the listener's configuration, or nil for plain HTTP.
func (g *Gate) TLS() *tls.Config {
	if g.tls == nil {
		return nil
	}
	return &tls.Config{
		MinVersion:         tls.VersionTLS12,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return g.tls.current.Load(), nil },
	}
}

// Follow takes up changes to the token file and the certificates until ctx ends.
func (g *Gate) Follow(ctx context.Context, log *zap.Logger) {
	for g.tokens != nil || g.tls != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(refreshEvery):
			g.tokens.refresh(log)
			g.tls.refresh(log)
		}
	}
}

// Screen turns away a web page that tries to use a browser's place inside the network.
func (g *Gate) Screen(r *http.Request) error {
	if g.checkHost && r.Host != g.address && !isLoopbackHost(r.Host) {
		return fmt.Errorf("%w: without authentication, the Host header must be localhost or a loopback address", ErrForbidden)
	}
	if g.checkOrigin && isCrossOrigin(r) {
		return fmt.Errorf("%w: without a token, a page from another origin cannot call this server", ErrForbidden)
	}
	return nil
}

// Admit returns who sent r. Its error is [ErrUnauthenticated] or [ErrForbidden].
func (g *Gate) Admit(r *http.Request) (*Caller, error) {
	if err := g.Screen(r); err != nil {
		return nil, err
	}
	name, certified := certifiedName(r.TLS)
	switch {
	case g.mutual && !certified:
		return nil, fmt.Errorf("%w: a valid client certificate is required", ErrUnauthenticated)
	case g.tokens != nil:
		return g.bearer(r.Header.Get("Authorization"))
	case g.mutual:
		return &Caller{Name: name, Scopes: []Scope{Decide, Inline, Metrics}, Manifests: anyone.Manifests}, nil
	default:
		return anyone, nil
	}
}

func (g *Gate) bearer(authorization string) (*Caller, error) {
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, fmt.Errorf("%w: send a token as Authorization: Bearer", ErrUnauthenticated)
	}
	known := g.tokens.current.Load()
	if known == nil {
		return nil, fmt.Errorf("%w: the server's token file does not load", ErrUnauthenticated)
	}
	h := (*known)[sha256.Sum256([]byte(strings.TrimSpace(token)))]
	if h == nil || !h.expires.IsZero() && time.Now().After(h.expires) {
		return nil, fmt.Errorf("%w: the token is unknown or has expired", ErrUnauthenticated)
	}
	return &h.Caller, nil
}

// isLoopbackHost defeats DNS rebinding, in which a foreign name comes to resolve to loopback.
func isLoopbackHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

func isCrossOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		return origin != "http://"+r.Host && origin != "https://"+r.Host
	}
	site := r.Header.Get("Sec-Fetch-Site")
	followedLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate"
	return (site == "cross-site" || site == "same-site") && !followedLink
}
