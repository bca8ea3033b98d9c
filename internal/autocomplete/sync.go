package autocomplete

import (
	"context"
	"errors"
	"time"

	"github.com/foyer/foyer/store"
)

// pollCollections reads the head of each collection's change stream, and starts
// a sync of every collection that is behind it.
func (s *Service) pollCollections(ctx context.Context) error {
	// Decay runs first, so that it continues during a Redis outage.
	today := s.deps.Terms.Today()
	for _, c := range s.getCollections() {
		c.tryApplyDecay(today)
	}

	polledAt := time.Now()
	storedCollections, err := s.deps.Terms.ListCollections(ctx)
	if err != nil {
		return err
	}
	heads := make(map[string]store.Cursor, len(storedCollections))
	for _, stored := range storedCollections {
		heads[stored.Name] = stored.Head
		s.getOrAddCollection(stored.Name).isListedAsPublic.Store(stored.Public)
	}
	if !isClosed(s.firstPollDone) {
		close(s.firstPollDone)
	}
	for name, c := range s.getCollections() {
		c.tryStartSync(heads[name], polledAt)
	}
	return nil
}

// syncAfterWrite gives this server read-your-writes consistency for a committed write to
// the terms with ids. A failure does not fail the write: a later poll applies it.
func (s *Service) syncAfterWrite(ctx context.Context, collectionName string, ids []string) {
	c := s.getOrAddCollection(collectionName)
	c.mu.Lock()
	for c.isDeleted { // The write may have recreated the collection.
		c.mu.Unlock()
		c = s.getOrAddCollection(collectionName)
		c.mu.Lock()
	}
	c.markDirty(ids) // After a gap, the stream may not list them.
	_, err := c.sync(ctx)
	// Before Run has started, sync leaves the rebuild to the first poll.
	isRebuildPending := c.rebuild != nil || err == nil && c.needsRebuild
	c.mu.Unlock()
	s.logBackgroundError(err)
	if isRebuildPending {
		_ = waitForClose(ctx, c.loaded)
	}
}

// tryApplyDecay decays the popularity scores to today, unless c is locked.
func (c *collection) tryApplyDecay(today store.Day) {
	if !c.mu.TryLock() {
		return
	}
	defer c.mu.Unlock()
	if c.terms != nil && c.terms.applyDecay(today) {
		c.version.Add(1)
	}
}

// tryStartSync runs sync in the background, unless c is locked or is already in
// sync with head, which was read at polledAt.
func (c *collection) tryStartSync(head store.Cursor, polledAt time.Time) {
	if !c.mu.TryLock() {
		return
	}
	if c.isInSync && c.cursor == head {
		c.syncedAt.Store(&polledAt)
		c.mu.Unlock()
		return
	}
	_, ok := c.service.tasks.tryStart(func(ctx context.Context) {
		defer c.mu.Unlock()
		_, err := c.sync(ctx)
		c.service.logBackgroundError(err)
	})
	if !ok {
		c.mu.Unlock()
	}
}

// sync applies the changes after c.cursor, and starts a rebuild if they cannot be applied
// incrementally. It returns the visibility that is stored in Redis, or
// store.ErrCollectionNotFound if the collection was deleted. The caller must hold c.mu.
func (c *collection) sync(ctx context.Context) (isPublic bool, err error) {
	if c.isDeleted {
		return false, store.NewCollectionNotFoundError(c.name)
	}
	c.isInSync = false
	startedAt := time.Now()
	latest, err := c.readChanges(ctx)
	if errors.Is(err, store.ErrCollectionNotFound) {
		c.markDeleted()
	}
	if err != nil {
		return false, err
	}

	if c.terms != nil && len(c.dirtyIDs) > 0 {
		if err := c.terms.reloadTerms(ctx, c.termStore, c.name, c.dirtyIDs.toSlice()); err != nil {
			return false, err
		}
		c.version.Add(1)
	}
	c.dirtyIDs = idSet{}

	// Terms from before a gap must not be served under a visibility from after it.
	if latest.Public && !c.hasStreamGap {
		c.setPublic(true)
	}
	// During an import the rebuild is deferred, so that one rebuild covers the whole import.
	if c.needsRebuild && c.rebuild == nil && (!latest.Importing || c.terms == nil) {
		c.startRebuild()
	}
	if !c.needsRebuild && c.rebuild == nil {
		c.syncedAt.Store(&startedAt)
		c.isInSync = !c.needsSizeCheck
	}
	return latest.Public, nil
}

// readChanges advances c.cursor to the head of the stream, records the required work
// in c.dirtyIDs and the state flags, and returns the last page of changes.
func (c *collection) readChanges(ctx context.Context) (store.Changes, error) {
	for {
		changes, err := c.termStore.ReadChanges(ctx, c.name, c.cursor)
		if err != nil {
			return changes, err
		}
		if !changes.Public {
			c.setPublic(false)
		}
		c.setID(changes.ID)
		c.setPartitionName(changes.PartitionName)
		c.checkSize(changes)
		c.cursor = changes.Cursor
		c.markDirty(changes.IDs)
		if changes.Scope >= store.ChangedBulk {
			c.needsRebuild = true
		}
		if changes.Scope == store.ChangedAll {
			c.hasStreamGap = true
			c.cancelRebuild()
		}
		if changes.Cursor == changes.Head {
			return changes, nil
		}
	}
}

// checkSize detects a load that skipped terms, as a scan does if Redis restarts or fails
// over between two pages. The term counts must be equal if no term was written since the last fetch.
func (c *collection) checkSize(changes store.Changes) {
	hasNoTermWrites := changes.Scope == store.ChangedWeights && changes.Cursor == changes.Head && len(c.dirtyIDs) == 0
	if hasNoTermWrites && c.terms != nil && c.rebuild == nil && !c.needsRebuild {
		c.needsRebuild = c.terms.index.Len() != changes.TermCount
		c.needsSizeCheck = false
	}
}
