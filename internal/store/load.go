package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/policies"
)

var manifestFiles = []string{"manifest.yaml", "manifest.yml", "manifest.json"}

// Load reads and compiles a policy root: a directory, a manifest file, an archive, or "" for the embedded default.
// Its error lists every problem. If those are all within manifests, the revision is returned as well.
func Load(ctx context.Context, path string, options Options) (*Revision, error) {
	r, err := openRoot(path)
	if err != nil {
		return nil, err
	}
	revision, err := r.build(ctx, options, nil)
	if err != nil {
		return nil, err
	}
	return revision, revision.Err()
}

// root is a policy root that has been found and not yet read.
type root struct {
	files  *source.Tree
	only   string // its one manifest, if the operator named a file
	digest string // of an archive, which is read whole
}

func openRoot(path string) (root, error) {
	if path == "" {
		return root{files: source.NewTree("(default)", policies.Default)}, nil
	}
	info, err := os.Stat(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return root{}, source.Problem{File: path, Message: fmt.Sprintf("cannot read the policy root: %v", failure.Err)}
	}
	if info.IsDir() {
		return root{files: source.Dir(path)}, nil
	}
	r := root{files: source.Dir(filepath.Dir(path)), only: filepath.Base(path)}
	if !source.IsArchive(path) {
		return r, nil
	}
	archive, err := r.files.Read(r.only)
	if err != nil {
		return root{}, err
	}
	files, err := source.Unpack(filepath.ToSlash(path), archive)
	if err != nil {
		return root{}, err
	}
	return root{files: files, digest: files.Digest()}, liftManifest(files)
}

// liftManifest finds the manifest of a bundle made by opa build, which keeps
// only Rego and data, and so has to carry it as data.acs_manifest.
func liftManifest(files *source.Tree) error {
	if slices.ContainsFunc(files.Names(), isManifestFile) || !slices.Contains(files.Names(), "data.json") {
		return nil
	}
	data, err := files.Decode("data.json")
	if manifest := data.Get("acs_manifest"); manifest.Defined() {
		return files.Put("manifest.json", value.AppendJSON(nil, manifest))
	}
	return err
}

// build fails only for a problem with the root as a whole. A manifest's own are kept with it.
// Manifests in unchanged are not compiled again.
func (r root) build(ctx context.Context, options Options, unchanged map[string]*Manifest) (*Revision, error) {
	found, err := r.discover()
	if err != nil {
		return nil, err
	}
	revision := &Revision{Manifests: map[string]*Manifest{}, files: r.files, options: options}
	reads := r.files.TakeReads()
	for name, candidates := range found {
		m := r.manifest(ctx, name, candidates, options, unchanged[name])
		revision.Manifests[name] = m
		reads = append(reads, m.inputs.reads...)
	}
	revision.inputs = inputs{reads, r.fingerprint(reads)}
	r.files.Seal()
	revision.ID = r.files.Digest()
	for _, m := range revision.Manifests {
		m.Revision, m.Loaded = revision.ID, time.Now()
	}
	return revision, nil
}

func (r root) manifest(ctx context.Context, name string, candidates []string, options Options, earlier *Manifest) *Manifest {
	m := &Manifest{Name: name, File: r.files.Display(candidates[0])}
	switch {
	case len(candidates) > 1:
		m.Err = source.Problem{File: m.File, Message: fmt.Sprintf("%s is also the manifest %q; keep one", r.files.Display(candidates[1]), name)}
	case name == InlineName:
		m.Err = source.Problem{File: m.File, Message: "the name inline stands for manifests that callers send; rename the directory"}
	case earlier != nil && earlier.File == m.File && r.matches(earlier.inputs):
		m.Runtime, m.inputs = earlier.Runtime, earlier.inputs
	default:
		m.Runtime, m.Err = compileFile(ctx, r.files, candidates[0], options)
		m.inputs.reads = r.files.TakeReads()
		m.inputs.fingerprint = r.files.Fingerprint(m.inputs.reads)
	}
	return m
}

// fingerprint is a digest of what reads would find in r now.
func (r root) fingerprint(reads source.Reads) string {
	if r.digest != "" {
		return r.digest
	}
	return r.files.Fingerprint(reads)
}

// matches reports whether an earlier load would find the same in r.
func (r root) matches(earlier inputs) bool {
	return r.files.Fingerprint(earlier.reads) == earlier.fingerprint
}

// discover returns the manifest files of a root by manifest name. It reads a directory whole.
func (r root) discover() (map[string][]string, error) {
	if r.only != "" {
		return map[string][]string{DefaultName: {r.only}}, nil
	}
	names, err := r.files.Under(".")
	if err != nil {
		return nil, err
	}
	found := map[string][]string{}
	for _, file := range names {
		if name := path.Dir(file); isManifestFile(file) {
			if name == "." {
				name = DefaultName
			}
			found[name] = append(found[name], file)
		}
	}
	isBundle := func(name string) bool { return path.Ext(name) == ".rego" || source.IsArchive(name) }
	if len(found) == 0 && !slices.ContainsFunc(names, isBundle) {
		return nil, source.Problem{
			File:    r.files.Display("."),
			Message: "there is no manifest.yaml, NAME/manifest.yaml or Rego bundle here; acsd init writes a starter",
		}
	}
	return found, nil
}

func isManifestFile(name string) bool {
	return slices.Contains(manifestFiles, path.Base(name)) && path.Dir(path.Dir(name)) == "."
}
