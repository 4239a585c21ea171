package daemon

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"acsd/internal/access"
	"acsd/internal/acsdtest"
)

var must = acsdtest.Must

type running struct {
	address    string
	audit, log acsdtest.Output
	stop       func() error
}

var addressInLog = regexp.MustCompile(`"address":"([^"]+)"`)

func start(t *testing.T, change func(*Settings)) (*running, error) {
	root := acsdtest.Files{"manifest.yaml": acsdtest.Manifest("input"), "policy/p.rego": acsdtest.DenyIf("x == 1")}.Write(t, t.TempDir())
	settings := Settings{Listen: "127.0.0.1:0", Policies: root, AuditLog: "-", MaxConnections: 100, Engine: acsdtest.Settings()}
	change(&settings)
	ctx, cancel := context.WithCancel(t.Context())
	r, ended := &running{}, make(chan error, 1)
	go func() { ended <- Run(ctx, settings, Process{Stdout: &r.audit, Stderr: &r.log}) }()
	r.stop = sync.OnceValue(func() error { cancel(); return <-ended })
	t.Cleanup(func() { _ = r.stop() })
	acsdtest.Eventually(t, "it started or ended", func() bool { return len(ended) > 0 || addressInLog.MatchString(r.log.String()) })
	if len(ended) > 0 {
		return nil, r.stop()
	}
	r.address = addressInLog.FindStringSubmatch(r.log.String())[1]
	return r, nil
}

// decide returns the status of a harmless request, or the error.
func decide(client *http.Client, base string) (int, error) {
	request, _ := http.NewRequestWithContext(context.Background(), http.MethodPost, base+"/v1/checkpoints/input", strings.NewReader(`{"snapshot":{"x":0}}`))
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.ReadAll(response.Body)
	return response.StatusCode, err
}

type certificate struct {
	tls.Certificate
	certPEM, keyPEM string
}

// issue makes a certificate for 127.0.0.1 that is its own authority if it has no parent.
func issue(t *testing.T, name string, lasts time.Duration, parent *certificate) *certificate {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: time.Now().Add(lasts), IsCA: parent == nil, BasicConstraintsValid: true,
	}
	issuer, issuerKey := template, any(private)
	if parent != nil {
		issuer, issuerKey = parent.Leaf, parent.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, public, issuerKey)
	must(t, err)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	c := &certificate{
		certPEM: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		keyPEM:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
	c.Certificate, err = tls.X509KeyPair([]byte(c.certPEM), []byte(c.keyPEM))
	must(t, err)
	return c
}

func trusting(authority, identity *certificate) *http.Client {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(authority.Leaf)
	if identity != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &identity.Certificate, nil }
	}
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true, ForceAttemptHTTP2: true}}
}

func TestMutualTLSWithRotation(t *testing.T) {
	dir := t.TempDir()
	install := func(authority *certificate, lasts time.Duration) {
		server := issue(t, "acsd", lasts, authority)
		acsdtest.Files{"cert": server.certPEM, "key": server.keyPEM, "ca": authority.certPEM}.Write(t, dir)
	}
	withTLS := func(s *Settings) {
		s.Access = access.Settings{TLSCert: dir + "/cert", TLSKey: dir + "/key", TLSClientCA: dir + "/ca"}
	}
	first, second := issue(t, "first", time.Hour, nil), issue(t, "second", time.Hour, nil)
	install(first, -time.Hour)
	if _, err := start(t, withTLS); !strings.Contains(fmt.Sprint(err), "expired") {
		t.Errorf("with an expired certificate: %v", err)
	}
	install(first, time.Hour)
	r, err := start(t, withTLS)
	must(t, err)
	base := "https://" + r.address
	must(t, Probe(t.Context(), r.address, true))
	for name, c := range map[string]struct {
		identity *certificate
		status   int
	}{
		"valid": {issue(t, "agent-7", time.Hour, first), 200}, "none": {nil, 401},
		"expired": {issue(t, "late", -time.Hour, first), 0}, "foreign": {issue(t, "stranger", time.Hour, second), 0},
	} {
		if status, err := decide(trusting(first, c.identity), base); status != c.status {
			t.Errorf("%s: %d %v", name, status, err)
		}
	}
	install(second, time.Hour)
	rotated := trusting(second, issue(t, "agent-8", time.Hour, second))
	acsdtest.Eventually(t, "the new certificates served", func() bool { status, _ := decide(rotated, base); return status == 200 })
	if status, _ := decide(trusting(second, issue(t, "agent-7", time.Hour, first)), base); status != 0 {
		t.Errorf("the old authority still gets %d", status)
	}
	if must(t, r.stop()); !strings.Contains(r.audit.String(), `"caller":"agent-7"`) {
		t.Errorf("audit: %s", r.audit.String())
	}
}

func TestAUnixSocketReplacesOnlyAStaleOne(t *testing.T) {
	dir, err := os.MkdirTemp("", "acsd") // a socket's path must be short
	must(t, err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "s")
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	must(t, err)
	stale.SetUnlinkOnClose(false)
	must(t, stale.Close())
	onSocket := func(s *Settings) { s.Listen = "unix:" + path }
	_, err = start(t, onSocket)
	must(t, err)
	if _, err := start(t, onSocket); err == nil {
		t.Error("a second server took a live socket")
	}
	must(t, Probe(t.Context(), "unix:"+path, false))
}

func TestStoppingUnderLoadAnswersAndAuditsEveryAcceptedRequest(t *testing.T) {
	r, err := start(t, func(s *Settings) { s.DrainDelay = 300 * time.Millisecond })
	must(t, err)
	var answered atomic.Int64
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			// One connection each, so that any error but a refused redial is a dropped request.
			var dialed atomic.Bool
			client := &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				if dialed.Swap(true) {
					return nil, os.ErrClosed
				}
				return new(net.Dialer).DialContext(ctx, network, address)
			}}}
			for {
				status, err := decide(client, "http://"+r.address)
				if status != http.StatusOK {
					if !strings.Contains(fmt.Sprint(err), os.ErrClosed.Error()) {
						t.Errorf("dropped: %d %v", status, err)
					}
					return
				}
				answered.Add(1)
			}
		})
	}
	acsdtest.Eventually(t, "there was load", func() bool { return answered.Load() > 200 })
	go func() { _ = r.stop() }()
	acsdtest.Eventually(t, "it was unready", func() bool { return Probe(t.Context(), r.address, false) != nil })
	clients.Wait()
	must(t, r.stop())
	if lines := strings.Count(r.audit.String(), "\n"); int64(lines) != answered.Load() {
		t.Errorf("%d audit lines for %d answers", lines, answered.Load())
	}
}

func TestBudgetsFitASmallContainer(t *testing.T) {
	for _, limit := range []int64{64 << 20, 256 << 20, 1 << 30, 64 << 30} {
		s := Settings{Engine: acsdtest.Settings()}
		s.fit(limit)
		if total := s.MaxInflightBytes + int64(s.Engine.Evaluations()*s.Engine.MaxEvalMemoryBytes); total > limit || s.Engine.Evaluations() < 2 {
			t.Errorf("in %d bytes: %+v", limit, s)
		}
	}
}

func TestTheShadowRootMustBeOnDisk(t *testing.T) {
	for root, valid := range map[string]bool{"candidate": true, "https://localhost/root.tar.gz": false} {
		settings := Settings{Shadow: root, MaxConnections: 1, Engine: acsdtest.Settings()}
		if err := settings.Validate(); (err == nil) != valid {
			t.Errorf("%s: %v", root, err)
		}
	}
}
