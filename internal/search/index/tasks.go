package index

import (
	"sync"
	"sync/atomic"
)

// runTasks calls run for each task index below taskCount, on workerCount goroutines. Worker 0 is the
// caller's, and starts with task 0. With a goroutine per task instead, a search would wait a
// scheduler time slice for each of them whenever it is woken.
func runTasks(workerCount, taskCount int, run func(worker, task int)) {
	if workerCount = min(workerCount, taskCount); workerCount == 0 {
		return
	}
	var startedCount atomic.Int64
	startedCount.Store(int64(workerCount))
	runWorker := func(worker int) {
		for task := worker; task < taskCount; task = int(startedCount.Add(1) - 1) {
			run(worker, task)
		}
	}
	var workers sync.WaitGroup
	for worker := 1; worker < workerCount; worker++ {
		workers.Go(func() { runWorker(worker) })
	}
	runWorker(0)
	workers.Wait()
}

// copyPreemptibly returns a copy of s with the given capacity. One large copy, as in append or slices.Clone,
// has no preemption point, so a stop-the-world GC phase would stall every request until it finished.
func copyPreemptibly[T any](s []T, capacity int) []T {
	const chunkLen = 16 << 10
	copied := make([]T, len(s), capacity)
	for start := 0; start < len(s); start += chunkLen {
		copyChunk(copied[start:], s[start:min(start+chunkLen, len(s))])
	}
	return copied
}

// copyChunk is a function because its prologue is a preemption point.
//
//go:noinline
func copyChunk[T any](dst, src []T) { copy(dst, src) }

// appendPreemptibly is append, with the copy of [copyPreemptibly].
func appendPreemptibly[T any](s []T, element T) []T {
	if len(s) == cap(s) {
		s = copyPreemptibly(s, 2*len(s)+1)
	}
	return append(s, element)
}
