// Package autocomplete serves prefix completions from in-memory indexes, which it
// synchronizes with the collections in Redis.
package autocomplete

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/lru"
	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/internal/stats"
	"github.com/foyer/foyer/store"
)

const (
	pollInterval          = 100 * time.Millisecond
	missFlushInterval     = 500 * time.Millisecond
	missPruneInterval     = 30 * time.Second
	importCleanupInterval = 30 * time.Second
)

// Types of the store that are part of this package's API.
type (
	// Collection is the settings of a collection.
	Collection = store.Collection
	// Miss is a prefix that had no results, with its count.
	Miss = store.Miss
)

// Visibility determines who can read a collection.
type Visibility = store.Visibility

// The values of Visibility.
const (
	Public   = store.Public
	SignedIn = store.SignedIn
	TeamOnly = store.TeamOnly
)

// Deps are the dependencies of a Service.
type Deps struct {
	Stores
	RecentPicks *store.RecentPicks
	// CleanupQueue is the queue of the jobs that delete orphaned partitions, which the Service handles.
	CleanupQueue *store.JobQueue
	// PartitionMemory bounds the partitions of TEAM collections that are kept in memory.
	PartitionMemory *lru.Budget
	Stats           *stats.Recorder
	Log             *slog.Logger
}

// Service is one server's replica of every collection. It is safe for concurrent use.
type Service struct {
	deps       Deps
	partitions *partitionCache

	tasks        taskGroup
	rebuildSlots chan struct{} // semaphore of size maxConcurrentRebuilds

	collectionsMu sync.Mutex                             // serializes writers of collections
	collections   atomic.Pointer[map[string]*collection] // copy-on-write, by name
	firstPollDone chan struct{}                          // closed by the first successful poll

	searchCount, missCount atomic.Uint64
}

// NewService returns a Service that has no collections until Run loads them.
// A request that needs an index before then waits for the load.
func NewService(deps Deps) *Service {
	s := &Service{
		deps:          deps,
		rebuildSlots:  make(chan struct{}, maxConcurrentRebuilds),
		firstPollDone: make(chan struct{}),
	}
	s.partitions = &partitionCache{
		service:   s,
		entries:   lru.NewCache[store.PartitionID, *partition](deps.PartitionMemory),
		loadSlots: make(chan struct{}, maxConcurrentPartitionLoads),
	}
	s.collections.Store(&map[string]*collection{})
	return s
}

// Run loads and synchronizes the collections until ctx is done. It then waits for all of the
// Service's goroutines and flushes the buffered miss counts. Call it once. ctx must outlive
// the last request, and Run must return before the store is closed.
func (s *Service) Run(ctx context.Context) {
	s.tasks.open(ctx)
	s.startPeriodicTask(pollInterval, s.pollCollections)
	s.startPeriodicTask(missFlushInterval, func(ctx context.Context) error { return s.flushMisses(ctx, time.Now()) })
	s.startPeriodicTask(missPruneInterval, s.pruneMisses)
	s.startPeriodicTask(importCleanupInterval, s.deps.Terms.CleanUpAbandonedImports)
	<-ctx.Done()
	s.tasks.closeAndWait()
	s.logBackgroundError(s.flushMisses(context.WithoutCancel(ctx), time.Now().Add(typingTimeout)))
}

// startPeriodicTask runs task immediately and then once per interval.
func (s *Service) startPeriodicTask(interval time.Duration, task func(context.Context) error) {
	s.tasks.tryStart(func(ctx context.Context) {
		periodic.RunNow(ctx, interval, func(ctx context.Context) { s.logBackgroundError(task(ctx)) })
	})
}

// logBackgroundError logs err unless it is nil or occurs in normal operation, in which case
// the next poll retries. Readiness and metrics already report a Redis outage.
func (s *Service) logBackgroundError(err error) {
	if err != nil && !apierror.HasCode(err, apierror.Unavailable) && !isConcurrentChange(err) {
		s.deps.Log.Warn("autocomplete background task failed", "error", err)
	}
}

// isConcurrentChange reports whether err means that a collection was replaced or deleted during a read, which may have been canceled.
func isConcurrentChange(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, store.ErrReplaced) || errors.Is(err, store.ErrCollectionNotFound)
}

// ListCollections returns all collections, sorted by name.
func (s *Service) ListCollections(ctx context.Context) ([]Collection, error) {
	return s.deps.Terms.ListCollections(ctx)
}

// CountTerms returns the number of terms in a collection, over all of its teams.
func (s *Service) CountTerms(ctx context.Context, collectionName string) (int, error) {
	collection, err := s.deps.Terms.GetCollection(ctx, collectionName)
	switch {
	case errors.Is(err, store.ErrCollectionNotFound):
		return 0, nil
	case err != nil:
		return 0, err
	case collection.PartitionName != "":
		return s.deps.Terms.CountPartitionedTerms(ctx, collection.PartitionName)
	}
	return s.deps.Terms.Count(ctx, collectionName)
}
