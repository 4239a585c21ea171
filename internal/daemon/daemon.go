// Package daemon puts the server together and runs it until it is told to stop.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"acsd/internal/access"
	"acsd/internal/engine"
	"acsd/internal/server"
	"acsd/internal/source"
	"acsd/internal/store"
	"acsd/internal/telemetry"
)

// Settings are the flags of acsd serve.
type Settings struct {
	Listen      string        `default:"127.0.0.1:8484" help:"HOST:PORT or unix:PATH."`
	Policies    string        `placeholder:"PATH" help:"The policy root: a directory, a manifest, a .tar.gz or an https URL. Without one, the embedded default."`
	Shadow      string        `placeholder:"PATH" help:"A candidate root to try on live traffic, without enforcing it."`
	ReloadGrace store.Grace   `default:"5s" help:"How long the last good revision serves after a broken edit, or forever."`
	AuditLog    string        `default:"-" help:"A file for the audit log, - for standard output, or off."`
	DrainDelay  time.Duration `default:"0s" help:"How long to go on serving, unready, after SIGTERM, so that a load balancer notices."`

	MaxInflightBytes int64 `default:"0" help:"Memory for requests in flight; 0 means 512 MiB, or less in a small container."`
	MaxConnections   int   `default:"8192" help:"Open connections; further ones wait to be accepted."`

	Engine engine.Settings      `embed:"" group:"Evaluation"`
	Access access.Settings      `embed:"" group:"Access"`
	Remote store.RemoteSettings `embed:"" group:"A policy root at a URL"`
}

// Validate refuses settings that cannot work.
func (s *Settings) Validate() error {
	if s.MaxInflightBytes < 0 || s.MaxConnections <= 0 || s.DrainDelay < 0 {
		return errors.New("--max-inflight-bytes, --max-connections and --drain-delay must not be negative, nor --max-connections zero")
	}
	if source.IsURL(s.Shadow) {
		return errors.New("--shadow takes a policy root on disk, not a URL")
	}
	return s.Engine.Validate()
}

// Process is what the daemon takes from the process that it runs in.
type Process struct {
	Version        string
	Stdout, Stderr io.Writer
}

// flushTimeout is how long a stopping server waits for a stalled audit log.
const flushTimeout = 5 * time.Second

// Run serves until ctx ends. It then finishes what is in flight and flushes the audit log.
func Run(ctx context.Context, settings Settings, process Process) (err error) {
	// With SIGPIPE ignored, a closed audit pipe is a failed write and not the end of the process.
	signal.Ignore(syscall.SIGPIPE)
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	log := newLogger(process.Stderr)
	fitMemory(&settings, log)
	audit, closeAudit, err := openAudit(settings.AuditLog, process.Stdout, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeAudit()) }()
	d := daemon{Settings: settings, log: log, telemetry: telemetry.New(audit)}
	d.telemetry.DescribeProcess(process.Version)
	weights, err := withBallast(func() error { return d.load(ctx) })
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(weights)
	listener, err := listen(ctx, settings.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if d.gate, err = access.NewGate(settings.Access, listener.Addr()); err != nil {
		return err
	}
	defer d.background(ctx, hangups)()
	log.Info("serving", zap.Stringer("address", listener.Addr()), zap.String("version", process.Version),
		zap.String("revision", d.live.Revision().ID), zap.Strings("manifests", d.live.Revision().Names()))
	return d.serve(ctx, listener)
}

type daemon struct {
	Settings
	log       *zap.Logger
	telemetry *telemetry.Telemetry
	gate      *access.Gate

	live, candidate *store.Live
	shadow          *server.Shadow
}

func (d *daemon) load(ctx context.Context) (err error) {
	options := d.Engine.StoreOptions()
	if d.Shadow != "" {
		d.candidate, err = store.Open(ctx, store.LiveConfig{Root: d.Shadow, Options: options, Grace: d.ReloadGrace, Log: d.log.Named("shadow")})
		if err != nil {
			return fmt.Errorf("the shadow policy does not load:\n%w", err)
		}
		d.shadow = server.NewShadow(d.Engine, d.candidate.Revision, d.telemetry)
	}
	options.Rego.Swallowed, options.ObserveAnnotator = d.telemetry.Swallowed, d.telemetry.Annotated
	d.live, err = store.Open(ctx, store.LiveConfig{
		Root: d.Policies, Options: options, Grace: d.ReloadGrace, Remote: d.Remote, Log: d.log,
		Published: d.telemetry.Published, Reloaded: d.telemetry.Reloaded,
	})
	if err != nil {
		return fmt.Errorf("the policy does not load:\n%w", err)
	}
	d.telemetry.Gauge("acsd_policy_source_age_seconds", "Time since a policy root at a URL last answered; 0 for files.",
		func() float64 { return d.live.Age().Seconds() })
	return nil
}

// background starts what runs beside the listener, and returns how to stop it.
// It outlives ctx, since policies and tokens must stay current while the server drains.
func (d *daemon) background(ctx context.Context, hangups <-chan os.Signal) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	roots := []*store.Live{d.live}
	if d.shadow != nil {
		roots = append(roots, d.candidate)
		running.Go(func() { d.shadow.Run(ctx) })
	}
	for _, root := range roots {
		running.Go(func() { root.Follow(ctx) })
	}
	running.Go(func() { d.gate.Follow(ctx, d.log) })
	running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-hangups:
				for _, root := range roots {
					root.Reload()
				}
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func newLogger(out io.Writer) *zap.Logger {
	config := zap.NewProductionEncoderConfig()
	config.TimeKey, config.EncodeTime, config.EncodeDuration = "time", zapcore.RFC3339TimeEncoder, zapcore.StringDurationEncoder
	return zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(config), zapcore.Lock(zapcore.AddSync(out)), zap.InfoLevel))
}

func openAudit(destination string, stdout io.Writer, log *zap.Logger) (audit *telemetry.Audit, closeAudit func() error, err error) {
	out, closeOut := stdout, func() error { return nil }
	if destination == "off" {
		return nil, closeOut, nil
	}
	if destination != "-" {
		file, err := telemetry.OpenFile(destination)
		if err != nil {
			return nil, nil, fmt.Errorf("--audit-log: %w", err)
		}
		out, closeOut = file, file.Close
	}
	audit = telemetry.NewAudit(out, log)
	return audit, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := audit.Close(ctx); err != nil {
			return err
		}
		return closeOut()
	}, nil
}
