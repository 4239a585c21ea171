// Package store turns a policy root into an immutable revision of compiled
// manifests, and replaces the revision when the root changes.
package store

import (
	"maps"
	"slices"
	"time"

	"acsd/internal/checkpoints"
	"acsd/internal/source"
)

// DefaultName is the manifest at the top of a root, and InlineName stands for any that a caller sends.
const (
	DefaultName = "default"
	InlineName  = "inline"
)

// Revision is a policy root as it was at one moment. A request sees only one.
type Revision struct {
	ID        string // a digest of the content
	Manifests map[string]*Manifest
	files     *source.Tree
	options   Options
	inputs    inputs

	unreadableSince time.Time // when the root as a whole stopped loading
}

// Manifest is one named manifest of a [Revision].
type Manifest struct {
	Name     string
	File     string               // as the operator would type it
	Revision string               // that its Runtime was compiled from
	Runtime  *checkpoints.Runtime // nil if it cannot serve
	Err      error                // why it does not load
	Loaded   time.Time            // when this process first had this revision of it

	brokenSince time.Time
	inputs      inputs
}

// inputs is what a load read, and a digest of what it found.
type inputs struct {
	reads       source.Reads
	fingerprint string
}

// The states of a manifest. A stale one no longer loads, and its last good revision still serves.
const (
	StatusOK     = "ok"
	StatusStale  = "stale"
	StatusBroken = "broken"
)

// Status returns the state of m.
func (m *Manifest) Status() string {
	switch {
	case m.Runtime == nil:
		return StatusBroken
	case m.Err != nil:
		return StatusStale
	default:
		return StatusOK
	}
}

// Names returns the names of the manifests, in order.
func (r *Revision) Names() []string { return slices.Sorted(maps.Keys(r.Manifests)) }

// Err returns the problems of every manifest, or nil.
func (r *Revision) Err() error {
	var problems source.Problems
	for _, m := range r.Manifests {
		problems.Add(m.Err)
	}
	return problems.Err()
}

// Named returns the manifest that a request names, or nil. No name means the default, or the only one.
func (r *Revision) Named(name string) *Manifest {
	if name != "" {
		return r.Manifests[name]
	}
	if len(r.Manifests) == 1 {
		for _, only := range r.Manifests {
			return only
		}
	}
	return r.Manifests[DefaultName]
}

// dropFiles leaves inline manifests no bundle to name, and none that they compiled before.
func (r *Revision) dropFiles() {
	r.ID, r.files, r.unreadableSince = "", source.NewTree("", nil), time.Time{}
}

// amended returns a copy of r in which change has been applied to a copy of each manifest.
func (r *Revision) amended(change func(*Manifest)) *Revision {
	next := *r
	next.Manifests = make(map[string]*Manifest, len(r.Manifests))
	for name, m := range r.Manifests {
		next.Manifests[name] = new(*m)
		change(next.Manifests[name])
	}
	return &next
}
