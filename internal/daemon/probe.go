package daemon

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// Probe asks the server that was given this listen address whether it is ready. An image with no shell has no other way to.
func Probe(ctx context.Context, address string, overTLS bool) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	network, url := "tcp", "http://localhost/readyz"
	if path, unix := strings.CutPrefix(address, "unix:"); unix {
		network, address = "unix", path
	}
	if overTLS {
		url = "https://localhost/readyz"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{
		// Go dials loopback for an address such as :8484 or 0.0.0.0:8484.
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // nothing is sent, and the certificate is for another name
	}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if why, _ := io.ReadAll(io.LimitReader(response.Body, 200)); response.StatusCode != http.StatusOK {
		return fmt.Errorf("not ready: %q", strings.TrimSpace(string(why)))
	}
	return nil
}
