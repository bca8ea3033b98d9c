package redisproc

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/semver"
)

// An RDB file starts with its magic string and an auxiliary field that names the release that wrote it.
var rdbHeaderPattern = regexp.MustCompile(`(?s)^(?:REDIS\d{4}|VALKEY\d{3})..(redis|valkey)-ver.(\d+\.\d+\.\d+)`)

// Release is a server's product and version. The RDB formats of the two products diverged after Redis 7.2.
type Release struct {
	Product string // "redis" or "valkey"
	Version string
}

// readDataRelease returns the release that wrote the AOF base file in redisDir, or the zero Release if that is unknown.
func readDataRelease(redisDir string) Release {
	path := filepath.Join(redisDir, singleAOFName)
	if files, _ := readManifest(redisDir); len(files.bases) > 0 {
		path = files.bases[0].path
	}
	file, err := os.Open(path)
	if err != nil {
		return Release{}
	}
	defer file.Close()
	header, _ := io.ReadAll(io.LimitReader(file, 64)) // Redis reports a read error
	match := rdbHeaderPattern.FindSubmatch(header)
	if match == nil {
		return Release{}
	}
	return Release{Product: string(match[1]), Version: string(match[2])}
}

// isCompatibleWith reports whether r is guaranteed to load data written by dataRelease. It is true if dataRelease is
// unknown (zero). If it is false, the data may still load.
func (r Release) isCompatibleWith(dataRelease Release) bool {
	return dataRelease == Release{} ||
		r.Product == dataRelease.Product && semver.Compare(semver.MajorMinor("v"+r.Version), semver.MajorMinor("v"+dataRelease.Version)) >= 0
}

// annotateLoadError adds recovery steps to the error of a Redis that exited while it loaded redisDir.
func annotateLoadError(err error, binary Binary, redisDir string) error {
	message := err.Error()
	if fullDiskPattern.MatchString(message) {
		return fmt.Errorf("%w: free disk space", err)
	}
	if !strings.Contains(message, "AOF") && !strings.Contains(message, "RDB") && !strings.Contains(message, "append") {
		return err
	}
	// Redis's own message recommends check-aof --fix, which would truncate intact data, so it is omitted.
	if dataRelease := readDataRelease(redisDir); !binary.isCompatibleWith(dataRelease) {
		return fmt.Errorf("%[1]s is %[2]s %[3]s and cannot load data written by %[4]s %[5]s: install %[4]s-server %[5]s or later, "+
			"and put it on PATH or set %[6]s to its path", binary.Path, binary.Product, binary.Version, dataRelease.Product, dataRelease.Version, BinaryEnvVar)
	}
	return fmt.Errorf("%w\nthe AOF cannot be loaded: restore a backup, or see \"Repairing an AOF\" in docs/operations.md", err)
}
