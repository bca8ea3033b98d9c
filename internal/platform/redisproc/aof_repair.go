package redisproc

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/foyer/foyer/internal/platform/durable"
)

// The quarantine directory stores the tails truncated from the AOF. Each file name has one of two prefixes.
const (
	quarantineDirName = "quarantine"
	// incompletePrefix marks an interrupted write. A later AOF rewrite deletes the file.
	incompletePrefix = "incomplete-"
	// corruptPrefix marks the only copy of acknowledged writes. Only the operator deletes the file.
	corruptPrefix = "corrupt-"
)

// prepareAOF makes the AOF in redisDir loadable without discarding data, or returns an error with the repair steps.
// Redis must not be running.
func prepareAOF(redisDir string, log *slog.Logger) error {
	if err := checkManifest(redisDir); err != nil {
		return err
	}
	files, _ := readManifest(redisDir) // the manifest does not exist before the first start
	for i, file := range files.increments {
		// A missing file is ignored here, because Redis reports it and exits.
		if err := repairIncrement(redisDir, file.path, i == len(files.increments)-1, log); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// repairIncrement moves an unloadable tail of the last incremental file to the quarantine directory.
func repairIncrement(redisDir, path string, isLast bool, log *slog.Logger) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	size := getFileSize(path)
	scan, err := scanAOF(file, size)
	if err != nil || scan.validEnd == size {
		return err
	}
	if name := filepath.Base(path); scan.hasSyntaxError || !isLast {
		return newRepairError(redisDir,
			fmt.Sprintf("the AOF file %s is corrupt in the command at offset %d", name, scan.commandOffset),
			fmt.Sprintf("discard the writes in its last %d bytes", size-scan.validEnd),
			fmt.Sprintf("dd if=/dev/null of=%s bs=1 seek=%d", name, scan.validEnd)) // macOS may lack truncate(1)
	}

	log = log.With("file", path, "offset", scan.validEnd, "data_bytes", scan.dataEnd-scan.validEnd, "zero_bytes", size-scan.dataEnd)
	tail := io.NewSectionReader(file, scan.validEnd, scan.dataEnd-scan.validEnd)
	prefix, logTruncation, message := incompletePrefix, log.Warn, "truncated an interrupted write from the AOF"
	if scan.hasCommandsAfterFailure(file) {
		prefix, logTruncation = corruptPrefix, log.Error
		message = `truncated the AOF at a corrupt length, so later writes are missing: see "Repairing an AOF" in docs/operations.md`
	}
	var attributes []any
	if tail.Size() > 0 {
		quarantinePath, err := writeQuarantineFile(redisDir, prefix, tail)
		if err != nil {
			return fmt.Errorf("save the unloadable tail of %s: %w: free %d bytes of disk space", path, err, tail.Size())
		}
		attributes = []any{"saved_to", quarantinePath}
	}
	if err := errors.Join(file.Truncate(scan.validEnd), file.Sync()); err != nil {
		return err
	}
	logTruncation(message, attributes...)
	return nil
}

// writeQuarantineFile returns once content is durable in a new file.
func writeQuarantineFile(redisDir, prefix string, content io.Reader) (string, error) {
	dir := filepath.Join(redisDir, quarantineDirName)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, prefix+time.Now().UTC().Format("20060102T150405Z")+"-*.aof")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Sync(), file.Close(), durable.SyncDirectory(dir), durable.SyncDirectory(redisDir)); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func logCorruptTails(redisDir string, log *slog.Logger) {
	for _, path := range listQuarantineFiles(redisDir, corruptPrefix) {
		log.Warn("a quarantined AOF tail contains writes that were not loaded, and may contain deleted data: recover or delete it", "file", path)
	}
}

func listQuarantineFiles(redisDir, prefix string) []string {
	return globFiles(redisDir, quarantineDirName+"/"+prefix+"*")
}
