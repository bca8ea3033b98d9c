package redisproc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/foyer/foyer/internal/platform/periodic"
)

const (
	// A server and a CLI command use different sockets, so that a command attaches only to a server's Redis.
	// Another command's Redis could exit at any time.
	serverSocketName  = "redis.sock"
	commandSocketName = "command.sock"

	// maxSocketPathLength is the limit on macOS. The limit on Linux is 107.
	maxSocketPathLength = 103
	pollInterval        = 25 * time.Millisecond
)

const redisDirName = "redis"

// HasData reports whether a built-in Redis has ever run in dataDir.
func HasData(dataDir string) bool {
	return fileExists(filepath.Join(dataDir, redisDirName))
}

// dataDirectory contains Redis's files and socket. Redis does not lock it, so Foyer does.
type dataDirectory struct {
	path         string
	socketDir    string // path, or an alias of it that fits in maxSocketPathLength
	releaseAlias func() error
	serverLock   *flock.Flock // locked by the Foyer server, to exclude a second one
	redisLock    *flock.Flock // locked by the server or CLI command that runs Redis
}

func openDataDirectory(dataDir string) (*dataDirectory, error) {
	// A subdirectory stays private even if dataDir already exists with wider permissions.
	path, err := filepath.Abs(filepath.Join(dataDir, redisDirName))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o700); err != nil {
		return nil, err
	}
	d := &dataDirectory{
		path:         path,
		socketDir:    path,
		releaseAlias: func() error { return nil },
		serverLock:   newLock(filepath.Join(path, "server.lock")),
		redisLock:    newLock(filepath.Join(path, "redis.lock")),
	}
	if len(d.socketPath(commandSocketName)) > maxSocketPathLength {
		if d.socketDir, d.releaseAlias, err = createShortAlias(path); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func newLock(path string) *flock.Flock {
	return flock.New(path, flock.SetPermissions(0o600))
}

func (d *dataDirectory) socketPath(name string) string {
	return filepath.Join(d.socketDir, name)
}

func (d *dataDirectory) close() error {
	return errors.Join(d.redisLock.Close(), d.serverLock.Close(), d.releaseAlias())
}

// checkOwner prevents a command run with sudo from creating files that the server's user cannot write.
func (d *dataDirectory) checkOwner() error {
	info, err := os.Stat(d.path)
	if err != nil {
		return err
	}
	if ownerUID := int(info.Sys().(*syscall.Stat_t).Uid); ownerUID != os.Geteuid() {
		return fmt.Errorf("%s is owned by uid %d: run foyer as that user", d.path, ownerUID)
	}
	return nil
}

// stopOrphans shuts down any Redis whose parent Foyer process has exited. The caller must have locked redisLock, so
// every Redis that listens on one of the sockets is an orphan.
func (d *dataDirectory) stopOrphans(ctx context.Context, log *slog.Logger) error {
	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout)
	defer cancel()
	for _, name := range []string{serverSocketName, commandSocketName} {
		socket := d.socketPath(name)
		if _, err := sendCommand(ctx, socket, "PING"); errors.Is(err, errNoListener) {
			continue
		}
		log.Warn("stopping an orphaned Redis process", "folder", d.path)
		// Redis closes its socket only after the last write to its files.
		for {
			if _, err := sendCommand(ctx, socket, "SHUTDOWN NOSAVE FORCE"); errors.Is(err, errNoListener) {
				break
			}
			if err := periodic.Sleep(ctx, pollInterval); err != nil {
				return fmt.Errorf("stop the orphaned Redis process in %s: %w", d.path, err)
			}
		}
	}
	return nil
}
