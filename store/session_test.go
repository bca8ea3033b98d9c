package store

import (
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// listSessionKeys returns the session hashes and the session indexes.
func (f fixture) listSessionKeys(t *testing.T) []string {
	return append(f.listPersistentKeys(t, "*:sess:*"), f.listPersistentKeys(t, "*:recency:*")...)
}

func TestSessions_ExpireByIdleTimeoutAndLifetime(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user := t.Context(), f.createUser(t)
		used, unused := f.createSession(t, user), f.createSession(t, user)
		for range 5 {
			f.advanceClock(testPolicy.IdleTimeout / 2)
			require.NoError(t, f.Sessions.Check(ctx, used))
		}
		assert.ErrorIs(t, f.Sessions.Check(ctx, unused), ErrUnauthenticated)

		require.NoError(t, f.Sessions.RemoveExpired(ctx))
		count, err := f.Sessions.Count(ctx)
		require.NoError(t, err)
		assert.Equal(t, 1, count)
		sessions, err := f.Sessions.List(ctx, user.ID)
		require.NoError(t, err)
		require.Len(t, sessions, 1)
		assert.Equal(t, sessions[0].CreatedAt.Add(testPolicy.Lifetime), sessions[0].ExpiresAt)

		f.advanceClock(testPolicy.IdleTimeout / 2)
		assert.ErrorIs(t, f.Sessions.Check(ctx, used), ErrUnauthenticated)
		f.advanceClock(testPolicy.IdleTimeout)
		require.NoError(t, f.Sessions.RemoveExpired(ctx))
		assert.Empty(t, f.listSessionKeys(t))
	})
}

func TestCreateSession_EvictsLeastRecentlyUsedAtUserLimit(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user := t.Context(), f.createUser(t)
		var sessions []SessionRef
		for range testPolicy.MaxPerUser {
			sessions = append(sessions, f.createSession(t, user))
			f.advanceClock(time.Minute)
		}
		require.NoError(t, f.Sessions.Check(ctx, sessions[0]))
		f.createSession(t, user)

		assert.NoError(t, f.Sessions.Check(ctx, sessions[0]))
		assert.ErrorIs(t, f.Sessions.Check(ctx, sessions[1]), ErrUnauthenticated)
		count, err := f.Sessions.Count(ctx)
		require.NoError(t, err)
		assert.Equal(t, testPolicy.MaxPerUser, count)
	})
}

func TestActivityFlush_DoesNotReindexRevokedSession(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ref := f.createSession(t, f.createUser(t))
		found, err := f.Sessions.Revoke(t.Context(), ref, ref.SessionID)
		require.NoError(t, err)
		require.True(t, found)

		f.activity.record(ref, f.now().Add(time.Minute))
		require.NoError(t, f.activity.flush(t.Context()))
		assert.ErrorIs(t, f.Sessions.Check(t.Context(), ref), ErrUnauthenticated)
		assert.Empty(t, f.listSessionKeys(t))
	})
}

func TestEvict_ConcurrentCallsEndOnlyLeastRecentlyUsed(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		const total, limit = 400, 150
		ctx := t.Context()
		sessions := make([]SessionRef, total)
		for i := range sessions {
			sessions[i] = f.createSession(t, f.createUser(t))
			f.advanceClock(time.Second)
		}
		// Checking the oldest session makes it the most recently used.
		require.NoError(t, f.Sessions.Check(ctx, sessions[0]))
		require.NoError(t, f.Close())
		sessions = append(sessions[1:], sessions[0])

		f = f.openSecondStore(t)
		var sweepers sync.WaitGroup
		for _, server := range []fixture{f, f.openSecondStore(t)} {
			sweepers.Go(func() {
				_, err := server.Sessions.Evict(ctx, limit)
				assert.NoError(t, err)
			})
		}
		sweepers.Wait()

		for i, ref := range sessions {
			require.Equal(t, i >= total-limit, f.Sessions.Check(ctx, ref) == nil, "session %d", i)
		}
		assert.Len(t, f.listPersistentKeys(t, "*:sess:*"), limit)
		count, err := f.Sessions.Count(ctx)
		require.NoError(t, err)
		assert.Equal(t, limit, count)
	})
}

func TestEncodeSession_RoundTripsWithinSizeLimit(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{0, 4, 16}).Draw(t, "address size")
		addr, _ := netip.AddrFromSlice(rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "address"))
		createdAt, device := time.UnixMilli(rapid.Int64Range(1, 1<<47).Draw(t, "time")), rapid.String().Draw(t, "device")
		loginMethods := AuthMethods(rapid.Byte().Draw(t, "login methods"))
		last := Authentication{AuthMethods(rapid.Byte().Draw(t, "last methods")), createdAt.Add(time.Minute)}

		record := encodeSession(Session{CreatedAt: createdAt, LastSeenAt: createdAt, Addr: addr, Device: device, LoginMethods: loginMethods, LastAuthentication: last})
		require.LessOrEqual(t, len(record), maxSessionRecordSize)
		actual, ok := (effectivePolicy{testPolicy, newSessionCutoff(nil)}).decodeSession("id", string(record))
		require.True(t, ok)
		require.Equal(t, []any{createdAt, createdAt, addr, loginMethods, last}, []any{actual.CreatedAt, actual.LastSeenAt, actual.Addr, actual.LoginMethods, actual.LastAuthentication})
		require.True(t, strings.HasPrefix(device, actual.Device))
		require.GreaterOrEqual(t, len(actual.Device), min(len(device), 24))
	})
}
