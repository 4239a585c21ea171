package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"go.uber.org/zap"
	"golang.org/x/net/netutil"
	"golang.org/x/time/rate"

	"acsd/internal/engine"
	"acsd/internal/server"
)

const (
	headerTimeout  = 10 * time.Second
	readTimeout    = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 32 << 10

	// lastCall is how long open connections have to send one more request, which a client may already have begun.
	lastCall     = time.Second
	drainTimeout = 20 * time.Second
)

func listen(ctx context.Context, address string) (net.Listener, error) {
	var config net.ListenConfig
	path, unix := strings.CutPrefix(address, "unix:")
	if !unix {
		return config.Listen(ctx, "tcp", address)
	} else if path == "" {
		return nil, errors.New("--listen unix: needs the path of a socket")
	}
	// A socket that refuses connections was left by a server that was killed.
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if conn, err := new(net.Dialer).DialContext(ctx, "unix", path); err == nil {
			_ = conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path) // if it stays, listening says so
		}
	}
	listener, err := config.Listen(ctx, "unix", path)
	if err != nil || strings.HasPrefix(path, "@") {
		return listener, err
	}
	if err := os.Chmod(path, 0o660); err != nil { //nolint:gosec // the group is who may call
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func (d *daemon) serve(ctx context.Context, listener net.Listener) error {
	handler := server.New(server.Config{
		Engine: engine.New(d.Engine), Revision: d.live.Revision, Gate: d.gate, Telemetry: d.telemetry, Shadow: d.shadow,
		MaxSnapshotBytes: d.Engine.MaxSnapshotBytes, MaxInflightBytes: d.MaxInflightBytes,
	})
	var open atomic.Int64
	s := &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		ErrorLog: log.New(&connectionLog{log: d.log, often: rate.Sometimes{Interval: time.Second}}, "", 0),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				open.Add(1)
			case http.StateClosed:
				open.Add(-1)
			default:
			}
		},
	}
	listener = netutil.LimitListener(listener, d.MaxConnections)
	if config := d.gate.TLS(); config != nil {
		listener = tls.NewListener(listener, config)
	}
	stopped := make(chan error, 1)
	go func() { stopped <- s.Serve(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}

	d.log.Info("draining")
	handler.Drain()
	time.Sleep(d.DrainDelay)
	_ = listener.Close()
	<-stopped //nolint:errcheck // it says only that the listener was closed
	// Shutdown drops a request that is on its way down an idle connection, so let those arrive first.
	for start := time.Now(); open.Load() > 0 && time.Since(start) < lastCall; {
		time.Sleep(5 * time.Millisecond)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout+d.Engine.Timeout)
	defer cancel()
	if err := s.Shutdown(ctx); err != nil {
		d.log.Warn("closing connections that did not finish in time")
		_ = s.Close()
	}
	return nil
}

// connectionLog passes on few of net/http's complaints, since any stranger can cause one by failing a handshake.
type connectionLog struct {
	log   *zap.Logger
	often rate.Sometimes
}

func (c *connectionLog) Write(line []byte) (int, error) {
	c.often.Do(func() { c.log.Warn("a connection failed", zap.String("error", strings.TrimSpace(string(line)))) })
	return len(line), nil
}
