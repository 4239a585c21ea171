package source

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Dir returns a Tree over a directory on disk. It follows symbolic links.
func Dir(dir string) *Tree {
	// Kubernetes swaps a mounted ConfigMap by repointing ..data. Resolving
	// the link once keeps a load from mixing the old files with the new.
	root := dir
	if mounted, err := filepath.EvalSymlinks(filepath.Join(dir, "..data")); err == nil {
		root = mounted
	}
	return NewTree(filepath.ToSlash(dir), disk{named: dir, root: root})
}

// disk is like [os.DirFS], but lets a name leave the directory.
type disk struct{ named, root string }

func (d disk) Open(name string) (fs.File, error)     { return os.Open(d.locate(name)) }
func (d disk) Stat(name string) (fs.FileInfo, error) { return os.Stat(d.locate(name)) }

func (d disk) locate(name string) string {
	switch {
	case filepath.IsAbs(name):
		return name
	case fs.ValidPath(name):
		return filepath.Join(d.root, name)
	default:
		return d.named + string(filepath.Separator) + filepath.FromSlash(name) // the system resolves .. past a link
	}
}
