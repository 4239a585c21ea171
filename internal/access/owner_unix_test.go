//go:build unix

package access

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestMintingKeepsTheFileReadableByTheServer(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	file := filepath.Join(t.TempDir(), "tokens.yaml")
	must(t, errors.Join(os.WriteFile(file, nil, 0o600), os.Chown(file, 1234, 5678), os.Chmod(file, 0o440)))
	_, err := Mint(file, decider, time.Time{})
	var stat syscall.Stat_t
	must(t, errors.Join(err, syscall.Stat(file, &stat)))
	if stat.Uid != 1234 || stat.Gid != 5678 || stat.Mode&0o777 != 0o440 {
		t.Errorf("the file is now %d:%d %o", stat.Uid, stat.Gid, stat.Mode)
	}
}
