package access

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"acsd/internal/source"
)

// parseTLS builds the server's configuration from a certificate, its key and, for mutual TLS, the clients' authorities.
func parseTLS(contents [][]byte) (*tls.Config, error) {
	pair, err := tls.X509KeyPair(source.Text(contents[0]), source.Text(contents[1]))
	if err != nil {
		return nil, err
	}
	if time.Now().After(pair.Leaf.NotAfter) {
		return nil, fmt.Errorf("the certificate expired at %s", pair.Leaf.NotAfter.Format(time.RFC3339))
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}
	if len(contents) > 2 {
		// Probes have no certificate, so the handshake lets them in and Admit turns away the rest.
		config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
		config.SessionTicketsDisabled = true // a resumed session would outlive the authority that vouched for it
		if !config.ClientCAs.AppendCertsFromPEM(source.Text(contents[2])) {
			return nil, errors.New("--tls-client-ca holds no certificate in PEM")
		}
	}
	return config, nil
}

// certifiedName returns the name in a verified client certificate that is still valid.
func certifiedName(state *tls.ConnectionState) (string, bool) {
	if state == nil || len(state.VerifiedChains) == 0 {
		return "", false
	}
	leaf := state.VerifiedChains[0][0]
	name := leaf.Subject.String()
	switch {
	case len(leaf.URIs) > 0:
		name = leaf.URIs[0].String()
	case leaf.Subject.CommonName != "":
		name = leaf.Subject.CommonName
	case len(leaf.DNSNames) > 0:
		name = leaf.DNSNames[0]
	}
	return name, time.Now().Before(leaf.NotAfter) // a connection can outlive its certificate
}
