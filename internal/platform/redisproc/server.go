// Package redisproc finds a Redis or Valkey executable and runs it as a supervised child process: the built-in Redis.
package redisproc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/foyer/foyer/internal/platform/periodic"
)

// ErrInUse means that another Foyer server has locked the data directory.
var ErrInUse = errors.New("another Foyer server is using the data directory")

// Config configures the built-in Redis.
type Config struct {
	// Dir is Foyer's data directory, which is created if missing. Redis stores its files in the subdirectory "redis".
	Dir    string
	Binary Binary
	// Fsync is "always" (the default) or "everysec".
	Fsync string
	// MaxMemory is Redis's maxmemory, where 0 is no limit. If it is nil, the limit is derived from the available memory.
	MaxMemory *ByteSize
	Log       *slog.Logger
}

// Server is a handle to the built-in Redis of a data directory.
type Server struct {
	config     Config
	dir        *dataDirectory
	socketName string
	// stop shuts Redis down. It does nothing if another process runs Redis.
	stop func() error

	// After startup, only the supervisor and its monitor access these fields.
	maxMemory        uint64
	isReadOnly       bool
	writeSettings    []configParameter // currently applied in Redis, or nil if unknown
	preallocatedFrom appendPosition
	lastRewrite      rewriteAttempt

	closeOnce sync.Once
	closeErr  error
}

// Start runs Redis for a Foyer server, and restarts it after every exit until Close. It returns when the data is
// loaded; ctx bounds only that wait. If a CLI command has locked the data directory, Start waits for the lock. If
// another server has, Start returns ErrInUse.
func Start(ctx context.Context, config Config) (*Server, error) {
	return openServer(ctx, config, (*Server).startForServer)
}

// Attach provides Redis to a short-lived CLI command. It uses the Redis of the running server if there is one.
// Otherwise it runs Redis until Close, and other commands wait for the lock.
func Attach(ctx context.Context, config Config) (*Server, error) {
	return openServer(ctx, config, (*Server).startForCommand)
}

func openServer(ctx context.Context, config Config, start func(*Server, context.Context) error) (*Server, error) {
	config.Fsync = cmp.Or(config.Fsync, "always")
	if config.Fsync != "always" && config.Fsync != "everysec" {
		return nil, fmt.Errorf("fsync must be always or everysec, not %q", config.Fsync)
	}
	dir, err := openDataDirectory(config.Dir)
	if err != nil {
		return nil, fmt.Errorf("open the data directory: %w", err)
	}
	s := &Server{config: config, dir: dir, socketName: serverSocketName, stop: func() error { return nil }}
	if err := start(s, ctx); err != nil {
		return nil, errors.Join(err, dir.close())
	}
	return s, nil
}

func (s *Server) startForServer(ctx context.Context) error {
	// A server that was just killed retains its lock until the kernel has closed its files.
	lockCtx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := s.dir.serverLock.TryLockContext(lockCtx, pollInterval); err != nil {
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return fmt.Errorf("%w %s: stop it, or choose another --data-dir", ErrInUse, s.config.Dir)
		}
		return fmt.Errorf("lock the data directory: %w", err)
	}
	if err := s.waitForLock(ctx, s.dir.redisLock.TryLock); err != nil {
		return err
	}
	return s.startSupervised(ctx)
}

func (s *Server) startForCommand(ctx context.Context) error {
	err := s.waitForLock(ctx, func() (bool, error) {
		if isLocked, err := s.dir.redisLock.TryLock(); isLocked || err != nil {
			return isLocked, err
		}
		// While it loads its data, Redis replies LOADING. On a full disk it may reply MISCONF, but serves reads.
		reply, _ := sendCommand(ctx, s.dir.socketPath(serverSocketName), "PING")
		return reply == "+PONG" || strings.HasPrefix(reply, "-MISCONF"), nil
	})
	if err != nil || !s.dir.redisLock.Locked() {
		return err
	}
	s.socketName = commandSocketName
	return s.startSupervised(ctx)
}

// waitForLock polls tryAcquire until it returns true or an error.
func (s *Server) waitForLock(ctx context.Context, tryAcquire func() (bool, error)) error {
	for isFirstAttempt := true; ; isFirstAttempt = false {
		isAcquired, err := tryAcquire()
		if err != nil {
			return fmt.Errorf("lock the data directory: %w", err)
		}
		if isAcquired {
			return nil
		}
		if isFirstAttempt {
			s.config.Log.Info("waiting for the data directory: another foyer process is using it", "folder", s.config.Dir)
		}
		if err := periodic.Sleep(ctx, pollInterval); err != nil {
			return fmt.Errorf("wait for the data directory: %w", err)
		}
	}
}

// URL returns the unix:// address of Redis. It is stable across restarts, and valid until Close.
func (s *Server) URL() string {
	// go-redis retries NOREPLICAS, the reply on a full disk. Its default backoff would delay the reads that share a
	// pipeline with a rejected write.
	return (&url.URL{Scheme: "unix", Path: s.dir.socketPath(s.socketName), RawQuery: "max_retry_backoff=1ms"}).String()
}

// Close shuts Redis down cleanly, unless another process runs it, and unlocks the data directory. It is idempotent.
func (s *Server) Close() error {
	s.closeOnce.Do(func() { s.closeErr = errors.Join(s.stop(), s.dir.close()) })
	return s.closeErr
}
