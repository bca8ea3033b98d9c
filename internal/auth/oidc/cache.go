package oidc

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

// failureBackoff is how long a failed fetch is not repeated.
const failureBackoff = 5 * time.Second

// documentCache holds one document of a provider. It is fetched on demand, and concurrent callers share one fetch.
type documentCache[T any] struct {
	fetch func(context.Context) (T, error)
	now   func() time.Time

	fetches singleflight.Group

	mu        sync.Mutex
	document  T
	fetchedAt time.Time
	err       error
	failedAt  time.Time
}

// get returns a document that was fetched less than maxAge ago. A failed fetch does not evict the previous document.
func (c *documentCache[T]) get(ctx context.Context, maxAge time.Duration) (document T, err error) {
	if document, isCached, err := c.lookUp(maxAge); isCached {
		return document, err
	}
	select {
	case result := <-c.fetches.DoChan("", func() (any, error) { return c.refresh(context.WithoutCancel(ctx), maxAge) }):
		return result.Val.(T), result.Err
	case <-ctx.Done():
		return document, ctx.Err()
	}
}

func (c *documentCache[T]) lookUp(maxAge time.Duration) (document T, isCached bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch now := c.now(); {
	case now.Sub(c.fetchedAt) < maxAge:
		return c.document, true, nil
	case now.Sub(c.failedAt) < failureBackoff:
		return document, true, c.err
	default:
		return document, false, nil
	}
}

func (c *documentCache[T]) refresh(ctx context.Context, maxAge time.Duration) (T, error) {
	// Another fetch may have finished since the caller's lookup.
	if document, isCached, err := c.lookUp(maxAge); isCached {
		return document, err
	}
	document, err := c.fetch(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.document, c.fetchedAt = document, c.now()
	} else {
		c.err, c.failedAt = err, c.now()
	}
	return document, err
}
