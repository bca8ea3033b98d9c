package store

import (
	"context"
	"sync"
	"time"
)

// maxBatchDelay is the longest that a batch waits for the previous one, so that timeouts do not add up.
const maxBatchDelay = 10 * time.Millisecond

// batcher implements group commit: the items that are submitted during one call of flush share the next one.
type batcher[T any] struct {
	maxSize int
	flush   func(context.Context, []T) error

	mu   sync.Mutex
	last *batch[T]
}

type batch[T any] struct {
	items    []T
	isSealed bool
	err      error
	done     chan struct{}
}

// submit returns the error of the call of flush that included item.
func (b *batcher[T]) submit(ctx context.Context, item T) error {
	b.mu.Lock()
	previous := b.last
	if previous != nil && !previous.isSealed && len(previous.items) < b.maxSize {
		previous.items = append(previous.items, item)
		b.mu.Unlock()
		<-previous.done
		return previous.err
	}
	current := &batch[T]{items: []T{item}, done: make(chan struct{})}
	b.last = current
	b.mu.Unlock()

	if previous != nil {
		select {
		case <-previous.done:
		case <-time.After(maxBatchDelay):
		}
	}
	b.mu.Lock()
	current.isSealed = true
	b.mu.Unlock()
	defer close(current.done)
	current.err = b.flush(context.WithoutCancel(ctx), current.items)
	return current.err
}
