package redisproc

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"syscall"
)

const (
	// The reserve file is deleted when the disk fills, which lets Redis flush the writes that it has buffered.
	reserveName = "reserve"
	reserveSize = 512 << 10

	// Writes stop below minFreeBytes, and resume at resumeFreeBytes. The difference exceeds reserveSize, so deleting
	// the reserve file does not resume them.
	minFreeBytes    = 512 << 10
	resumeFreeBytes = 3 << 19

	// maxPreallocatedBytes fits about 20,000 history writes. It covers the monitorInterval before a full disk is detected.
	maxPreallocatedBytes = 8 << 20
)

// updateReserve ensures that the reserve file exists if redisDir has space for writes. Otherwise it deletes the file and
// returns the cause.
func updateReserve(redisDir string) error {
	path := filepath.Join(redisDir, reserveName)
	var err error
	if getFileSize(path) == reserveSize {
		err = checkFreeSpace(redisDir, minFreeBytes)
	} else if err = checkFreeSpace(redisDir, resumeFreeBytes); err == nil {
		err = writeReserve(path)
	}
	if err != nil {
		releaseReserve(redisDir)
	}
	return err
}

// releaseReserve deletes the reserve file, so the next updateReserve tests the disk with a real write.
func releaseReserve(redisDir string) {
	_ = os.Remove(filepath.Join(redisDir, reserveName)) // the file may not exist
}

// writeReserve first writes resumeFreeBytes, because statfs does not report quotas. The bytes are random so that a
// compressing file system allocates them.
func writeReserve(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.CopyN(file, rand.Reader, resumeFreeBytes); err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Truncate(reserveSize))
}

// getFreeBytes returns math.MaxUint64 if the file system reports no size, like some network and FUSE file systems.
func getFreeBytes(dir string) uint64 {
	var stats syscall.Statfs_t
	if err := syscall.Statfs(dir, &stats); err != nil || stats.Blocks == 0 {
		return math.MaxUint64
	}
	if os.Geteuid() == 0 {
		return stats.Bfree * uint64(stats.Bsize)
	}
	return stats.Bavail * uint64(stats.Bsize)
}

// appendPosition is where Redis next writes to the AOF.
type appendPosition struct {
	path   string
	offset int64
}

// getAppendPosition returns the zero value before the first start.
func getAppendPosition(redisDir string) appendPosition {
	files, _ := readManifest(redisDir)
	if len(files.increments) == 0 {
		return appendPosition{}
	}
	path := files.increments[len(files.increments)-1].path
	return appendPosition{path: path, offset: getFileSize(path)}
}

// checkFreeSpace returns an error if the file system or RLIMIT_FSIZE would not let the AOF grow by requiredBytes.
func checkFreeSpace(redisDir string, requiredBytes uint64) error {
	if freeBytes := getFreeBytes(redisDir); freeBytes < requiredBytes {
		return fmt.Errorf("%w (free_bytes=%d, required_bytes=%d)", syscall.ENOSPC, freeBytes, requiredBytes)
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		return err
	}
	if aofSize := getAppendPosition(redisDir).offset; uint64(aofSize)+requiredBytes > limit.Cur {
		return fmt.Errorf("%w (RLIMIT_FSIZE=%d, aof_bytes=%d)", syscall.EFBIG, limit.Cur, aofSize)
	}
	return nil
}

// preallocateAOF allocates blocks past the end of the AOF. If another process fills the disk, these blocks store the
// writes that arrive before the monitor makes Redis read-only, so Redis does not exit.
func (s *Server) preallocateAOF() {
	position := getAppendPosition(s.dir.path)
	if s.isReadOnly || position == s.preallocatedFrom {
		return
	}
	s.preallocatedFrom = position
	length := min(maxPreallocatedBytes, getFreeBytes(s.dir.path)/4)
	if err := preallocateFile(position.path, position.offset, int64(length)); err != nil {
		s.config.Log.Debug("cannot preallocate the AOF", "error", err)
	}
}
