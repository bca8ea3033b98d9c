package autocomplete

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foyer/foyer/internal/platform/lru"
	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/store"
)

// There are too many partitions to poll. A server loads one on first use, and a pub/sub message marks
// it as changed. The next query then synchronizes it, so a partition that is not queried causes no reads.

const (
	// partitionLoadTimeout bounds a query's wait for its partitions. It is below the timeout of a request.
	partitionLoadTimeout = 8 * time.Second
	// maxUnwatchedAge is how long a partition counts as current if no message would report a change.
	maxUnwatchedAge = 500 * time.Millisecond
	// maxConcurrentPartitionLoads bounds the memory of partitions under construction.
	maxConcurrentPartitionLoads = 16

	// The estimated memory of a partition besides its index, and of one popularity score.
	partitionOverheadBytes = 2 << 10
	popularityBytes        = 128
	// heapOverheadPercent covers size classes, fragmentation, and the garbage that accumulates between two collections.
	heapOverheadPercent = 65
)

// partitionCache contains the most recently used partitions of all TEAM collections.
type partitionCache struct {
	service   *Service
	entries   *lru.Cache[store.PartitionID, *partition]
	loadSlots chan struct{} // semaphore of size maxConcurrentPartitionLoads
	watchers  [store.TeamShardCount]shardWatcher
}

// partition is the in-memory replica of one team's terms in one collection.
type partition struct {
	id          store.PartitionID
	team        store.TeamRef
	changeCount atomic.Uint64 // of the changes that this server has been told of
	state       atomic.Pointer[partitionState]

	mu      sync.Mutex
	refresh *refresh    // nil unless one is running
	replica *collection // used only by the running refresh; nil while Redis has no such partition
}

// partitionState is the result of a refresh.
type partitionState struct {
	index       *index.Index // nil if the team has no terms in the collection
	changeCount uint64
	watch       *shardWatch // nil unless it reports every later change
	syncedAt    time.Time
	day         store.Day
}

type refresh struct {
	done chan struct{}
	err  error
}

// freshness is the oldest state of a partition that a query accepts.
type freshness struct {
	changeCount uint64
	queriedAt   time.Time
	day         store.Day
}

func (s *partitionState) satisfies(f freshness) bool {
	return s != nil && s.changeCount >= f.changeCount && s.day >= f.day && (s.watch.isActive() || f.queriedAt.Sub(s.syncedAt) < maxUnwatchedAge)
}

// getIndexes returns the current index of each team's partition, or nil for a team
// that has none. It does not use Redis unless a partition is missing or has changed.
func (pc *partitionCache) getIndexes(ctx context.Context, partitionName string, teams []store.TeamRef) ([]*index.Index, error) {
	type pendingPartition struct {
		*partition
		position int
		required freshness
		refresh  *refresh
	}
	var pending []pendingPartition
	indexes := make([]*index.Index, len(teams))
	required := freshness{queriedAt: time.Now(), day: pc.service.deps.Terms.Today()}
	for i, team := range teams {
		p := pc.getOrAddPartition(partitionName, team)
		required.changeCount = p.changeCount.Load()
		if state := p.state.Load(); state.satisfies(required) {
			indexes[i] = state.index
		} else {
			pending = append(pending, pendingPartition{p, i, required, pc.startOrJoinRefresh(p)})
		}
	}
	if len(pending) == 0 {
		return indexes, nil
	}

	ctx, cancel := context.WithTimeout(ctx, partitionLoadTimeout)
	defer cancel()
	for _, p := range pending {
		// A refresh that was already running may predate the required change.
		for ; ; p.refresh = pc.startOrJoinRefresh(p.partition) {
			if waitForClose(ctx, p.refresh.done) != nil {
				return nil, errLoading
			}
			if p.refresh.err != nil {
				return nil, p.refresh.err
			}
			if state := p.state.Load(); state.satisfies(p.required) {
				indexes[p.position] = state.index
				break
			}
		}
	}
	return indexes, nil
}

func (pc *partitionCache) getOrAddPartition(partitionName string, team store.TeamRef) *partition {
	return pc.entries.GetOrAdd(store.PartitionID{TeamGeneration: team.Generation, Name: partitionName}, func() (store.PartitionID, *partition) {
		// The strings of team are substrings of a reply that lists all of a user's teams.
		p := &partition{team: store.TeamRef{ID: strings.Clone(team.ID), Generation: strings.Clone(team.Generation)}}
		p.id = store.PartitionID{TeamGeneration: p.team.Generation, Name: partitionName}
		return p.id, p
	})
}

// invalidate makes the next query of a partition read its changes. It does not block.
func (pc *partitionCache) invalidate(id store.PartitionID) {
	if p, ok := pc.entries.Peek(id); ok {
		p.changeCount.Add(1)
	}
}

// handleChange frees a deleted partition at once, since no query of a deleted team would refresh it. It does not block.
func (pc *partitionCache) handleChange(id store.PartitionID, isDeleted bool) {
	pc.invalidate(id)
	if isDeleted {
		pc.entries.Remove(id)
	}
}

// startOrJoinRefresh returns the running refresh of p. A refresh is a task of
// the Service, so a long load completes even if the query that started it does not wait.
func (pc *partitionCache) startOrJoinRefresh(p *partition) *refresh {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refresh != nil {
		return p.refresh
	}
	r := &refresh{done: make(chan struct{})}
	_, ok := pc.service.tasks.tryStart(func(ctx context.Context) {
		r.err = pc.runRefresh(ctx, p)
		pc.entries.SetSize(p.id, p, p.estimateBytes())
		p.mu.Lock()
		defer p.mu.Unlock()
		p.refresh = nil
		close(r.done)
	})
	if ok {
		p.refresh = r
	} else {
		r.err = errLoading
		close(r.done)
	}
	return r
}

// runRefresh synchronizes p, waiting for a rebuild if one is needed, and stores the resulting state.
func (pc *partitionCache) runRefresh(ctx context.Context, p *partition) error {
	terms := pc.service.deps.Terms
	if p.replica == nil {
		p.replica = pc.service.newCollection(terms.InTeam(p.team), p.id.Name, pc.loadSlots)
	}
	c := p.replica
	for {
		// The watch and the count precede the read, so a change that the read misses invalidates its state.
		state := &partitionState{watch: pc.watchShard(store.GetTeamShard(p.team.ID)), day: terms.Today()}
		state.changeCount, state.syncedAt = p.changeCount.Load(), time.Now()
		c.tryApplyDecay(state.day)
		c.mu.Lock()
		_, err := c.sync(ctx)
		runningRebuild, isInSync := c.rebuild, c.isInSync
		c.mu.Unlock()

		switch state.index = c.index.Load(); {
		case errors.Is(err, store.ErrCollectionNotFound):
			p.replica = nil
		case err != nil:
			return err
		case runningRebuild != nil:
			if err := waitForClose(ctx, runningRebuild.done); err != nil {
				return err
			}
			// The next sync handles a concurrent replacement or deletion.
			if err := runningRebuild.err; err != nil && !isConcurrentChange(err) {
				return err
			}
			continue
		case state.index == nil: // The Service is stopping.
			return errLoading
		case !isInSync: // No message reports the end of an import.
			state.watch = nil
		}
		p.state.Store(state)
		return nil
	}
}

// estimateBytes may be called only by the running refresh.
func (p *partition) estimateBytes() int {
	byteCount := partitionOverheadBytes
	if c := p.replica; c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.terms != nil {
			byteCount += c.terms.index.SizeInBytes() + len(c.terms.weightsByID)*popularityBytes
		}
	}
	return byteCount + byteCount*heapOverheadPercent/100
}
