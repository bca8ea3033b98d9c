package stats

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store"
)

var lastSecondOfYear = time.Date(2030, time.December, 31, 23, 59, 59, 0, time.UTC)

// openRecorder returns a Recorder whose clock starts at lastSecondOfYear, and a function that advances the clock.
func openRecorder(t testing.TB, url string) (r *Recorder, advanceClock func(time.Duration)) {
	t.Helper()
	var offset atomic.Int64
	now := func() time.Time { return lastSecondOfYear.Add(time.Duration(offset.Load())) }
	stores, err := store.Open(t.Context(), store.Config{URL: url, Timeout: 10 * time.Second, Now: now})
	require.NoError(t, err)
	t.Cleanup(func() { _ = stores.Close() })
	r = NewRecorder(stores.Stats, slog.New(slog.DiscardHandler))
	return r, func(duration time.Duration) {
		offset.Add(int64(duration))
		r.rotate()
	}
}

func listCounts(t *testing.T, r *Recorder, dayCount int) (counts []Counts) {
	t.Helper()
	days, err := r.ListDays(t.Context(), dayCount)
	require.NoError(t, err)
	for _, day := range days {
		counts = append(counts, day.Counts)
	}
	return counts
}

func TestRecorder_KeepsCountsAndTheirDaysWhileWritesFail(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	r, advanceClock := openRecorder(t, node.URL())
	r.Increment(Logins)
	r.flush(t.Context())

	require.NoError(t, node.Client().ConfigSet(t.Context(), "maxmemory", "1").Err())
	r.Increment(Logins)
	advanceClock(time.Second)
	r.Increment(Searches)
	advanceClock(24 * time.Hour)
	advanceClock(24 * time.Hour)
	r.Increment(SignUps)
	assert.Equal(t, []Counts{{Logins: 1}, {}, {}, {}}, listCounts(t, r, 4))

	require.NoError(t, node.Client().ConfigSet(t.Context(), "maxmemory", "0").Err())
	assert.Equal(t, []Counts{{Logins: 2}, {Searches: 1}, {}, {SignUps: 1}}, listCounts(t, r, 4))
	advanceClock(24 * time.Hour)
	assert.Len(t, r.buckets, 2, "reported buckets are released")
	advanceClock(-24 * time.Hour)
	r.Increment(SignUps)
	assert.Equal(t, []Counts{{SignUps: 2}}, listCounts(t, r, 1), "a day can be resumed after the clock was set back")
}

func TestRecorder_CountsRepeatedReportOnce(t *testing.T) {
	t.Parallel()
	proxy := redistest.StartProxy(t, redistest.StartNode(t))
	r, _ := openRecorder(t, proxy.URL())
	r.Increment(Searches)
	r.flush(t.Context())
	r.Increment(Searches)
	proxy.DropReplyTo(r.current.Load().id)
	r.flush(t.Context())
	require.Equal(t, 1, proxy.DroppedCount())
	r.current.Load().reportedSum.Store(0) // as after a call that timed out
	assert.Equal(t, []Counts{{Searches: 2}}, listCounts(t, r, 1))
}

func TestRecorder_ReportsAtShutdownAndNotWhileIdle(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	r, _ := openRecorder(t, node.URL())
	r.Increment(SignUps)
	stoppedCtx, stop := context.WithCancel(t.Context())
	stop()
	r.Run(stoppedCtx)

	keys := node.Client().Keys(t.Context(), "foyer:{stats}:*").Val()
	require.Len(t, keys, 2)
	for _, key := range keys {
		assert.Positive(t, node.Client().TTL(t.Context(), key).Val(), key)
	}
	require.NoError(t, node.Client().Del(t.Context(), keys...).Err())
	r.flush(t.Context())
	assert.Zero(t, node.Client().Exists(t.Context(), keys...).Val())
}

func BenchmarkIncrement(b *testing.B) {
	r, _ := openRecorder(b, redistest.StartNode(b).URL())
	for b.Loop() {
		r.Increment(Searches)
	}
}
