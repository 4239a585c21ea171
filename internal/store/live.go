package store

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"acsd/internal/source"
)

// Grace is how long the last good revision of a broken manifest goes on serving.
type Grace time.Duration

// UnmarshalText reads a Go duration, or "forever".
func (g *Grace) UnmarshalText(text []byte) error {
	if string(text) == "forever" {
		*g = math.MaxInt64
		return nil
	}
	d, err := time.ParseDuration(string(text))
	if err != nil || d < 0 {
		return errors.New("must be a duration such as 30s, or forever")
	}
	*g = Grace(d)
	return nil
}

// Live is a policy root that follows its source. Each change swaps one pointer.
type Live struct {
	config  LiveConfig
	source  follower
	current atomic.Pointer[Revision]
	hangup  chan struct{}

	mu    sync.Mutex // orders publishing
	timer *time.Timer
}

// LiveConfig is what a [Live] needs.
type LiveConfig struct {
	Root    string
	Options Options
	Grace   Grace
	Remote  RemoteSettings
	Log     *zap.Logger
	// Published, if set, is told of each revision before any request sees it.
	Published func(*Revision)
	// Reloaded, if set, is told whether each attempt to take up a change succeeded.
	Reloaded func(ok bool)
}

// follower is one kind of source.
type follower interface {
	load(ctx context.Context) (*Revision, error)
	// follow calls l.take for each change until ctx ends.
	follow(ctx context.Context, l *Live)
	// age is how long ago the source was last known to be as loaded.
	age() time.Duration
}

// Open loads a root, all of which must be sound. [Live.Follow] keeps it current.
func Open(ctx context.Context, config LiveConfig) (_ *Live, err error) {
	l := &Live{config: config, hangup: make(chan struct{}, 1)}
	if source.IsURL(config.Root) {
		l.source, err = newRemote(config)
	} else {
		l.source, err = newWatcher(config)
	}
	if err != nil {
		return nil, err
	}
	revision, err := l.source.load(ctx)
	if err == nil {
		err = revision.Err()
	}
	if err != nil {
		return nil, err
	}
	l.publish(revision)
	return l, nil
}

// Revision returns the current revision.
func (l *Live) Revision() *Revision { return l.current.Load() }

// Age returns how long ago the source was last known to match the revision. It is 0 for files.
func (l *Live) Age() time.Duration { return l.source.age() }

// Follow takes up changes until ctx ends.
func (l *Live) Follow(ctx context.Context) { l.source.follow(ctx, l) }

// Reload asks for the source to be read now, without waiting for it to settle.
func (l *Live) Reload() {
	select {
	case l.hangup <- struct{}{}:
	default:
	}
}

// take publishes the outcome of a load. What no longer loads keeps its last good revision for the grace period.
func (l *Live) take(next *Revision, rootErr error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	previous := l.Revision()
	if rootErr != nil {
		next = previous.amended(func(m *Manifest) { m.Err = rootErr })
		next.unreadableSince = cmp.Or(previous.unreadableSince, time.Now())
	} else {
		next = next.amended(func(*Manifest) {})
		// Requests that name no manifest must not pass quietly to the one that is left, or to the next that is added.
		if gone := previous.Manifests[DefaultName]; gone != nil && len(next.Manifests) <= 1 && next.Manifests[DefaultName] == nil {
			next.Manifests[DefaultName] = &Manifest{Name: DefaultName, File: gone.File, Err: source.Problem{
				File: gone.File, Message: "the default manifest is gone; restore it, or restart to go on without it",
			}}
		}
	}
	for name, m := range next.Manifests {
		m.succeed(previous.Manifests[name])
	}
	err := rootErr
	if err == nil {
		err = next.Err()
	}
	l.reloaded(err == nil)
	if err != nil {
		l.config.Log.Error("the policy does not load", zap.Strings("problems", strings.Split(err.Error(), "\n")))
	} else {
		l.config.Log.Info("policy loaded", zap.String("revision", next.ID))
	}
	l.expire(next)
}

func (m *Manifest) succeed(previous *Manifest) {
	switch {
	case previous == nil:
	case m.Err != nil:
		m.Runtime, m.Revision, m.Loaded, m.brokenSince = previous.Runtime, previous.Revision, previous.Loaded, previous.brokenSince
		if m.brokenSince.IsZero() {
			m.brokenSince = time.Now()
		}
	case m.Revision == previous.Revision:
		m.Loaded = previous.Loaded
	}
}

// expire publishes r without the manifests whose grace has run out, and comes
// back for the next. A timer does this so that deciding never reads the clock.
func (l *Live) expire(r *Revision) {
	soonest := time.Duration(math.MaxInt64)
	over := func(since time.Time) bool {
		left := time.Duration(l.config.Grace) - time.Since(since)
		if left > 0 {
			soonest = min(soonest, left)
		}
		return left <= 0
	}
	r = r.amended(func(m *Manifest) {
		if m.Status() == StatusStale && over(m.brokenSince) {
			m.Runtime = nil
			l.config.Log.Error("the grace period is over; the manifest denies until it is mended", zap.String("manifest", m.Name))
		}
	})
	if !r.unreadableSince.IsZero() && over(r.unreadableSince) {
		r.dropFiles()
	}
	l.publish(r)
	if l.timer != nil {
		l.timer.Stop()
	}
	l.timer = time.AfterFunc(soonest, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.expire(l.Revision())
	})
}

// suspend makes every manifest deny at once, inline ones included, until the next take.
func (l *Live) suspend(why error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.config.Log.Error("every manifest now denies", zap.Error(why))
	next := l.Revision().amended(func(m *Manifest) { m.Runtime, m.Err = nil, why })
	next.dropFiles()
	l.publish(next)
}

func (l *Live) reloaded(ok bool) {
	if l.config.Reloaded != nil {
		l.config.Reloaded(ok)
	}
}

func (l *Live) publish(r *Revision) {
	if l.config.Published != nil {
		l.config.Published(r)
	}
	l.current.Store(r)
}
