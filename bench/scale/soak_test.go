//go:build linux

package scale

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

var soakMinutes = flag.Int("minutes", 5, "duration of BenchmarkSoak in minutes, at least 2")

const mebibyte = 1 << 20

// The functions that allocate the entries of the two caches that a soak fills, and the capacity of each cache.
const (
	documentCachePattern, documentCacheBytes = `httpapi/operation\.|graph/fastjson\.`, 32 * mebibyte
	responseCachePattern, responseCacheBytes = `httpapi/responsecache\.`, 64 * mebibyte
)

// soakSample is the state of an idle server and its Redis.
type soakSample struct {
	heapProfilePath string
	// These three add up to the live heap.
	documentBytes, responseBytes, otherBytes float64
	goroutineCount                           float64
	redisBytesByKind                         map[string]float64
}

// BenchmarkSoak runs a mixed workload, and fails if a cache exceeds its capacity, or if the rest of the live heap,
// the goroutines or any kind of Redis key other than a stream grows during the second half.
// With -artifacts, it keeps a heap profile of each minute.
func BenchmarkSoak(b *testing.B) {
	const memoryLimitBytes = 512 * mebibyte
	node := redistest.StartNode(b, "maxmemory 256mb") // not startRedis, whose slow log would grow
	workload := newSoakWorkload(b, node)
	s := workload.server
	require.NoError(b, unix.Prlimit(s.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryLimitBytes, Max: memoryLimitBytes}, nil))

	var samples []soakSample
	fmt.Println("minute    steps   events  live MiB: documents  responses  other  resident MiB  goroutines  Redis MiB")
	for minute := range *soakMinutes + 1 {
		if minute > 0 {
			workload.runFor(time.Minute)
		}
		sample := soakSample{heapProfilePath: filepath.Join(b.ArtifactDir(), fmt.Sprintf("heap-%02d.pprof", minute))}
		residentBytes, _ := readResidentBytes(b, s.Process)
		s.writeHeapProfile(b, sample.heapProfilePath)
		sample.documentBytes = sumLiveBytes(b, sample.heapProfilePath, documentCachePattern)
		sample.responseBytes = sumLiveBytes(b, sample.heapProfilePath, responseCachePattern)
		sample.otherBytes = sumLiveBytes(b, sample.heapProfilePath, ".") - sample.documentBytes - sample.responseBytes
		sample.goroutineCount, sample.redisBytesByKind = s.GetMetric("go_goroutines"), sumBytesByKind(b, node)
		fmt.Printf("%6d %8d %8d %20.1f %10.1f %6.1f %13.0f %11.0f %10.1f\n", minute, workload.stepCount.Load(), workload.deliveryCount.Load(),
			sample.documentBytes/mebibyte, sample.responseBytes/mebibyte, sample.otherBytes/mebibyte,
			residentBytes/mebibyte, sample.goroutineCount, readRedisUsedBytes(b, node)/mebibyte)
		samples = append(samples, sample)
	}

	first, middle, last := samples[0], samples[*soakMinutes/2], samples[*soakMinutes]
	fmt.Printf("\nLive heap growth in the first half: %s", describeHeapGrowth(b, first.heapProfilePath, middle.heapProfilePath))
	fmt.Printf("\nLive heap growth in the second half: %s", describeHeapGrowth(b, middle.heapProfilePath, last.heapProfilePath))
	assert.Less(b, last.documentBytes, 1.1*documentCacheBytes, "the document cache exceeds its capacity")
	assert.Less(b, last.responseBytes, 1.1*responseCacheBytes, "the response cache exceeds its capacity")
	assert.Less(b, last.otherBytes, 1.2*middle.otherBytes, "the live heap outside the caches grew during the second half")
	assert.Less(b, last.goroutineCount, middle.goroutineCount+20, "the number of goroutines grew during the second half")

	fmt.Println("\nRedis KiB by kind of key: at the start, in the middle and at the end")
	for _, kind := range slices.Sorted(maps.Keys(last.redisBytesByKind)) {
		middleBytes, lastBytes := middle.redisBytesByKind[kind], last.redisBytesByKind[kind]
		fmt.Printf("%-16s %8.0f %8.0f %8.0f\n", kind, first.redisBytesByKind[kind]/1024, middleBytes/1024, lastBytes/1024)
		// The feed grows until store.EventRetention, and a change stream until it is trimmed by size.
		if kind != "events" && !strings.HasSuffix(kind, "changes") {
			assert.Less(b, lastBytes, 1.25*middleBytes+mebibyte/4, "keys of kind %q grew during the second half", kind)
		}
	}
}

// sumBytesByKind returns the memory usage of the keys of each kind, such as "user" or "emailKey".
// It omits idempotency keys, which expire within seconds.
func sumBytesByKind(b *testing.B, node *redistest.Server) map[string]float64 {
	bytesByKind := map[string]float64{}
	for key, size := range readKeySizes(b, node) {
		name := key[strings.LastIndex(key, "}")+1:]
		parts := strings.Split(name, ":")[1:]
		if strings.Contains(key, "{team:") && len(parts) > 1 && parts[0] != "team" {
			parts = []string{"team " + parts[1]} // parts[0] is the team's generation.
		}
		bytesByKind[parts[0]] += size
	}
	return bytesByKind
}
