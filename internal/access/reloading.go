package access

import (
	"bytes"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// reloading is something parsed from files, which follows their content.
type reloading[T any] struct {
	paths   []string
	parse   func(contents [][]byte) (*T, error)
	grace   time.Duration // how long the last good value outlives a broken edit; 0 for ever
	current atomic.Pointer[T]

	contents    [][]byte
	brokenSince time.Time
}

func (r *reloading[T]) load() error {
	contents := make([][]byte, len(r.paths))
	for i, path := range r.paths {
		var err error
		if contents[i], err = os.ReadFile(path); err != nil {
			return err
		}
	}
	if r.brokenSince.IsZero() && slices.EqualFunc(contents, r.contents, bytes.Equal) {
		return nil
	}
	parsed, err := r.parse(contents)
	if err == nil {
		r.contents = contents
		r.current.Store(parsed)
	}
	return err
}

// refresh must not be called concurrently. It does nothing for a nil r.
func (r *reloading[T]) refresh(log *zap.Logger) {
	if r == nil {
		return
	}
	before := r.current.Load()
	err := r.load()
	switch {
	case err == nil:
		if r.brokenSince = (time.Time{}); r.current.Load() != before {
			log.Info("reloaded", zap.Strings("files", r.paths))
		}
	case r.brokenSince.IsZero():
		r.brokenSince = time.Now()
		log.Error("cannot reload; keeping the last good content", zap.Strings("files", r.paths), zap.Error(err))
	case r.grace > 0 && time.Since(r.brokenSince) > r.grace && r.current.Swap(nil) != nil:
		log.Error("still cannot reload; refusing every caller until it is mended", zap.Strings("files", r.paths), zap.Error(err))
	}
}
