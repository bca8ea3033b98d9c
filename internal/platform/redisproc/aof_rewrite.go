package redisproc

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/redis/go-redis/v9"
)

// Foyer starts every AOF rewrite itself. Redis's automatic rewrites ignore the age of deleted data, and fill a disk that
// has no space for the new base file.
const (
	// rewriteInterval bounds how long deleted data stays in the AOF. It leaves most of a day for retries.
	rewriteInterval   = 6 * time.Hour
	rewriteRetryDelay = 15 * time.Minute
	// Incremental files that exceed both minRewriteBytes and the base file are rewritten immediately.
	minRewriteBytes = 64 << 20
)

// rewriteAttempt is the last attempt to replace a base file. It has failed if that file is still the base.
type rewriteAttempt struct {
	basePath  string
	startedAt time.Time
}

// isRewriteDue measures from the modification time of the base file, which only a rewrite changes, so a restart does
// not postpone it.
func isRewriteDue(redisDir string, files aofFiles) bool {
	var incrementBytes int64
	for _, file := range files.increments {
		incrementBytes += getFileSize(file.path)
	}
	basePath := files.bases[0].path
	if incrementBytes >= max(minRewriteBytes, getFileSize(basePath)) {
		return true
	}
	return isOlderThanRewriteInterval(basePath) && (incrementBytes > 0 || len(listQuarantineFiles(redisDir, incompletePrefix)) > 0)
}

// isOlderThanRewriteInterval is also true if the modification time is that far in the future, after a clock error.
func isOlderThanRewriteInterval(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() >= rewriteInterval
}

// rewriteAOFIfDue starts a rewrite, which replaces the AOF with the current keys and so erases deleted ones.
func (s *Server) rewriteAOFIfDue(ctx context.Context, client *redis.Client, status persistenceStatus) {
	// A CLI command starts no rewrite, because it could exit before the rewrite completes.
	if s.socketName == commandSocketName || s.isReadOnly || status.isRewriting {
		return
	}
	files, _ := readManifest(s.dir.path)
	if len(files.bases) == 0 || !isRewriteDue(s.dir.path, files) {
		return
	}
	if s.lastRewrite.basePath == files.bases[0].path {
		if time.Since(s.lastRewrite.startedAt) < rewriteRetryDelay {
			return
		}
		s.config.Log.Error("the last AOF rewrite did not complete, so deleted data is still on disk", "directory", s.dir.path)
	}
	s.lastRewrite = rewriteAttempt{basePath: files.bases[0].path, startedAt: time.Now()}
	for _, path := range listQuarantineFiles(s.dir.path, incompletePrefix) {
		if isOlderThanRewriteInterval(path) {
			s.removeFile(path)
		}
	}
	if err := s.startRewrite(ctx, client); err != nil {
		s.config.Log.Error("cannot rewrite the AOF, so deleted data is still on disk", "error", err, "retry_in", rewriteRetryDelay)
	}
}

func (s *Server) startRewrite(ctx context.Context, client *redis.Client) error {
	// The dataset's size in memory is an upper bound on the size of the new base file.
	datasetBytes, err := getMemoryBytes(ctx, client, "used_memory_dataset")
	if err != nil {
		return err
	}
	if err := checkFreeSpace(s.dir.path, datasetBytes+minFreeBytes); err != nil {
		return fmt.Errorf("check the space for a second copy of the data: %w", err)
	}
	return client.BgRewriteAOF(ctx).Err()
}

// removeStaleFiles deletes the temporary files of an interrupted rewrite, which use disk space and would retain deleted
// accounts. Redis must not be running.
func (s *Server) removeStaleFiles() {
	for _, path := range globFiles(s.dir.path, "temp-*.aof", "temp-*.rdb") {
		s.removeFile(path)
	}
}

func (s *Server) removeFile(path string) {
	if err := os.Remove(path); err != nil {
		s.config.Log.Error("cannot delete a stale file of the built-in Redis", "error", err)
	}
}
