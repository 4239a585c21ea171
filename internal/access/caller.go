// Package access decides who may talk to the server, and what each caller may do.
package access

import (
	"slices"
)

// Scope is something that a caller may do.
type Scope string

// The scopes.
const (
	Decide  Scope = "decide"  // ask for verdicts under the caller's manifests
	Inline  Scope = "inline"  // ask for verdicts under a manifest that it sends
	Operate Scope = "operate" // see explanations, load errors and recent decisions for its manifests
	Metrics Scope = "metrics" // scrape /metrics
)

// Scopes lists every scope.
var Scopes = []Scope{Decide, Inline, Operate, Metrics}

// AnyManifest in a list of manifests stands for all of them.
const AnyManifest = "*"

// Caller is who sent a request.
type Caller struct {
	Name      string // "" if nobody is authenticated
	Scopes    []Scope
	Manifests []string
}

// Can reports whether c has the scope.
func (c *Caller) Can(scope Scope) bool { return slices.Contains(c.Scopes, scope) }

// CanUse reports whether the named manifest is within c's reach.
func (c *Caller) CanUse(manifest string) bool {
	return slices.Contains(c.Manifests, AnyManifest) || slices.Contains(c.Manifests, manifest)
}
