// Package host gives the commands that enforce verdicts their client, whether
// the policies run in a server or in the command's own process.
package host

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"time"

	acsd "acsd/clients/go"
	"acsd/internal/engine"
	"acsd/internal/server"
	"acsd/internal/source"
	"acsd/internal/store"
)

// Options say where verdicts come from. Commands embed them as flags.
type Options struct {
	URL           string        `placeholder:"URL" help:"A running acsd: http://HOST:PORT, https://HOST:PORT or unix:PATH. By default, http://127.0.0.1:8484."`
	Policies      string        `placeholder:"PATH" help:"Decide in this process, from a policy root."`
	DefaultPolicy bool          `help:"Decide in this process, from the embedded default policy."`
	Manifest      string        `placeholder:"NAME" help:"The manifest to ask, if not the default one."`
	Agent         string        `placeholder:"ID" help:"What policies see as envelope.agent.id."`
	NoAsk         bool          `help:"Treat an escalation as a deny, instead of asking the user."`
	Deadline      time.Duration `default:"10s" help:"Deny if there is no verdict by then."`

	TokenFile  string `group:"With a server" placeholder:"FILE" help:"A file that holds the token. Without one, the value of ACSD_TOKEN."`
	ServerCA   string `group:"With a server" name:"server-ca" placeholder:"FILE" help:"Trust only these authorities for the server's certificate."`
	ClientCert string `group:"With a server" placeholder:"FILE" help:"A certificate to present to the server."`
	ClientKey  string `group:"With a server" placeholder:"FILE" help:"The key of that certificate."`

	Settings engine.Settings `group:"With policies in this process" embed:""`
}

// InProcess reports whether the policies run in this process.
func (o Options) InProcess() bool { return o.Policies != "" || o.DefaultPolicy }

// Connect returns the client. It loads policies, but does not dial a server.
func (o Options) Connect(ctx context.Context) (*acsd.Client, error) {
	if o.InProcess() && o.URL != "" || o.Policies != "" && o.DefaultPolicy {
		return nil, errors.New("give only one of --url, --policies and --default-policy; each also reads its ACSD_ variable")
	}
	if o.Deadline <= 0 {
		return nil, errors.New("--deadline must be above zero")
	}
	config := acsd.Config{URL: o.URL, Manifest: o.Manifest, Timeout: o.Deadline}
	if o.InProcess() {
		revision, err := store.Load(ctx, o.Policies, o.Settings.StoreOptions())
		if err != nil {
			return nil, err
		}
		config.Transport = inProcess{server.Local(revision, o.Settings)}
		return acsd.New(config)
	}
	var tokenErr, tlsErr error
	config.Token, tokenErr = o.token()
	config.TLS, tlsErr = o.tls()
	if err := cmp.Or(tokenErr, tlsErr); err != nil {
		return nil, err
	}
	return acsd.New(config)
}

// token has no flag, because any user of the machine can read a command line.
func (o Options) token() (string, error) {
	if o.TokenFile == "" {
		return os.Getenv("ACSD_TOKEN"), nil
	}
	data, err := os.ReadFile(o.TokenFile)
	if err != nil {
		return "", fmt.Errorf("--token-file: %w", err)
	}
	return string(source.Text(data)), nil
}

func (o Options) tls() (*tls.Config, error) {
	config := &tls.Config{}
	if o.ServerCA != "" {
		data, err := os.ReadFile(o.ServerCA)
		if err != nil {
			return nil, fmt.Errorf("--server-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(source.Text(data)) {
			return nil, fmt.Errorf("--server-ca: %s holds no PEM certificate", o.ServerCA)
		}
	}
	if o.ClientCert != "" || o.ClientKey != "" {
		certificate, err := tls.LoadX509KeyPair(o.ClientCert, o.ClientKey)
		if err != nil {
			return nil, fmt.Errorf("--client-cert and --client-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
