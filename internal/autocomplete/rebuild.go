package autocomplete

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"
)

const (
	// maxConcurrentRebuilds bounds the memory of indexes under construction.
	maxConcurrentRebuilds = 4
	// largeIndexTermCount is the size from which a rebuild is logged and its garbage is returned to the OS immediately.
	largeIndexTermCount = 50_000
)

// rebuild is a full load of a collection. The previous index serves queries until it completes.
type rebuild struct {
	cancel   context.CancelFunc
	done     chan struct{} // closed when the index has been swapped, or the rebuild has failed
	err      error         // valid once done is closed
	dirtyIDs idSet         // changed since the rebuild started, so its scan may have read either version
}

// startRebuild starts a rebuild in the background. If Service.Run is not running,
// c.needsRebuild stays set. The caller must hold c.mu.
func (c *collection) startRebuild() {
	r := &rebuild{done: make(chan struct{}), dirtyIDs: idSet{}}
	if cancel, ok := c.service.tasks.tryStart(func(ctx context.Context) { c.runRebuild(ctx, r) }); ok {
		r.cancel = cancel
		c.rebuild, c.needsRebuild = r, false
	}
}

func (c *collection) runRebuild(ctx context.Context, r *rebuild) {
	termCount, startedAt := 0, time.Now()
	c.termStore.WithLoadLease(ctx, c.name, func() {
		defer close(r.done)
		terms, err := c.loadTerms(ctx)
		if r.err = c.finishRebuild(ctx, r, terms, err); r.err == nil {
			termCount = terms.index.Len()
		}
		c.service.logBackgroundError(r.err)
	})
	if termCount >= largeIndexTermCount {
		c.service.deps.Log.Info("loaded terms", "collection", c.name, "terms", termCount, "took", time.Since(startedAt).Round(time.Millisecond))
		debug.FreeOSMemory()
	}
}

// loadTerms waits for a rebuild slot, and then loads all terms of c.
func (c *collection) loadTerms(ctx context.Context) (*termSet, error) {
	select {
	case c.rebuildSlots <- struct{}{}:
		defer func() { <-c.rebuildSlots }()
		workerCount := runtime.GOMAXPROCS(0)
		if previous := c.index.Load(); previous != nil && previous.Len() > 0 {
			workerCount = max(1, workerCount/2) // leaves cores for the queries of the previous index
		}
		return loadTermSet(ctx, c.termStore, c.name, workerCount)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// finishRebuild takes the results of loadTerms, applies the changes made during the load and
// swaps the index. After any failure the previous index remains, and the next poll retries.
func (c *collection) finishRebuild(ctx context.Context, r *rebuild, terms *termSet, err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var isPublic bool
	if err == nil {
		isPublic, err = c.sync(ctx)
	}
	if c.rebuild != r {
		return context.Canceled
	}
	if err == nil {
		err = terms.reloadTerms(ctx, c.termStore, c.name, r.dirtyIDs.toSlice())
	}
	if err != nil {
		c.cancelRebuild()
		return err
	}
	c.swapIndex(terms)
	c.rebuild, c.hasStreamGap, c.needsSizeCheck = nil, false, true
	c.setPublic(isPublic)
	c.markLoaded()
	return nil
}

// cancelRebuild cancels the running rebuild, if any, and schedules another. The caller must hold c.mu.
func (c *collection) cancelRebuild() {
	if c.rebuild != nil {
		c.rebuild.cancel()
		c.rebuild, c.needsRebuild = nil, true
	}
}
