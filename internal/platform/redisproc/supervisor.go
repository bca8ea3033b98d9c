package redisproc

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/foyer/foyer/internal/platform/periodic"
)

const (
	initialBackoff = 100 * time.Millisecond
	maxBackoff     = 5 * time.Second
	// backoffResetUptime is the uptime after which an exit resets the restart backoff to initialBackoff.
	backoffResetUptime = 10 * time.Second
	shutdownTimeout    = 20 * time.Second
)

// startSupervised starts Redis and its supervisor. The caller must have locked redisLock.
func (s *Server) startSupervised(ctx context.Context) error {
	if err := s.dir.checkOwner(); err != nil {
		return err
	}
	if err := s.dir.stopOrphans(ctx, s.config.Log); err != nil {
		return err
	}
	process, err := s.launchProcess(ctx)
	if err != nil {
		return fmt.Errorf("start Redis in %s: %w", s.dir.path, err)
	}
	if err := s.applyMaxMemory(ctx); err != nil {
		return errors.Join(fmt.Errorf("limit the memory of Redis: %w", err), stopProcess(process))
	}
	logCorruptTails(s.dir.path, s.config.Log)
	// ctx is typically cancelled by the shutdown signal, but Redis must keep running while Foyer drains requests.
	supervisorCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopResult := make(chan error)
	go func() { stopResult <- s.superviseProcess(supervisorCtx, process) }()
	s.stop = func() error {
		cancel()
		return <-stopResult
	}
	return nil
}

// superviseProcess restarts Redis with exponential backoff after each exit. When ctx is done, it stops Redis.
func (s *Server) superviseProcess(ctx context.Context, process *Process) error {
	backoff := initialBackoff
	for {
		startedAt := time.Now()
		s.monitorProcess(ctx, process)
		if ctx.Err() != nil {
			return stopProcess(process)
		}
		releaseReserve(s.dir.path) // the cause may be a full disk or quota
		if time.Since(startedAt) >= backoffResetUptime {
			backoff = initialBackoff
		}
		for err := process.err; err != nil; process, err = s.launchProcess(ctx) {
			if ctx.Err() == nil {
				s.config.Log.Error("the built-in Redis stopped", "cause", err, "restart_in", backoff)
			}
			if periodic.Sleep(ctx, backoff) != nil {
				return nil //nolint:nilerr // Cancellation is a normal stop.
			}
			backoff = min(2*backoff, maxBackoff)
		}
		s.config.Log.Info("the built-in Redis is running again")
	}
}

func (s *Server) launchProcess(ctx context.Context) (*Process, error) {
	s.removeStaleFiles()
	diskErr := updateReserve(s.dir.path)
	if err := prepareAOF(s.dir.path, s.config.Log); err != nil {
		return nil, err
	}
	if diskErr != nil && !fileExists(filepath.Join(s.dir.path, aofDirName, manifestName)) {
		return nil, fmt.Errorf("create the AOF: %w: free disk space, or choose another --data-dir", diskErr)
	}
	if diskErr != nil {
		if err := clearEndOffset(s.dir.path); err != nil {
			s.config.Log.Warn("cannot update the AOF manifest", "error", err)
		}
	}
	s.recordWriteMode(diskErr)
	// Redis inherits the ignored signal, so a write past RLIMIT_FSIZE fails as on a full disk and does not kill it.
	signal.Ignore(syscall.SIGXFSZ)
	process, err := s.config.Binary.Launch(ctx, s.dir.path, s.buildArguments()...)
	if err != nil {
		return nil, annotateLoadError(err, s.config.Binary, s.dir.path)
	}
	s.preallocatedFrom = appendPosition{} // a truncation frees preallocated blocks
	s.preallocateAOF()
	return process, nil
}

func (s *Server) buildArguments() []string {
	args := []string{
		"--port", "0",
		"--unixsocket", s.socketName, // relative, so maxSocketPathLength does not limit the directory's path
		"--unixsocketperm", "600",

		"--appendonly", "yes",
		"--aof-load-truncated", "no", // only prepareAOF truncates, after it has saved the tail
		"--auto-aof-rewrite-percentage", "0", // see aof_rewrite.go
		"--save", "",
		"--maxmemory", strconv.FormatUint(s.maxMemory, 10),
		"--maxmemory-policy", "noeviction",

		// Free large values on a background thread, so that deleting one blocks no command.
		"--lazyfree-lazy-expire", "yes",
		"--lazyfree-lazy-server-del", "yes",
		"--lazyfree-lazy-user-del", "yes",
		"--lazyfree-lazy-user-flush", "yes",
	}
	for _, setting := range s.writeSettings {
		args = append(args, "--"+setting.name, setting.value)
	}
	return args
}

// stopProcess sends SIGTERM, on which Redis syncs its files and exits. On a full disk Redis may keep running, and is
// killed after shutdownTimeout.
func stopProcess(process *Process) error {
	_ = process.Signal(syscall.SIGTERM) // fails only if the process has already exited
	select {
	case <-process.done:
		return nil
	case <-time.After(shutdownTimeout):
		process.Kill()
		return fmt.Errorf("the built-in Redis did not stop within %s: %w", shutdownTimeout, process.err)
	}
}
