package redisproc

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// newProcessAttributes makes the kernel kill Redis when its parent exits. A separate process group excludes Redis from
// the terminal's SIGINT, so it keeps serving while Foyer drains requests.
func newProcessAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// preallocateFile allocates a range of a file without changing its size.
func preallocateFile(path string, offset, length int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, length)
}

// createShortAlias returns a short path that resolves to dir until release is called.
func createShortAlias(dir string) (alias string, release func() error, err error) {
	file, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()), file.Close, nil
}
