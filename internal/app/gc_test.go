package app

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTuneGC_TracksLiveHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	TuneGC()
	waitForGCPercent := func(expected uint64) {
		t.Helper()
		require.Eventually(t, func() bool {
			runtime.GC()
			samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(samples)
			return samples[0].Value.Uint64() == expected
		}, time.Minute, time.Millisecond)
	}
	index := make([]byte, 10*minHeadroom)
	waitForGCPercent(minGCPercent)
	runtime.KeepAlive(index)
	waitForGCPercent(maxGCPercent)
}
