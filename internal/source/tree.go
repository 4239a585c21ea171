package source

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits on a policy root, set above what real ones hold.
const (
	MaxFileBytes = 64 << 20
	MaxTreeBytes = 256 << 20
	MaxFiles     = 20_000
	maxDirDepth  = 32
)

// Tree is the files of a policy root, in memory. Names are slash paths relative
// to the root; an operator's manifest may also name ones outside it.
//
// While a root loads, its Tree reads each file at most once, when first asked.
// [Tree.Seal] ends that, after which it is immutable and safe to share.
type Tree struct {
	label  string // the root as the operator named it
	origin fs.FS  // nil once sealed
	files  map[string][]byte
	dirs   map[string]bool // read whole, by Under
	bytes  int
	reads  Reads
}

// NewTree returns a Tree over fsys. Problems name its files below label.
func NewTree(label string, fsys fs.FS) *Tree {
	return &Tree{label: label, origin: fsys, files: map[string][]byte{}, dirs: map[string]bool{}}
}

// Seal cuts the Tree off from its origin.
func (t *Tree) Seal() { t.origin = nil }

// Display returns name as the operator would type it.
func (t *Tree) Display(name string) string {
	if path.IsAbs(name) {
		return name
	}
	if IsURL(t.label) {
		return t.label + "/" + name
	}
	return path.Join(t.label, name)
}

// Read returns the content of a file. The caller must not change it.
func (t *Tree) Read(name string) ([]byte, error) {
	t.note(read{name: name})
	return t.read(name)
}

func (t *Tree) read(name string) ([]byte, error) {
	if data, ok := t.files[name]; ok {
		return data, nil
	}
	info, err := t.stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, t.problem(name, errors.New("is not a regular file"))
	}
	file, err := t.origin.Open(name)
	if err != nil {
		return nil, t.problem(name, err)
	}
	defer file.Close()
	return t.add(name, file)
}

func (t *Tree) add(name string, content io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(content, MaxFileBytes+1))
	switch {
	case err != nil:
		return nil, t.problem(name, err)
	case len(data) > MaxFileBytes:
		return nil, t.problem(name, fmt.Errorf("is over the limit of %d MiB for one file", MaxFileBytes>>20))
	case t.bytes+len(data) > MaxTreeBytes || len(t.files) == MaxFiles:
		return nil, t.problem(name, fmt.Errorf("takes the root over its limit of %d MiB or %d files", MaxTreeBytes>>20, MaxFiles))
	}
	t.files[name], t.bytes = data, t.bytes+len(data)
	return data, nil
}

// Decode reads a YAML or JSON file.
func (t *Tree) Decode(name string) (Node, error) {
	data, err := t.Read(name)
	if err != nil {
		return Node{}, err
	}
	return Decode(name, t.Display(name), data)
}

// Under returns, in order, the policy files below a directory, or the one file that name is.
func (t *Tree) Under(name string) ([]string, error) {
	t.note(read{name: name, listing: true})
	if _, ok := t.files[name]; ok {
		return []string{name}, nil
	}
	if t.origin != nil && !t.dirs[name] {
		if err := t.walk(name, 0); err != nil {
			return nil, err
		}
	}
	var names []string
	for file := range t.files {
		if below, ok := Relative(name, file); file == name || ok && isPolicyFile(below) {
			names = append(names, file)
		}
	}
	if names == nil && !t.dirs[name] {
		return nil, t.problem(name, fs.ErrNotExist)
	}
	slices.Sort(names)
	return names, nil
}

// Relative returns the part of name below dir, and whether it is below it.
func Relative(dir, name string) (string, bool) {
	if dir == "." {
		return name, fs.ValidPath(name)
	}
	below, ok := strings.CutPrefix(name, dir+"/")
	return below, ok && fs.ValidPath(below)
}

func (t *Tree) walk(name string, depth int) error {
	info, err := t.stat(name)
	switch {
	case err != nil:
		return err
	case !info.IsDir() && depth > 0 && !isPolicyFile(path.Base(name)):
		return nil
	case !info.IsDir() && !utf8.ValidString(name): // no listing would include it
		return t.problem(strings.ToValidUTF8(name, "?"), errors.New("has a name that is not UTF-8; rename it"))
	case !info.IsDir():
		_, err = t.read(name)
		return err
	case depth > maxDirDepth:
		return t.problem(name, errors.New("is nested too deeply; do symbolic links form a loop?"))
	case len(t.dirs) > MaxFiles:
		return t.problem(name, fmt.Errorf("takes the root over its limit of %d directories", MaxFiles))
	}
	entries, err := fs.ReadDir(t.origin, name)
	if err != nil {
		return t.problem(name, err)
	}
	for _, entry := range entries {
		if child := path.Join(name, entry.Name()); !isLitter(entry.Name()) && !t.dirs[child] {
			if err := t.walk(child, depth+1); err != nil {
				return err
			}
		}
	}
	t.dirs[name] = true
	return nil
}

func (t *Tree) stat(name string) (fs.FileInfo, error) {
	if t.origin == nil {
		return nil, t.problem(name, fs.ErrNotExist)
	}
	info, err := fs.Stat(t.origin, name)
	if err != nil {
		return nil, t.problem(name, err)
	}
	return info, nil
}

func (t *Tree) problem(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("no such file or directory")
	}
	return Problem{File: t.Display(name), Message: err.Error()}
}

// Digest names the content of every file read so far.
func (t *Tree) Digest() string {
	sum := sha256.New()
	for _, name := range t.Names() {
		fmt.Fprintf(sum, "%q %d\n", name, len(t.files[name]))
		sum.Write(t.files[name])
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// isLitter reports whether a file or directory is left by an editor, a package manager or the system.
func isLitter(base string) bool {
	if base == ".manifest" || base == ".signatures.json" {
		return false
	}
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "#") || strings.HasSuffix(base, "~") ||
		base == "node_modules" || base == "__MACOSX" || base == "lost+found"
}

// isPolicyFile reports whether a directory listing includes name. Any other file is read only if a manifest names it.
func isPolicyFile(name string) bool {
	if slices.ContainsFunc(strings.Split(name, "/"), isLitter) || strings.HasSuffix(name, "_test.rego") {
		return false
	}
	return IsArchive(name) || slices.Contains([]string{".rego", ".json", ".yaml", ".yml", ".cedar", ".manifest"}, path.Ext(name))
}
