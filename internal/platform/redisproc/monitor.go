package redisproc

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/periodic"
)

const (
	monitorInterval = 500 * time.Millisecond
	monitorTimeout  = 5 * time.Second
)

// persistenceStatus contains the fields of INFO persistence that the monitor uses.
type persistenceStatus struct {
	hasWriteFailed, isRewriting bool
}

func (s *Server) newClient() *redis.Client {
	return redis.NewClient(&redis.Options{
		Network: "unix", Addr: s.dir.socketPath(s.socketName), ReadTimeout: monitorTimeout, MaxRetries: -1, DialerRetries: 1,
	})
}

func getPersistenceStatus(ctx context.Context, client *redis.Client) (persistenceStatus, error) {
	info := client.InfoMap(ctx, "persistence")
	return persistenceStatus{
		hasWriteFailed: info.Item("Persistence", "aof_last_write_status") == "err",
		isRewriting:    info.Item("Persistence", "aof_rewrite_in_progress") == "1" || info.Item("Persistence", "aof_rewrite_scheduled") == "1",
	}, info.Err()
}

// monitorProcess calls runMaintenance every monitorInterval until process exits or ctx is done.
func (s *Server) monitorProcess(ctx context.Context, process *Process) {
	client := s.newClient()
	defer client.Close()
	stopMaintenance := periodic.Start(ctx, monitorInterval, func(ctx context.Context) { s.runMaintenance(ctx, client) })
	select {
	case <-process.done:
		stopMaintenance()
	case <-ctx.Done():
		stopMaintenance()
		s.prepareShutdown(context.WithoutCancel(ctx), client)
	}
}

// runMaintenance updates the write mode, preallocates the AOF, and starts a rewrite if one is due.
func (s *Server) runMaintenance(ctx context.Context, client *redis.Client) {
	status, err := getPersistenceStatus(ctx, client)
	if err == nil {
		err = s.updateWriteMode(ctx, client, status)
	}
	if err != nil {
		s.config.Log.Debug("monitoring the built-in Redis failed", "error", err)
		return
	}
	s.preallocateAOF()
	s.rewriteAOFIfDue(ctx, client, status)
}

// prepareShutdown releases the reserve if the disk has filled since the last check: under appendfsync everysec, Redis
// may have acknowledged writes that it has not flushed.
func (s *Server) prepareShutdown(ctx context.Context, client *redis.Client) {
	if status, _ := getPersistenceStatus(ctx, client); status.hasWriteFailed || checkFreeSpace(s.dir.path, minFreeBytes) != nil {
		releaseReserve(s.dir.path)
	}
}
