package main

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/foyer/foyer/bench/matching/protocol"
)

const (
	workerDir   = "bench/matching/worker"
	protocolDir = "bench/matching/protocol"
	indexDir    = "internal/search/index"
	// legacyIndexDir is the directory of package index in version 0.1.0.
	legacyIndexDir = "internal/index"
)

// compileWorker compiles the worker in the source tree at sourceDir.
func compileWorker(ctx context.Context, sourceDir, binaryPath string) error {
	return runCommand(ctx, "go", "build", "-C", sourceDir, "-trimpath", "-o", binaryPath, "./"+workerDir)
}

// extractRevision writes the source tree of a git revision to sourceDir, with the worker of the working tree.
func extractRevision(ctx context.Context, revision, sourceDir string) error {
	archivePath := sourceDir + ".tar"
	if err := runCommand(ctx, "git", "archive", "--output", archivePath, "--end-of-options", revision, "go.mod", "go.sum", "internal"); err != nil {
		return err
	}
	for _, dir := range []string{workerDir, protocolDir} {
		if err := os.CopyFS(filepath.Join(sourceDir, dir), os.DirFS(dir)); err != nil {
			return err
		}
	}
	if err := runCommand(ctx, "tar", "-xf", archivePath, "-C", sourceDir); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(sourceDir, indexDir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	paths, _ := filepath.Glob(filepath.Join(sourceDir, workerDir, "*.go"))
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, bytes.ReplaceAll(source, []byte(indexDir), []byte(legacyIndexDir)), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func runCommand(ctx context.Context, name string, args ...string) error {
	if output, err := exec.CommandContext(ctx, name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w: %s", name, args[0], err, output)
	}
	return nil
}

// worker is a process that has built an index and times searches in it.
type worker struct {
	build   protocol.Build
	process *exec.Cmd
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// startWorker returns when the process has indexed the file at termsPath.
func startWorker(ctx context.Context, binaryPath, termsPath string) (*worker, error) {
	process := exec.CommandContext(ctx, binaryPath, termsPath)
	process.Stderr = os.Stderr
	stdin, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	w := &worker{process: process, encoder: gob.NewEncoder(stdin), decoder: gob.NewDecoder(stdout)}
	if err := w.decoder.Decode(&w.build); err != nil {
		w.stop()
		return nil, fmt.Errorf("read the build result of worker %s: %w", filepath.Base(binaryPath), err)
	}
	return w, nil
}

// timeSearches searches for each of prefixes once.
func (w *worker) timeSearches(prefixes []string) (searches []protocol.Search, err error) {
	if err = w.encoder.Encode(prefixes); err == nil {
		err = w.decoder.Decode(&searches)
	}
	return searches, err
}

// stop kills the process. It does nothing if w is nil.
func (w *worker) stop() {
	if w != nil {
		_ = w.process.Process.Kill()
		_ = w.process.Wait()
	}
}
