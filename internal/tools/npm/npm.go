// Package npm downloads the npm packages from which go generate builds tables.
package npm

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Fetch downloads packageSpec (name@version) and adds its contents to files, keyed by path
// within the package. It runs no package scripts.
func Fetch(packageSpec string, files map[string]string) error {
	tempDirectory, err := os.MkdirTemp("", "npm")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempDirectory)

	packCommand := exec.Command("npm", "pack", "--loglevel=error", "--ignore-scripts", packageSpec)
	packCommand.Dir, packCommand.Stderr = tempDirectory, os.Stderr
	tarballName, err := packCommand.Output()
	if err != nil {
		return err
	}
	tarball, err := os.Open(filepath.Join(tempDirectory, strings.TrimSpace(string(tarballName))))
	if err != nil {
		return err
	}
	defer tarball.Close()
	gzipReader, err := gzip.NewReader(tarball)
	if err != nil {
		return err
	}

	for archive := tar.NewReader(gzipReader); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		files[strings.TrimPrefix(header.Name, "package/")] = string(content)
	}
}
