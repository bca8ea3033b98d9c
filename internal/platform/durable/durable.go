// Package durable makes changes to the file system that survive a power failure.
package durable

import (
	"errors"
	"os"
	"path/filepath"
)

// CreateFile atomically creates a file with mode 0600. If path exists, it is left
// unchanged and the error matches fs.ErrExist. No reader ever sees a partial file.
func CreateFile(path string, contents []byte) error {
	directory := filepath.Dir(path)
	temporary, err := os.CreateTemp(directory, "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(contents)
	if err := errors.Join(err, temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link does not replace its target. The directory is synced
	// in either case, because the process that created path may not have synced it yet.
	linkErr := os.Link(temporary.Name(), path)
	if err := SyncDirectory(directory); err != nil {
		return err
	}
	return linkErr
}

// SyncDirectory flushes the entries of the directory at path.
func SyncDirectory(path string) error {
	directory, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}
