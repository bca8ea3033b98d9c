//go:build linux

package scale

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store/rdb"
)

// readResidentBytes returns the current and peak resident set size of s.
func readResidentBytes(b *testing.B, s *foyertest.Process) (current, peak float64) {
	process, err := procfs.NewProc(s.Pid)
	require.NoError(b, err)
	status, err := process.NewStatus()
	require.NoError(b, err)
	return float64(status.VmRSS), float64(status.VmHWM)
}

// readRedisInfo returns a numeric field of the INFO reply.
func readRedisInfo(b *testing.B, node *redistest.Server, section, field string) float64 {
	value, err := strconv.ParseFloat(node.Client().InfoMap(b.Context()).Item(section, field), 64)
	require.NoError(b, err)
	return value
}

func readRedisUsedBytes(b *testing.B, node *redistest.Server) float64 {
	return readRedisInfo(b, node, "Memory", "used_memory")
}

// readKeySizes returns the memory usage of all keys except idempotency keys (kind "receipt"), which expire within seconds.
func readKeySizes(b *testing.B, node *redistest.Server) map[string]float64 {
	pipe, cmds := node.Client().Pipeline(), map[string]*redis.IntCmd{}
	for _, key := range node.Client().Keys(b.Context(), "*").Val() {
		if !strings.Contains(key, "receipt:") {
			cmds[key] = pipe.MemoryUsage(b.Context(), key, 0)
		}
	}
	_, err := pipe.Exec(b.Context())
	require.NoError(b, rdb.IgnoreNil(err)) // A key may have expired.
	sizes := map[string]float64{}
	for key, cmd := range cmds {
		sizes[key] = float64(cmd.Val())
	}
	return sizes
}

// drainSlowLog resets the slow log of node and returns its longest duration, in milliseconds.
func drainSlowLog(b *testing.B, node *redistest.Server) float64 {
	var longest time.Duration
	for _, entry := range node.Client().SlowLogGet(b.Context(), -1).Val() {
		if entry.Args[0] != "slowlog" {
			longest = max(longest, entry.Duration)
		}
	}
	require.NoError(b, node.Client().SlowLogReset(b.Context()).Err())
	return longest.Seconds() * 1000
}

type latencySamples []time.Duration

// measure calls operation and appends its duration.
func (s *latencySamples) measure(operation func()) {
	start := time.Now()
	operation()
	*s = append(*s, time.Since(start))
}

// percentileMillis sorts s in place.
func (s latencySamples) percentileMillis(percentile int) float64 {
	slices.Sort(s)
	return s[(len(s)-1)*percentile/100].Seconds() * 1000
}

// measureDuring calls probe repeatedly, with a 5 ms pause after each call, until
// workload returns. It returns the latencies of probe.
func measureDuring(probe, workload func()) (latencies latencySamples) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel() // if workload fails the benchmark
	var wg sync.WaitGroup
	wg.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			latencies.measure(probe)
		}
	})
	workload()
	cancel()
	wg.Wait()
	return latencies
}
