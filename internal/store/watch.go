package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
	"go.uber.org/zap"

	"acsd/internal/source"
)

const (
	// settleTime is how long content must stay the same before it loads. A half-written file can parse and allow.
	settleTime = 400 * time.Millisecond
	lookEvery  = 50 * time.Millisecond
	// restlessAfter is when a root that has not settled is worth a warning.
	restlessAfter = 3 * time.Second
	// pollEvery covers file systems that send no events, such as NFS.
	pollEvery = 3 * time.Second
	// retryEvery is for a manifest that may have broken only because a URL did not answer.
	retryEvery = 30 * time.Second
)

// watcher follows a root on disk. Events only say when to look; content decides whether anything changed.
type watcher struct {
	config LiveConfig
	last   *Revision // the latest that built, whether or not its manifests did
	seen   string    // what look returned for the latest load
	loaded time.Time
	cost   time.Duration // of one look
}

func newWatcher(config LiveConfig) (follower, error) {
	if config.Remote.PoliciesKey != "" || config.Remote.PoliciesSHA256 != "" {
		return nil, errors.New("--policies-key and --policies-sha256 check only a policy root at a URL")
	}
	return &watcher{config: config}, nil
}

func (w *watcher) age() time.Duration { return 0 }

func (w *watcher) load(ctx context.Context) (*Revision, error) { return w.build(ctx, nil) }

func (w *watcher) build(ctx context.Context, unchanged map[string]*Manifest) (revision *Revision, err error) {
	r, err := openRoot(w.config.Root)
	if err == nil {
		revision, err = r.build(ctx, w.config.Options, unchanged)
	}
	if err == nil {
		w.last, w.seen = revision, revision.inputs.fingerprint
	}
	w.loaded = time.Now()
	return revision, err
}

// look returns a digest of all that the latest load depended on, as it is now.
func (w *watcher) look() string {
	defer func(start time.Time) { w.cost = time.Since(start) }(time.Now())
	r, err := openRoot(w.config.Root)
	if err != nil {
		return err.Error()
	}
	return r.fingerprint(w.last.inputs.reads)
}

func (w *watcher) follow(ctx context.Context, l *Live) {
	if w.config.Root == "" {
		return // the embedded default never changes
	}
	events, err := fsnotify.NewWatcher()
	if err != nil {
		w.config.Log.Warn("cannot watch files, so edits take a few seconds to load", zap.Error(err))
		events = &fsnotify.Watcher{}
	} else {
		defer events.Close()
	}
	for ctx.Err() == nil {
		dirs, names := w.places()
		for dir := range dirs {
			if err == nil {
				_ = events.Add(dir) // polling covers one that cannot be watched
			}
		}
		changed := w.look() != w.seen
		if retry := l.Revision().Err() != nil && time.Since(w.loaded) > retryEvery; changed || retry {
			w.reload(ctx, l, w.settle(ctx, l))
			continue
		}
		w.wait(ctx, l, events, names)
	}
}

// wait returns when it is time to look again. It passes over a burst of
// events, and over writes to a neighbour of the files, such as the audit log.
func (w *watcher) wait(ctx context.Context, l *Live, events *fsnotify.Watcher, names map[string]bool) {
	for over, stirred := time.After(max(pollEvery, 100*w.cost)), false; ; {
		select {
		case <-ctx.Done():
			return
		case <-over:
			return
		case <-events.Errors: //nolint:errcheck // events may have been lost, which looking mends
			return
		case <-l.hangup:
			w.reload(ctx, l, nil)
			return
		case event := <-events.Events:
			if !stirred && (event.Op != fsnotify.Write || names[filepath.Base(event.Name)]) {
				over, stirred = time.After(max(2*lookEvery, 4*w.cost)), true
			}
		}
	}
}

// places returns the directories and base names of what was read, and of the root and the links above it, which may be swapped.
func (w *watcher) places() (dirs, names map[string]bool) {
	dirs, names = map[string]bool{}, map[string]bool{}
	paths := []string{filepath.Clean(w.config.Root)}
	for parent := filepath.Dir(paths[0]); parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		if _, err := os.Readlink(parent); err == nil { // as git-sync keeps one above the root
			paths = append(paths, parent)
		}
	}
	if files := w.last.files; !source.IsArchive(w.config.Root) {
		for _, dir := range files.Dirs() {
			dirs[files.Display(dir)] = true
		}
		for _, name := range slices.DeleteFunc(files.Names(), source.IsURL) {
			paths = append(paths, files.Display(name))
		}
	}
	for _, path := range paths {
		dirs[filepath.Dir(path)], names[filepath.Base(path)] = true, true
		if target, err := filepath.EvalSymlinks(path); err == nil {
			dirs[filepath.Dir(target)], names[filepath.Base(target)] = true, true
		}
	}
	return dirs, names
}

// settle waits until the content has stopped changing and returns its digest, or nil if a reload was demanded meanwhile.
func (w *watcher) settle(ctx context.Context, l *Live) *string {
	content, since := w.look(), time.Now()
	log := w.config.Log
	warning := time.AfterFunc(restlessAfter, func() {
		log.Warn("the policy root keeps changing, so no edit loads; keep logs and other busy files out of it, or send SIGHUP")
	})
	defer warning.Stop()
	for time.Since(since) < settleTime {
		select {
		case <-ctx.Done():
			return nil
		case <-l.hangup:
			return nil
		case <-time.After(max(lookEvery, w.cost)):
		}
		if now := w.look(); now != content {
			content, since = now, time.Now()
		}
	}
	return &content
}

// reload builds the root, and publishes it unless it changed while it was being read.
func (w *watcher) reload(ctx context.Context, l *Live, settled *string) {
	before := *w
	content := w.look()
	if settled != nil && content != *settled {
		return
	}
	revision, err := w.build(ctx, w.unchanged())
	if err != nil {
		w.seen = content
	}
	if ctx.Err() != nil || before.look() != content || w.look() != w.seen {
		*w = before
		return
	}
	l.take(revision, err)
}

// unchanged returns the manifests that need not compile again. Remote parts are always fetched anew.
func (w *watcher) unchanged() map[string]*Manifest {
	manifests := map[string]*Manifest{}
	scratch, err := openRoot(w.config.Root)
	if err != nil || slices.ContainsFunc(w.last.files.Names(), source.IsURL) {
		return nil
	}
	for name, m := range w.last.Manifests {
		if m.Err == nil && scratch.matches(m.inputs) {
			manifests[name] = m
		}
	}
	return manifests
}
