package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	acsd "acsd/clients/go"
)

//go:embed manifest.yaml revoked.yaml policy
var policy embed.FS

// Office stands in for the people who run acsd and approve refunds. It works
// through the acsd command, in a directory of its own.
type Office struct{ binary, dir string }

// withACSD calls use with an office and a running acsd, and then removes both.
func withACSD(ctx context.Context, use func(context.Context, *Office, *acsd.Client)) error {
	dir, err := os.MkdirTemp("", "refund")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary, err := findACSD(ctx, dir)
	if err != nil {
		return err
	}
	office, err := NewOffice(ctx, binary, dir)
	if err != nil {
		return err
	}
	client, stop, err := office.Serve(ctx, "acsd.sock")
	if err != nil {
		return err
	}
	defer stop()
	use(ctx, office, client)
	return nil
}

// findACSD returns $ACSD_BIN, or builds acsd in dir.
func findACSD(ctx context.Context, dir string) (string, error) {
	if binary := os.Getenv("ACSD_BIN"); binary != "" {
		return filepath.Abs(binary)
	}
	binary := filepath.Join(dir, "acsd")
	_, err := output(exec.CommandContext(ctx, "go", "build", "-o", binary, "acsd/cmd/acsd")) //nolint:gosec // our own directory
	return binary, err
}

// NewOffice makes an approver's key, and a copy of the policy that trusts it.
func NewOffice(ctx context.Context, binary, dir string) (*Office, error) {
	o := &Office{binary: binary, dir: dir}
	if _, err := output(o.command(ctx, "approve", "--new-key", "desk")); err != nil {
		return nil, err
	}
	if err := os.CopyFS(o.path("root"), policy); err != nil {
		return nil, err
	}
	manifest, _ := policy.ReadFile("manifest.yaml") // it is embedded
	manifest = bytes.Replace(manifest, []byte("keys: []"), []byte("keys: [desk.pub]"), 1)
	return o, errors.Join(
		os.WriteFile(o.path("root/manifest.yaml"), manifest, 0o600),
		os.Rename(o.path("desk.pub"), o.path("root/desk.pub")),
	)
}

// Serve starts an acsd on a socket with that name, and returns once it answers.
func (o *Office) Serve(ctx context.Context, name string) (client *acsd.Client, stop func(), err error) {
	if client, err = acsd.New(acsd.Config{URL: "unix:" + o.path(name)}); err != nil {
		return nil, nil, err
	}
	var log bytes.Buffer
	server := o.command(ctx, "serve", "--policies", "root", "--listen", "unix:"+name, "--audit-log", "off")
	server.Stderr = &log
	if err := server.Start(); err != nil {
		return nil, nil, err
	}
	stop = func() {
		_ = server.Process.Kill() // it may have ended already
		_ = server.Wait()
	}
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err = client.Manifests(ctx); err == nil {
			return client, stop, nil
		}
	}
	stop()
	return nil, nil, fmt.Errorf("acsd did not start: %w\n%s", err, &log)
}

// Sign approves an escalation. A person would leave out --yes, read the action, and answer.
func (o *Office) Sign(ctx context.Context, escalation acsd.Result) (string, error) {
	if err := os.WriteFile(o.path("escalation.json"), escalation.Raw, 0o600); err != nil {
		return "", err
	}
	return output(o.command(ctx, "approve", "--key", "desk.key", "--manifest", "default", "--yes", "escalation.json"))
}

func (o *Office) path(name string) string { return filepath.Join(o.dir, name) }

func (o *Office) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, o.binary, args...) //nolint:gosec // the user chose the binary
	cmd.Dir = o.dir
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, exit.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}
