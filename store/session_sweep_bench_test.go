package store

import (
	"crypto/rand"
	"flag"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

var benchmarkSessionCount = flag.Int("sessions", 1_000_000, "the number of sessions in a benchmark")

func startSlowLogNode(b *testing.B) *redistest.Server {
	return redistest.StartNode(b, "slowlog-log-slower-than 100", "slowlog-max-len 100000")
}

// fillSessions replaces the data with sessions of different users, which is the worst case for memory, and resets the slow log.
func (f fixture) fillSessions(b *testing.B, raw *redis.Client) {
	ctx := b.Context()
	getUsedBytes := func() float64 {
		bytes, err := strconv.ParseFloat(raw.InfoMap(ctx, "memory").Item("Memory", "used_memory"), 64)
		require.NoError(b, err)
		return bytes
	}
	require.NoError(b, raw.FlushAll(ctx).Err())
	baselineBytes, pipe := getUsedBytes(), raw.Pipeline()
	f.advanceClock(testPolicy.IdleTimeout) // past any earlier cutoff
	for i := range *benchmarkSessionCount {
		ref := SessionRef{UserID: strings.ToLower(rand.Text()[:20]), SessionID: SessionID(rand.Text()[:SessionIDSize])}
		createdAt := f.now().Add(-time.Duration(i) * time.Millisecond)
		entry := redis.Z{Score: float64(createdAt.UnixMilli()), Member: formatSessionMember(ref)}
		pipe.HSet(ctx, sessionsKey(ref.UserID), string(ref.SessionID), encodeSession(Session{CreatedAt: createdAt, LastSeenAt: createdAt, Addr: testAddr, Device: "Chrome on macOS"}))
		pipe.PExpire(ctx, sessionsKey(ref.UserID), testPolicy.IdleTimeout)
		pipe.ZAdd(ctx, sessionLRUKey(getShard(ref.UserID)), entry)
		pipe.ZAdd(ctx, sessionCreationKey(getShard(ref.UserID)), entry)
		if (i+1)%1000 == 0 || i+1 == *benchmarkSessionCount {
			_, err := pipe.Exec(ctx)
			require.NoError(b, err)
		}
	}
	b.ReportMetric((getUsedBytes()-baselineBytes)/float64(*benchmarkSessionCount), "B/session")
	require.NoError(b, raw.Do(ctx, "slowlog", "reset").Err())
}

func reportSlowestCommand(b *testing.B, raw *redis.Client) {
	var slowest time.Duration
	for _, entry := range raw.SlowLogGet(b.Context(), -1).Val() {
		slowest = max(slowest, entry.Duration)
	}
	b.ReportMetric(slowest.Seconds()*1000, "slowest-command-ms")
}

// BenchmarkEvictSessions evicts half of the sessions.
func BenchmarkEvictSessions(b *testing.B) {
	node := startSlowLogNode(b)
	f, raw, limit := newFixture(b, node.URL()), node.Client(), *benchmarkSessionCount/2
	for b.Loop() {
		b.StopTimer()
		f.fillSessions(b, raw)
		b.StartTimer()

		start := time.Now()
		evicted, err := f.Sessions.Evict(b.Context(), limit)
		require.NoError(b, err)
		require.Equal(b, *benchmarkSessionCount-limit, evicted)
		b.ReportMetric(float64(evicted)/time.Since(start).Seconds(), "evicted/s")
		reportSlowestCommand(b, raw)
	}
}

// BenchmarkRevokeAllSessions reports the times until RevokeAll returns, until another server counts no session, and until the sweep ends.
func BenchmarkRevokeAllSessions(b *testing.B) {
	ctx, node := b.Context(), startSlowLogNode(b)
	f, raw := newFixture(b, node.URL()), node.Client()
	server, err := Open(ctx, Config{URL: f.url, Timeout: testTimeout, SessionPolicy: testPolicy, Now: f.now, IsServer: true})
	require.NoError(b, err)
	defer server.Close()
	for b.Loop() {
		b.StopTimer()
		f.fillSessions(b, raw)
		b.StartTimer()

		start := time.Now()
		require.NoError(b, f.Sessions.RevokeAll(ctx))
		b.ReportMetric(time.Since(start).Seconds()*1000, "call-ms")
		<-server.Sessions.GlobalRevocations()
		sessionCount, err := server.Sessions.Count(ctx)
		require.NoError(b, err)
		require.Zero(b, sessionCount)
		b.ReportMetric(time.Since(start).Seconds()*1000, "other-server-ms")
		require.NoError(b, server.Sessions.RemoveExpired(ctx))
		b.ReportMetric(time.Since(start).Seconds(), "sweep-s")
		reportSlowestCommand(b, raw)
		require.Empty(b, raw.Keys(ctx, "*:sess:*").Val())
	}
}
