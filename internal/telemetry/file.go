package telemetry

import (
	"bytes"
	"errors"
	"os"
)

// File appends lines to whatever file has its name, so rotation needs no signal.
// It is not safe for concurrent use.
type File struct {
	path string
	file *os.File
	info os.FileInfo
}

// OpenFile opens an audit file, creating it if need be.
func OpenFile(path string) (*File, error) {
	f := &File{path: path}
	return f, f.reopen()
}

func (f *File) reopen() error {
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	if f.file != nil {
		_ = f.Close() // every write to it has already reported its outcome
	}
	f.file, f.info = file, info
	return nil
}

// Write appends whole lines. If a full disk cuts one short, it takes the piece back, so no file holds half a line.
func (f *File) Write(lines []byte) (int, error) {
	if named, err := os.Stat(f.path); err != nil || !os.SameFile(named, f.info) {
		if err := f.reopen(); err != nil {
			return 0, err
		}
	}
	n, err := f.file.Write(lines)
	if err == nil {
		return n, nil
	}
	whole := bytes.LastIndexByte(lines[:n], '\n') + 1
	if info, statErr := f.file.Stat(); n > whole && statErr == nil && f.file.Truncate(info.Size()-int64(n-whole)) == nil {
		n = whole
	}
	return n, err
}

// Close syncs a regular file to disk and closes it.
func (f *File) Close() error {
	if !f.info.Mode().IsRegular() {
		return f.file.Close()
	}
	return errors.Join(f.file.Sync(), f.file.Close())
}
