// Package engine is what every front door shares: it picks the manifest that a
// request asks for and runs the pipeline within the server's limits.
package engine

import (
	"context"
	"time"

	"acsd/internal/checkpoints"
	"acsd/internal/dispatcher"
	"acsd/internal/grant"
	"acsd/internal/store"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// waitingPerSlot bounds the queue, which a burst of ordinary requests clears in milliseconds.
const waitingPerSlot = 128

// Engine decides requests. It is safe to share.
type Engine struct {
	settings Settings
	limits   checkpoints.Limits
	inline   *inlineCache
}

// New returns an Engine.
func New(settings Settings) *Engine {
	slots := settings.Evaluations()
	return &Engine{
		settings: settings,
		inline:   newInlineCache(),
		limits: checkpoints.Limits{
			SnapshotBytes: settings.MaxSnapshotBytes,
			OutputBytes:   settings.MaxPolicyOutputBytes,
			Slots:         dispatcher.NewSlots(slots, slots*waitingPerSlot),
		},
	}
}

// Slots returns what bounds the engine's evaluations.
func (e *Engine) Slots() *dispatcher.Slots { return e.limits.Slots }

// Decision is a result and what reached it.
type Decision struct {
	checkpoints.Result
	Manifest string // "" if the request named none that is loaded
	Revision string
	Runtime  *checkpoints.Runtime // nil if no manifest could be used
	Grant    grant.Claims         // of the valid grant that came with the request, if any
}

// Decide answers a request from one revision. It always reaches a verdict.
func (e *Engine) Decide(ctx context.Context, revision *store.Revision, r *Request) Decision {
	if r.Received.IsZero() {
		r.Received = time.Now()
	}
	deadline := r.Received.Add(e.settings.Timeout)
	d := Decision{Revision: revision.ID}
	if err := e.choose(ctx, &d, revision, r, deadline); err != nil {
		d.Result = checkpoints.Fail(err, verdict.ManifestInvalid)
		return d
	}
	d.Result = d.Runtime.Evaluate(ctx, checkpoints.Request{
		Checkpoint: r.Checkpoint, Mode: r.Mode, Snapshot: r.Snapshot, Annotations: r.Annotations,
		Annotated: r.Annotated, Deadline: deadline,
	}, e.limits)
	if r.Grant != "" {
		d.honour(r.Grant)
	}
	if r.Express != nil && d.Err == nil {
		if err := r.Express(new(d.Result)); err != nil { // a copy, or every decision would be on the heap
			d.Result = checkpoints.Fail(err, verdict.TransformInvalid)
		}
	}
	return d
}

func (e *Engine) choose(ctx context.Context, d *Decision, revision *store.Revision, r *Request, deadline time.Time) (err error) {
	if r.Manifest.Kind() == value.ObjectKind {
		d.Manifest = store.InlineName
		if e.settings.NoInlineManifests {
			return verdict.ManifestInvalid.Errorf("this server does not take inline manifests; name a loaded one")
		}
		d.Runtime, err = e.inline.get(ctx, revision, r.Manifest, deadline)
		return err
	}
	m := revision.Named(r.Manifest.Str())
	if m == nil && !r.Manifest.Present() {
		return verdict.ManifestInvalid.Errorf("there is no default manifest; name one in the request's manifest member")
	} else if m == nil {
		return verdict.ManifestInvalid.Errorf("no manifest of that name is loaded")
	}
	d.Manifest, d.Revision, d.Runtime = m.Name, m.Revision, m.Runtime
	if m.Runtime == nil {
		return verdict.ManifestInvalid.Errorf("the manifest %s does not load; the server's log says why", m.Name)
	}
	return nil
}
