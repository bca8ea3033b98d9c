//go:build !linux

package redisproc

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// newProcessAttributes puts Redis in a separate process group, which excludes it from the terminal's SIGINT, so it keeps
// serving while Foyer drains requests. Pdeathsig is unavailable: if Foyer is killed, the next start stops the orphan.
func newProcessAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

func preallocateFile(string, int64, int64) error { return errors.ErrUnsupported }

// createShortAlias returns a short path that resolves to dir until release is called.
func createShortAlias(dir string) (alias string, release func() error, err error) {
	// On macOS, TMPDIR alone would use half of maxSocketPathLength.
	parent, err := os.MkdirTemp("/tmp", "foyer")
	if err != nil {
		return "", nil, err
	}
	release = func() error { return os.RemoveAll(parent) }
	alias = filepath.Join(parent, "redis")
	if err := os.Symlink(dir, alias); err != nil {
		return "", nil, errors.Join(err, release())
	}
	return alias, release, nil
}
