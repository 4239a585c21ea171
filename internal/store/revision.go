// Package store turns a policy root into an immutable revision of compiled manifests.
package store

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"acsd/internal/checkpoints"
	"acsd/internal/source"
	"acsd/policies"
)

// DefaultName is the manifest at the top of a root, and InlineName stands for any that a caller sends.
const (
	DefaultName = "default"
	InlineName  = "inline"
)

var manifestFiles = []string{"manifest.yaml", "manifest.yml", "manifest.json"}

// Revision is a policy root as it was at one moment. A request sees only one.
type Revision struct {
	ID        string // a digest of the content
	Manifests map[string]*Manifest
	files     *source.Tree
	options   Options
}

// Manifest is one named manifest of a [Revision].
type Manifest struct {
	Name     string
	File     string // as the operator would type it
	Revision string
	Runtime  *checkpoints.Runtime // nil if it does not load
	Err      error                // its [source.Problems]
}

// Load reads and compiles a policy root: a directory, a manifest file, or "" for the embedded default.
// Its error lists every problem in every manifest.
func Load(ctx context.Context, root string, options Options) (*Revision, error) {
	files, only, err := open(root)
	if err != nil {
		return nil, err
	}
	revision, err := build(ctx, files, only, options)
	if err != nil {
		return nil, err
	}
	return revision, revision.Err()
}

// open returns the files of a root and, if the root is one manifest file, its name.
func open(root string) (files *source.Tree, only string, err error) {
	if root == "" {
		return source.NewTree("(default)", policies.Default), "", nil
	}
	info, err := os.Stat(root)
	if err != nil {
		return nil, "", source.Problem{File: root, Message: fmt.Sprintf("cannot read the policy root: %v", err)}
	}
	if info.IsDir() {
		return source.Dir(root), "", nil
	}
	return source.Dir(filepath.Dir(root)), filepath.Base(root), nil
}

// build fails only for a problem with the root as a whole. A manifest's own are kept with it.
func build(ctx context.Context, files *source.Tree, only string, options Options) (*Revision, error) {
	found := map[string][]string{DefaultName: {only}}
	if only == "" {
		var err error
		if found, err = discover(files); err != nil {
			return nil, err
		}
	}
	r := &Revision{Manifests: map[string]*Manifest{}, files: files, options: options}
	for name, candidates := range found {
		m := &Manifest{Name: name, File: files.Display(candidates[0])}
		switch {
		case len(candidates) > 1:
			m.Err = source.Problem{File: m.File, Message: fmt.Sprintf("%s is also the manifest %q; keep one", files.Display(candidates[1]), name)}
		case name == InlineName:
			m.Err = source.Problem{File: m.File, Message: "the name inline stands for manifests that callers send; rename the directory"}
		default:
			m.Runtime, m.Err = compileFile(ctx, files, candidates[0], options)
		}
		r.Manifests[name] = m
	}
	files.Seal()
	r.ID = files.Digest()
	for _, m := range r.Manifests {
		m.Revision = r.ID
	}
	return r, nil
}

// discover reads a whole root, and returns its manifest files by manifest name.
func discover(files *source.Tree) (map[string][]string, error) {
	names, err := files.Under(".")
	if err != nil {
		return nil, err
	}
	found := map[string][]string{}
	for _, file := range names {
		if dir := path.Dir(file); slices.Contains(manifestFiles, path.Base(file)) && path.Dir(dir) == "." {
			if dir == "." {
				dir = DefaultName
			}
			found[dir] = append(found[dir], file)
		}
	}
	isBundle := func(name string) bool { return path.Ext(name) == ".rego" || source.IsArchive(name) }
	if len(found) == 0 && !slices.ContainsFunc(names, isBundle) {
		return nil, source.Problem{
			File:    files.Display("."),
			Message: "there is no manifest.yaml, NAME/manifest.yaml or Rego bundle here; acsd init writes a starter",
		}
	}
	return found, nil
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
