//go:build unix

package store

import (
	"context"
	"math/rand/v2"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// BenchmarkHotCalls reports the CPU time of a call in Go and in Redis, with 32 concurrent callers and full histories.
func BenchmarkHotCalls(b *testing.B) {
	const userCount, callerCount, documentCount = 200, 32, 150
	ctx, node := context.Background(), redistest.StartNode(b)
	f := newFixture(b, node.URL())
	record := func(ref SessionRef, document int) error {
		return getError(f.History.Record(ctx, ref, Operation{DocumentID: "doc-" + strconv.Itoa(document), Operation: "edit"}))
	}
	refs := make([]SessionRef, userCount)
	for i := range refs {
		refs[i] = f.createSession(b, f.createUser(b))
		for document := range DefaultHistoryLimit {
			require.NoError(b, record(refs[i], document))
		}
	}
	readCPUMicros := func() (inGo, inRedis float64) {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		info := node.Client().InfoMap(ctx, "cpu")
		for _, field := range []string{"used_cpu_sys", "used_cpu_user"} {
			seconds, err := strconv.ParseFloat(info.Item("CPU", field), 64)
			require.NoError(b, err)
			inRedis += seconds * 1e6
		}
		return float64(time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Microseconds()), inRedis
	}
	run := func(name string, call func(SessionRef) error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(max(1, callerCount/runtime.GOMAXPROCS(0)))
			goBefore, redisBefore := readCPUMicros()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					assert.NoError(b, call(refs[rand.N(userCount)]))
				}
			})
			goAfter, redisAfter := readCPUMicros()
			b.ReportMetric((goAfter-goBefore)/float64(b.N), "go-µs/op")
			b.ReportMetric((redisAfter-redisBefore)/float64(b.N), "redis-µs/op")
		})
	}
	run("Check", func(ref SessionRef) error { return f.Sessions.Check(ctx, ref) })
	run("ReadPage", func(ref SessionRef) error { return getError(f.History.ReadPage(ctx, ref, HistoryQuery{First: 20})) })
	run("Record", func(ref SessionRef) error { return record(ref, rand.N(documentCount)) })
}
