package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// IsArchive reports whether name is that of a gzipped tar file, such as an OPA bundle.
func IsArchive(name string) bool {
	return strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz")
}

// Unpack returns the files of a gzipped tar archive as a Tree, within the limits of any root.
func Unpack(label string, archive []byte) (*Tree, error) {
	t := NewTree(label, embed.FS{}) // there is nothing more to read
	t.dirs["."] = true
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, t.problem(".", err)
	}
	// Headers and skipped entries count too, or they could expand without end.
	entries := tar.NewReader(io.LimitReader(unzipped, 2*MaxTreeBytes))
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			// Only the gzip trailer shows that the archive is whole.
			if _, err = unzipped.Read(make([]byte, 1)); err == nil || errors.Is(err, io.EOF) {
				return t, nil
			}
		}
		if err != nil {
			return nil, t.problem(".", err)
		}
		if err := t.addEntry(header, entries); err != nil {
			return nil, err
		}
	}
}

// Put adds a file that is derived from the others to a Tree that nothing shares yet.
func (t *Tree) Put(name string, content []byte) error {
	_, err := t.add(name, bytes.NewReader(content))
	return err
}

func (t *Tree) addEntry(header *tar.Header, content io.Reader) error {
	name := path.Clean(strings.TrimLeft(header.Name, "/"))
	_, duplicate := t.files[name]
	switch {
	case header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader:
		return nil
	case header.Typeflag != tar.TypeReg || !fs.ValidPath(name) || strings.Count(name, "/") > maxDirDepth:
		return t.problem(".", fmt.Errorf("%.200q: an archive may hold only regular files, within %d levels below its root", name, maxDirDepth))
	case duplicate:
		return t.problem(name, errors.New("is in the archive twice"))
	}
	for dir := path.Dir(name); !t.dirs[dir]; dir = path.Dir(dir) {
		t.dirs[dir] = true
	}
	_, err := t.add(name, content)
	return err
}
