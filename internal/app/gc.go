package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Headroom is the number of bytes that may be allocated between two collections.
const (
	minHeadroom            = 24 << 20
	maxHeadroom            = 48 << 20
	headroomPerScannedByte = 8
	minGCPercent           = 20
	maxGCPercent           = 600 // yields minHeadroom at Go's minimum heap size of 4 MiB
)

// TuneGC sets the GC percentage of the process after each collection, unless GOGC is set.
//
// With Go's default of 100, a small server would collect hundreds of times per second, and
// one with a large index would double its memory for no gain: the cost of a collection
// depends on the pointers to scan, and the index contains none.
func TuneGC() {
	if os.Getenv("GOGC") == "" {
		updateGCPercent(0)
	}
}

func updateGCPercent(currentPercent int) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	percent := computeGCPercent(heap[0].Value.Uint64(), heap[1].Value.Uint64())
	if percent != currentPercent {
		debug.SetGCPercent(percent)
	}
	// This object is unreachable, so its cleanup runs after the next collection. It contains
	// a pointer to bypass the tiny allocator, whose objects' cleanups may never run.
	runtime.AddCleanup(new(*byte), updateGCPercent, percent)
}

// computeGCPercent rounds to a multiple of 10, because each change of the percentage stops the world.
func computeGCPercent(liveBytes, scannedBytes uint64) int {
	headroom := min(minHeadroom+headroomPerScannedByte*scannedBytes, maxHeadroom)
	percent := int(100 * headroom / max(liveBytes, 1))
	return min(max(percent/10*10, minGCPercent), maxGCPercent)
}
