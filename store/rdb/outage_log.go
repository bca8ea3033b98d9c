package rdb

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

const (
	outageLogInterval = 10 * time.Second
	// recoveryWindow is the time without a failure after which an outage has ended. One success
	// is not enough: a full Redis, or a cluster that lacks a master, fails only some calls.
	recoveryWindow = 2 * time.Second
)

// outageLog logs the cause of an outage at most once per outageLogInterval, and its end.
type outageLog struct {
	log       *slog.Logger
	isOngoing atomic.Bool

	mu                 sync.Mutex
	failedAt, loggedAt time.Time
	failureCount       int
}

func (o *outageLog) recordFailure(cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.failureCount++
	o.failedAt = time.Now()
	if !o.isOngoing.Swap(true) || time.Since(o.loggedAt) >= outageLogInterval {
		o.loggedAt = o.failedAt
		o.log.Error("calls to Redis are failing", "error", cause, "failures", o.failureCount)
	}
}

func (o *outageLog) recordSuccess() {
	if !o.isOngoing.Load() {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.failedAt) >= recoveryWindow && o.isOngoing.Swap(false) {
		o.log.Info("calls to Redis have stopped failing", "failures", o.failureCount)
		o.failureCount = 0
	}
}
