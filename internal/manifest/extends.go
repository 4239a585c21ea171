package manifest

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"acsd/internal/fetch"
	"acsd/internal/source"
	"acsd/internal/value"
)

const (
	maxExtendsDepth = 16
	maxDownloads    = 64
)

// loader merges a manifest after its parents (section 2.2). In its methods,
// entry is the extends entry that led to a document, and is undefined for the top one.
type loader struct {
	*merger
	files  *source.Tree
	client fetch.Client

	chain     []source.Node // the documents being included, outermost first
	included  map[string]bool
	downloads int
	unpinned  bool
}

func newLoader(files *source.Tree, client fetch.Client) *loader {
	return &loader{merger: newMerger(), files: files, client: client, included: map[string]bool{}}
}

func (l *loader) includeFile(ctx context.Context, name string, entry source.Node) {
	if _, err := l.files.Read(name); err != nil && entry.Defined() {
		l.unreadable(entry.Locate(err))
	} else if doc, err := l.files.Decode(name); !l.unreadable(err) {
		l.include(ctx, doc, entry)
	}
}

func (l *loader) includeURL(ctx context.Context, reference fetch.Reference, entry source.Node) {
	if l.downloads++; l.downloads > maxDownloads {
		l.unreadable(entry.Errorf("is over the limit of %d manifests from URLs", maxDownloads))
		return
	}
	l.unpinned = l.unpinned || reference.Pin == nil
	content, err := l.client.Load(ctx, l.files, reference, fetch.MaxTextBytes)
	if l.unreadable(entry.Locate(err)) {
		return
	}
	doc, err := source.Decode(reference.URL.String(), fetch.Display(reference.URL), content)
	if !l.unreadable(err) && !l.unreadable(refuseLocalAccess(doc)) {
		l.include(ctx, doc, entry)
	}
}

func (l *loader) include(ctx context.Context, doc, entry source.Node) {
	switch start := slices.IndexFunc(l.chain, func(n source.Node) bool { return n.File() == doc.File() }); {
	case start >= 0:
		l.unreadable(entry.Errorf("forms a cycle, back to %s", l.chain[start].Where()))
		return
	case len(l.chain) > maxExtendsDepth:
		l.unreadable(entry.Errorf("is over the limit of %d levels of extends", maxExtendsDepth))
		return
	case l.included[doc.File()]:
		return
	case len(l.chain) == 0:
		l.top = doc
	}
	l.included[doc.File()] = true
	l.chain = append(l.chain, doc)
	if parents := doc.Member("extends"); !l.unreadable(parents.Optional(value.ArrayKind)) {
		for _, parent := range parents.Elements() {
			l.includeParent(ctx, parent)
		}
	}
	l.chain = l.chain[:len(l.chain)-1]
	l.add(doc)
}

func (l *loader) includeParent(ctx context.Context, entry source.Node) {
	if entry.Kind() != value.ObjectKind && l.unreadable(entry.Required(value.StringKind)) {
		return
	}
	if entry.Kind() == value.ObjectKind || entry.Remote() || strings.Contains(entry.Str(), "://") {
		if reference, err := parentReference(entry); !l.unreadable(err) {
			l.includeURL(ctx, reference, entry)
		}
		return
	}
	if _, inside := source.Relative(path.Dir(l.top.File()), entry.Path()); !inside {
		l.unreadable(entry.Errorf("a parent must be in the directory of the top manifest, or below it"))
		return
	}
	l.includeFile(ctx, entry.Path(), entry)
}

// parentReference reads an entry that is a URL. In a document from a URL every entry is one, relative to that.
func parentReference(entry source.Node) (fetch.Reference, error) {
	var base *url.URL
	if entry.Remote() {
		base, _ = url.Parse(entry.File()) // it was just fetched
	}
	if entry.Kind() == value.ObjectKind {
		return fetch.ReadReference(entry, base)
	}
	reference, err := fetch.NewReference(entry.Str(), base)
	return reference, entry.Locate(err)
}

func (l *loader) finish() (*Manifest, error) {
	// Whoever can change an unpinned document could choose both a bundle and its pin (section 2.3).
	for _, policy := range l.policies {
		if bundle := policy.Member("bundle_url"); l.unpinned && bundle.Present() && bundle.Remote() {
			l.unreadable(bundle.Errorf("a manifest from a URL may name a bundle only if every manifest URL has a pin"))
		}
	}
	return l.validate()
}
