//go:build unix

package access

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives file the owner and group of the one it replaces, through which the server may be reading it.
func keepOwner(file *os.File, replaced fs.FileInfo) error {
	if stat, ok := replaced.Sys().(*syscall.Stat_t); ok {
		return file.Chown(int(stat.Uid), int(stat.Gid))
	}
	return nil
}
