package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"acsd/internal/source"
)

func TestALinkAboveTheRootIsWatched(t *testing.T) {
	links, checkout := t.TempDir(), t.TempDir()
	root := filepath.Join(links, "current", "policies")
	if err := errors.Join(os.Symlink(checkout, filepath.Dir(root)), os.Mkdir(root, 0o700)); err != nil {
		t.Fatal(err)
	}
	w := watcher{config: LiveConfig{Root: root}, last: &Revision{files: source.Dir(root)}}
	if dirs, _ := w.places(); !dirs[links] {
		t.Errorf("%s is not among %v", links, dirs)
	}
}
