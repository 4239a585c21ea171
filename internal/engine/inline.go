package engine

import (
	"context"
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"acsd/internal/checkpoints"
	"acsd/internal/dispatcher"
	"acsd/internal/store"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

const (
	// MaxInlineBytes is the size of the largest inline manifest, as canonical JSON.
	MaxInlineBytes = 1 << 20

	inlineEntries    = 64
	inlineWaiting    = 64
	maxProblemsShown = 2000 // bytes
)

// inlineCache holds compiled inline manifests by content and revision. They
// compile one at a time, in a slot of their own, so a flood of distinct ones
// takes no slot and at most one CPU from the named manifests.
type inlineCache struct {
	compiled *lru.Cache[inlineKey, *checkpoints.Runtime]
	slot     *dispatcher.Slots
}

type inlineKey struct{ revision, content string }

func newInlineCache() *inlineCache {
	compiled, _ := lru.New[inlineKey, *checkpoints.Runtime](inlineEntries) // fails only for a size of zero
	return &inlineCache{compiled: compiled, slot: dispatcher.NewSlots(1, inlineWaiting)}
}

func (c *inlineCache) get(ctx context.Context, revision *store.Revision, document value.Value, deadline time.Time) (*checkpoints.Runtime, error) {
	document, err := value.ToJSON(document, MaxInlineBytes)
	if err != nil {
		return nil, verdict.ResourceLimitExceeded.Errorf("the inline manifest: %w", err)
	}
	key := inlineKey{revision.ID, value.Identity(document)}
	if runtime, ok := c.compiled.Get(key); ok {
		return runtime, nil
	}
	var runtime *checkpoints.Runtime
	_, err = c.slot.Run(ctx, deadline, func(ctx context.Context) (_ value.Value, err error) {
		runtime, err = c.compile(ctx, revision, key, document)
		return value.Value{}, err
	})
	switch {
	case err == nil:
		return runtime, nil
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return nil, verdict.ResourceLimitExceeded.Errorf("the inline manifest did not compile by the deadline")
	default:
		return nil, err
	}
}

func (c *inlineCache) compile(ctx context.Context, revision *store.Revision, key inlineKey, document value.Value) (*checkpoints.Runtime, error) {
	if runtime, ok := c.compiled.Get(key); ok {
		return runtime, nil // another request compiled it while this one waited
	}
	// The document shares memory with its request, snapshot and all. The cache must keep only a copy.
	document, err := value.Parse(value.AppendJSON(nil, document))
	if err != nil {
		return nil, err
	}
	runtime, err := revision.CompileInline(ctx, document)
	if err != nil {
		return nil, verdict.ManifestInvalid.Errorf("%.*s", maxProblemsShown, err.Error())
	}
	c.compiled.Add(key, runtime)
	return runtime, nil
}
