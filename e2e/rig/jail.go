//go:build e2e && unix

package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"acsd/internal/acsdtest"
)

// Jail stands in for a container: an unprivileged user, who sees only Root and can write to none of it. It needs root.
type Jail struct {
	Root string
	User uint32
	Env  []string
}

// NewJail returns a Jail that holds only the binary under test, at path.
func NewJail(t testing.TB, path string, user uint32) *Jail {
	t.Helper()
	j := &Jail{Root: t.TempDir(), User: user}
	j.Add(t, path, Read(t, Acsd()), 0o755)
	return j
}

// Add writes a file that root owns.
func (j *Jail) Add(t testing.TB, path, content string, mode os.FileMode) {
	t.Helper()
	path = filepath.Join(j.Root, path)
	acsdtest.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	acsdtest.Must(t, os.WriteFile(path, []byte(content), mode))
}

// Command is a program in the jail.
func (j *Jail) Command(t testing.TB, args ...string) *exec.Cmd {
	command := Command(t, args...)
	command.Dir, command.Env = "/", append([]string{}, j.Env...)
	command.SysProcAttr = &syscall.SysProcAttr{Chroot: j.Root, Credential: &syscall.Credential{Uid: j.User, Gid: j.User}}
	return command
}

// Serve starts acsd with only its address changed, to a free one on loopback, and returns that.
func (j *Jail) Serve(t testing.TB, args ...string) string {
	t.Helper()
	address := acsdtest.FreeAddress(t)
	j.Env = append(j.Env, "ACSD_LISTEN="+address)
	Start(t, j.Command(t, args...))
	return address
}
