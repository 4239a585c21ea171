package source

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Dir returns a Tree over a directory on disk. It follows symbolic links.
func Dir(dir string) *Tree {
	// Kubernetes swaps a mounted ConfigMap by repointing ..data. Resolving
	// the link once keeps a load from mixing the old files with the new.
	d := disk{named: dir, root: dir}
	if mounted, err := filepath.EvalSymlinks(filepath.Join(dir, "..data")); err == nil {
		entries, _ := os.ReadDir(dir) // it was just passed through
		d.root, d.nested = mounted, slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
			return e.Type() == fs.ModeSymlink || strings.HasPrefix(e.Name(), "..")
		})
	}
	return NewTree(filepath.ToSlash(dir), d)
}

// disk is like [os.DirFS], but lets a name leave the directory.
type disk struct {
	named, root string
	nested      []fs.DirEntry // other volumes that are mounted in a ConfigMap's directory
}

func (d disk) Open(name string) (fs.File, error)     { return os.Open(d.locate(name)) }
func (d disk) Stat(name string) (fs.FileInfo, error) { return os.Stat(d.locate(name)) }

func (d disk) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(d.locate(name))
	if name == "." {
		entries = append(entries, d.nested...)
	}
	return entries, err
}

func (d disk) locate(name string) string {
	top, _, _ := strings.Cut(name, "/")
	switch {
	case filepath.IsAbs(name):
		return name
	case fs.ValidPath(name) && !slices.ContainsFunc(d.nested, func(e fs.DirEntry) bool { return e.Name() == top }):
		return filepath.Join(d.root, name)
	default:
		return d.named + string(filepath.Separator) + filepath.FromSlash(name) // the system resolves .. past a link
	}
}
