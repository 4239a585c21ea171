package checkpoints

import (
	"maps"
	"slices"

	"acsd/internal/annotator"
	"acsd/internal/dispatcher"
	"acsd/internal/grant"
	"acsd/internal/manifest"
	"acsd/internal/schema"
	"acsd/internal/value"
)

// Runtime is a compiled manifest. It is immutable and safe to share.
type Runtime struct {
	Version   string
	Approvers *grant.Verifier // nil if the manifest trusts no signed grants
	points    map[string]*point
	tools     map[string]tool
}

// point is one bound checkpoint, with all that can be prepared before a request.
type point struct {
	manifest.Point
	name, targetPath value.Value
	arguments        value.Path
	snapshotSchema   *schema.Schema
	annotators       []annotator.Annotator // one for each annotation; nil where the host runs it
	policy           dispatcher.Policy
}

type tool struct {
	projected value.Value
	arguments *schema.Schema
}

// Bound returns the checkpoints that the manifest binds, in the order of [Names].
func (r *Runtime) Bound() []string {
	return slices.DeleteFunc(slices.Clone(Names), func(name string) bool { return r.points[name] == nil })
}

// Policy returns the policy bound at a checkpoint, or nil.
func (r *Runtime) Policy(checkpoint string) dispatcher.Policy {
	if p := r.points[checkpoint]; p != nil {
		return p.policy
	}
	return nil
}

// Catalog returns the names of the tools, and whether calls to any other are denied.
func (r *Runtime) Catalog() (names []string, enforced bool) {
	p := r.points[PreToolCall]
	return slices.Sorted(maps.Keys(r.tools)), p != nil && p.ToolNameFrom != nil
}
