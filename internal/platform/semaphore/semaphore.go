// Package semaphore provides a counting semaphore whose queue is bounded by waiting time and served
// round-robin by key, so that a caller with many requests delays mostly itself.
package semaphore

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	maxWait = 8 * time.Second
	// deadlineMargin is the time that a request needs after it leaves the queue.
	deadlineMargin = 2 * time.Second
)

// ErrQueueTimeout means that no slot became free within the queue timeout.
var ErrQueueTimeout = errors.New("timed out waiting for a semaphore slot")

// Semaphore is safe for concurrent use.
type Semaphore struct {
	mu        sync.Mutex
	freeSlots int // positive only while the queue is empty
	queue     queueNode
}

// New returns a Semaphore with slotCount slots.
func New(slotCount int) *Semaphore { return &Semaphore{freeSlots: slotCount} }

// Acquire acquires a slot, which the caller must release with Release. It returns
// ErrQueueTimeout after maxWait, or deadlineMargin before ctx's deadline if that is sooner.
//
// keys identify the caller, from the widest group to the narrowest. Groups with
// the same parent get slots round-robin, and waiters with equal keys in FIFO order.
func (s *Semaphore) Acquire(ctx context.Context, keys ...string) error {
	s.mu.Lock()
	if s.freeSlots > 0 {
		s.freeSlots--
		s.mu.Unlock()
		return nil
	}
	waiter := s.queue.pushWaiter(keys)
	s.mu.Unlock()

	timeout := maxWait
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)-deadlineMargin)
	}
	err := ErrQueueTimeout
	select {
	case <-waiter.granted:
		return nil
	case <-time.After(timeout):
	case <-ctx.Done():
		err = ctx.Err()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-waiter.granted: // Release ran between the timeout and the lock.
		return nil
	default:
		waiter.detach()
		return err
	}
}

// Release transfers a slot to the next waiter, or frees it if the queue is empty.
func (s *Semaphore) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if waiter := s.queue.popWaiter(); waiter != nil {
		close(waiter.granted)
	} else {
		s.freeSlots++
	}
}
