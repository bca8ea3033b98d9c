package autocomplete

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foyer/foyer/internal/search/index"
	"github.com/foyer/foyer/store"
)

// collection is the in-memory replica of a collection in Redis, or of one team's partition of a
// collection. Queries read only the fields above mu,
// so they never block on Redis or on a rebuild.
type collection struct {
	service          *Service
	termStore        *store.Terms
	name             string
	rebuildSlots     chan struct{} // a semaphore
	existedAtStartup bool
	loaded           chan struct{} // closed by the first load, or by deletion
	misses           missState
	// isListedAsPublic is the visibility at the last poll. It only selects the error
	// for a query before the first load, and never grants access to terms.
	isListedAsPublic atomic.Bool

	index         atomic.Pointer[index.Index] // nil before the first load and after deletion
	isPublic      atomic.Bool
	id            atomic.Pointer[string]    // see store.Collection.ID; set before the first load
	partitionName atomic.Pointer[string]    // see store.Collection.PartitionName
	version       atomic.Uint64             // incremented after each change that can affect a query result
	syncedAt      atomic.Pointer[time.Time] // when the replica was last known to match Redis

	mu       sync.Mutex
	terms    *termSet
	cursor   store.Cursor // position in the change stream
	dirtyIDs idSet        // changed at or before cursor, and not yet fetched
	rebuild  *rebuild     // nil unless one is running

	needsRebuild   bool // the stream reported changes without their ids, so c.terms is stale
	hasStreamGap   bool // stream entries were missed, so c.terms may be from a deleted collection of this name
	needsSizeCheck bool // the term count has not been compared with Redis's since the last load
	isInSync       bool // sync has no work until the stream's head advances
	isDeleted      bool
}

type idSet map[string]struct{}

func (s idSet) addAll(ids []string) {
	for _, id := range ids {
		s[id] = struct{}{}
	}
}

func (s idSet) toSlice() []string { return slices.Collect(maps.Keys(s)) }

// getCollections returns an immutable snapshot of the collections, by name.
func (s *Service) getCollections() map[string]*collection { return *s.collections.Load() }

func (s *Service) newCollection(termStore *store.Terms, name string, rebuildSlots chan struct{}) *collection {
	c := &collection{
		service:      s,
		termStore:    termStore,
		name:         name,
		rebuildSlots: rebuildSlots,
		loaded:       make(chan struct{}),
		cursor:       store.UnknownCursor, // makes the first load an ordinary recovery from a gap
		dirtyIDs:     idSet{},
	}
	c.syncedAt.Store(new(time.Now()))
	return c
}

func (s *Service) getOrAddCollection(name string) *collection {
	s.collectionsMu.Lock()
	defer s.collectionsMu.Unlock()
	if c := s.getCollections()[name]; c != nil {
		return c
	}
	c := s.newCollection(s.deps.Terms, name, s.rebuildSlots)
	c.existedAtStartup = !isClosed(s.firstPollDone)
	collections := maps.Clone(s.getCollections())
	collections[name] = c
	s.collections.Store(&collections)
	return c
}

// removeCollection has no effect on the replica of a partition.
func (s *Service) removeCollection(c *collection) {
	s.collectionsMu.Lock()
	defer s.collectionsMu.Unlock()
	if s.getCollections()[c.name] != c {
		return
	}
	collections := maps.Clone(s.getCollections())
	delete(collections, c.name)
	s.collections.Store(&collections)
}

// getPartitionName returns "" unless c has TEAM visibility.
func (c *collection) getPartitionName() string {
	if name := c.partitionName.Load(); name != nil {
		return *name
	}
	return ""
}

// The callers of the following methods must hold c.mu.

// markDirty schedules ids to be fetched again, for the current index and for one that is being rebuilt.
func (c *collection) markDirty(ids []string) {
	c.dirtyIDs.addAll(ids)
	if c.rebuild != nil {
		c.rebuild.dirtyIDs.addAll(ids)
	}
}

func (c *collection) setPublic(isPublic bool) {
	if c.isPublic.Swap(isPublic) != isPublic {
		c.version.Add(1)
	}
}

func (c *collection) setID(id string) {
	if current := c.id.Load(); current == nil || *current != id {
		c.id.Store(new(strings.Clone(id)))
	}
}

func (c *collection) setPartitionName(name string) {
	if c.getPartitionName() != name {
		c.partitionName.Store(new(strings.Clone(name)))
	}
}

// swapIndex makes queries read from terms, or from no index if terms is nil.
func (c *collection) swapIndex(terms *termSet) {
	c.terms = terms
	if terms == nil {
		c.index.Store(nil)
	} else {
		c.index.Store(terms.index)
	}
	c.version.Add(1)
}

func (c *collection) markLoaded() {
	if !isClosed(c.loaded) {
		close(c.loaded)
	}
}

func (c *collection) markDeleted() {
	c.isDeleted = true
	c.cancelRebuild()
	c.swapIndex(nil)
	c.markLoaded()
	c.service.removeCollection(c)
}
