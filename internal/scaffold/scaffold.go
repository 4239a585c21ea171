// Package scaffold writes the files that a new policy starts from.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acsd/policies"
)

// Files is the content of each file to write, by slash path.
type Files map[string][]byte

// Starter returns a policy root that denies by default, with its tests.
func Starter() (Files, error) { return read(policies.Starter) }

// Library returns the Rego of data.acsd for other tools to load, without the tests that they would then run.
func Library() (Files, error) {
	files, err := read(policies.Library)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasSuffix(name, "_test.rego") })
	return files, err
}

func read(fsys fs.FS) (Files, error) {
	files := Files{}
	return files, fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(fsys, name)
		}
		return err
	})
}

// Write creates the files below dir and returns their paths. If one is there already, it writes none.
func (f Files) Write(dir string) (paths []string, err error) {
	names := slices.Sorted(maps.Keys(f))
	rivals := names
	if f["manifest.yaml"] != nil {
		rivals = append([]string{"manifest.yaml", "manifest.yml", "manifest.json"}, names...) // a root with two does not load
	}
	for _, name := range rivals {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s is there already, so nothing was written; name another directory", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := create(path, f[name]); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// create leaves permissions to the umask, since a server often reads a policy as another user.
func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil { //nolint:gosec // see above
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) //nolint:gosec // see above
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
