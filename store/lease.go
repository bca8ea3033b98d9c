package store

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

// The unique-index and relationship protocols each guard a change with a short lease, and retry on a conflict.

const minLeaseTTL = 2 * time.Second

func getLeaseTTL(db *rdb.Client) time.Duration { return max(minLeaseTTL, db.Timeout()) }

// getConflictTimeout returns the time after which retryOnConflict starts no further attempt.
func getConflictTimeout(db *rdb.Client) time.Duration { return 3 * getLeaseTTL(db) }

// retryOnConflict repeats attempt, with exponential backoff and jitter, while it returns conflictErr.
func retryOnConflict(db *rdb.Client, conflictErr error, attempt func() error) error {
	deadline := time.Now().Add(getConflictTimeout(db))
	for backoff := 2 * time.Millisecond; ; backoff = min(2*backoff, 100*time.Millisecond) {
		err := attempt()
		if !errors.Is(err, conflictErr) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(backoff + rand.N(backoff))
	}
}
