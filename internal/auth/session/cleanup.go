package session

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/foyer/foyer/store"
)

// Cleaner deletes expired sessions and enforces the global session limit. Every server runs one.
type Cleaner struct {
	store       *store.Sessions
	maxSessions int
	log         *slog.Logger

	isReindexed  bool
	evictedCount atomic.Int64
}

// NewCleaner returns a Cleaner that evicts sessions above maxSessions. 0 means no limit.
func NewCleaner(sessions *store.Sessions, maxSessions int, log *slog.Logger) *Cleaner {
	return &Cleaner{store: sessions, maxSessions: maxSessions, log: log}
}

// EvictedCount returns the number of sessions that c has evicted.
func (c *Cleaner) EvictedCount() int64 { return c.evictedCount.Load() }

// RunOnce makes one cleanup pass. It is not safe for concurrent use.
func (c *Cleaner) RunOnce(ctx context.Context) error {
	var reindexErr error
	if !c.isReindexed {
		reindexErr = c.store.Reindex(ctx)
		c.isReindexed = reindexErr == nil
	}
	// Until Reindex succeeds, the count may include expired sessions, and eviction would revoke too many.
	if err := errors.Join(reindexErr, c.store.RemoveExpired(ctx)); err != nil || c.maxSessions == 0 {
		return err
	}
	evictedCount, err := c.store.Evict(ctx, c.maxSessions)
	if evictedCount > 0 {
		c.evictedCount.Add(int64(evictedCount))
		c.log.WarnContext(ctx, "evicted the least recently used sessions above --max-sessions",
			"ended", evictedCount, "max_sessions", c.maxSessions)
	}
	return err
}
