package autocomplete

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// watchRetryDelay spaces the attempts to subscribe, which all fail if Redis allows no channels.
const watchRetryDelay = 5 * time.Second

// shardWatch is one subscription to the changes of the partitions in a shard of teams.
type shardWatch struct{ hasEnded atomic.Bool }

// isActive reports whether no change can have been missed. w may be nil.
func (w *shardWatch) isActive() bool { return w != nil && !w.hasEnded.Load() }

type shardWatcher struct {
	mu       sync.Mutex
	watch    *shardWatch
	failedAt time.Time
}

// watchShard returns the active watch of a shard, or nil if it cannot subscribe. A watch
// lasts until its connection fails or the store is closed.
func (pc *partitionCache) watchShard(shard int) *shardWatch {
	watcher := &pc.watchers[shard]
	watcher.mu.Lock()
	defer watcher.mu.Unlock()
	if watcher.watch.isActive() {
		return watcher.watch
	}
	if time.Since(watcher.failedAt) < watchRetryDelay {
		return nil
	}
	watch := new(shardWatch)
	if err := pc.service.deps.Terms.SubscribePartitions(context.Background(), shard, pc.handleChange, func() { watch.hasEnded.Store(true) }); err != nil {
		watcher.failedAt = time.Now()
		return nil
	}
	watcher.watch = watch
	return watch
}
