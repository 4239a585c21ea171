// Package manifest reads an ACS manifest, merges what it extends and checks its
// structure (specification sections 2 to 4, 9, 10 and 24). The members of a policy
// or annotator belong to the package that runs it, and are checked there.
package manifest

import (
	"context"

	"acsd/internal/fetch"
	"acsd/internal/source"
	"acsd/internal/value"
)

// Manifest is a merged and valid manifest. Each node remembers the file it came from.
type Manifest struct {
	Version    string
	Policies   map[string]source.Node
	Points     map[string]Point // by checkpoint name, which package checkpoints checks
	Tools      map[string]source.Node
	Annotators map[string]source.Node
	Approval   source.Node
}

// Point is the configuration of one checkpoint (section 4.1).
type Point struct {
	Node         source.Node // where it is first defined
	Target       value.Path
	TargetKind   value.Value // a string or null
	ToolNameFrom *value.Path
	Annotations  []Annotation // in name order
	Binding      source.Node  // its id names one of the manifest's policies
}

// Annotation opts a checkpoint into one of the manifest's annotators (section 10).
type Annotation struct {
	Name    string
	From    value.Path
	Binding source.Node
}

// Load reads the manifest in the named file, with everything it extends.
//
// With its problems it returns the parts that are sound, if any, so that the
// caller can go on to find the problems in those.
func Load(ctx context.Context, files *source.Tree, client fetch.Client, name string) (*Manifest, error) {
	l := newLoader(files, client)
	l.includeFile(ctx, name, source.Node{})
	return l.finish()
}

// LoadURL is [Load] for a manifest on the network (section 2.3). What it downloads is kept in files.
func LoadURL(ctx context.Context, files *source.Tree, client fetch.Client, reference fetch.Reference) (*Manifest, error) {
	l := newLoader(files, client)
	l.includeURL(ctx, reference, source.Node{})
	return l.finish()
}

// Inline reads a manifest that a caller sent, which may not extend another.
func Inline(document value.Value) (*Manifest, error) {
	m := newMerger()
	doc := source.Wrap("inline manifest", document)
	if extends := doc.Member("extends"); len(extends.Elements()) > 0 {
		return nil, extends.Errorf("an inline manifest cannot extend another; send it merged")
	}
	m.top = doc
	m.add(doc)
	return m.validate()
}
