package resilience

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// workload is a set of goroutines that send requests while a test injects faults.
type workload struct {
	t            *testing.T
	successCount atomic.Int64
	stop         func()
}

// startWorkload calls step in a loop on each of workerCount goroutines, until stop is called or the test ends.
// step reports whether it succeeded.
func startWorkload(t *testing.T, workerCount int, step func(worker, iteration int) bool) *workload {
	ctx, cancel := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	w := &workload{t: t, stop: func() { cancel(); workers.Wait() }}
	t.Cleanup(w.stop)
	for worker := range workerCount {
		workers.Go(func() {
			for iteration := 0; ctx.Err() == nil; iteration++ {
				if step(worker, iteration) {
					w.successCount.Add(1)
				} else {
					time.Sleep(10 * time.Millisecond) // A busy loop would starve the process that is restarting.
				}
			}
		})
	}
	return w
}

// waitForSuccesses blocks until count more steps have succeeded.
func (w *workload) waitForSuccesses(count int64) {
	w.t.Helper()
	targetCount := w.successCount.Load() + count
	foyertest.WaitUntil(w.t, "the workload makes progress", func() bool { return w.successCount.Load() >= targetCount })
}
