package store

import (
	"context"
	"sync"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

const activityFlushInterval = 50 * time.Millisecond

// activityBuffer propagates session activity to the LRU index and the online index,
// in batches and off the request path.
type activityBuffer struct {
	db       *rdb.Client
	presence *Presence

	mu      sync.Mutex
	pending map[SessionRef]time.Time
}

func (b *activityBuffer) record(ref SessionRef, lastSeenAt time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pending == nil {
		b.pending = map[SessionRef]time.Time{}
	}
	b.pending[ref] = lastSeenAt
}

// flush drops what it fails to write: the next activity of those sessions repairs the indexes.
func (b *activityBuffer) flush(ctx context.Context) error {
	b.mu.Lock()
	pending := b.pending
	b.pending = nil
	b.mu.Unlock()
	if len(pending) == 0 {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // Cancellation would drop the batch.
	pipe, userIDs := b.db.Pipeline(), make([]string, 0, len(pending))
	for ref, lastSeenAt := range pending {
		queueLRUUpdate(ctx, pipe, ref, lastSeenAt)
		userIDs = append(userIDs, ref.UserID)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	return b.presence.refreshAll(ctx, userIDs)
}
