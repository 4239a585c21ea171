// Package fetchtest gives tests a [fetch.Client] that can reach nothing but their own server.
package fetchtest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"acsd/internal/fetch"
)

// Serve starts an HTTPS server on loopback. The client connects to it whatever host a URL names.
func Serve(t testing.TB, handler http.HandlerFunc) fetch.Client {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	transport, _ := server.Client().Transport.(*http.Transport)
	transport.TLSClientConfig.ServerName = "example.com" // the name on httptest's certificate
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	return fetch.Client{Transport: transport}
}

// Files is [Serve] for fixed content, by URL path.
func Files(t testing.TB, files map[string]string) fetch.Client {
	return Serve(t, func(w http.ResponseWriter, r *http.Request) {
		content, found := files[r.URL.Path]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte(content))
	})
}

// Pin returns the sha256 member that pins content.
func Pin(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
