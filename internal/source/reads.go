package source

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Reads is what a load asked of a [Tree]. Asking another Tree the same shows,
// by content alone, whether the load would now come out differently.
type Reads []read

type read struct {
	name    string
	listing bool
}

func (t *Tree) note(r read) {
	if t.origin != nil && !slices.Contains(t.reads, r) {
		t.reads = append(t.reads, r)
	}
}

// TakeReads returns what has been asked since it was last called.
func (t *Tree) TakeReads() Reads {
	taken := t.reads
	t.reads = nil
	return taken
}

// Fingerprint asks t everything in reads, and returns a digest of the answers, failures included.
func (t *Tree) Fingerprint(reads Reads) string {
	defer t.TakeReads()
	sum := sha256.New()
	for _, r := range reads {
		names, err := []string{r.name}, error(nil)
		if r.listing {
			names, err = t.Under(r.name)
		}
		fmt.Fprintln(sum, len(names), err)
		for _, name := range names {
			data, err := t.read(name)
			fmt.Fprintf(sum, "%q %d %v\n", name, len(data), err)
			sum.Write(data)
		}
	}
	return string(sum.Sum(nil))
}

// Names returns the name of every file read so far, in order.
func (t *Tree) Names() []string { return slices.Sorted(maps.Keys(t.files)) }

// Dirs returns the name of every directory listed so far.
func (t *Tree) Dirs() []string { return slices.Collect(maps.Keys(t.dirs)) }

// IsURL reports whether name is a URL and not a path.
func IsURL(name string) bool { return strings.Contains(name, "://") }
