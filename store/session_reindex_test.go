package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// downgradeSession leaves a session as the first release wrote it: without a
// creation index entry, and with the idle timeout as its TTL.
func (f fixture) downgradeSession(t *testing.T, ref SessionRef) {
	require.EqualValues(t, 1, f.db.Direct().ZRem(t.Context(), sessionCreationKey(getShard(ref.UserID)), formatSessionMember(ref)).Val())
	require.True(t, f.db.Direct().PExpire(t.Context(), sessionsKey(ref.UserID), testPolicy.IdleTimeout).Val())
}

func (f fixture) assertSessionCount(t *testing.T, expected int) {
	t.Helper()
	count, err := f.Sessions.Count(t.Context())
	require.NoError(t, err)
	assert.Equal(t, expected, count)
}

func TestSessionCount_ExcludesSessionsPastLifetime(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		require.NoError(t, f.Sessions.Reindex(ctx)) // as before a rollback to the first release
		current, downgraded := f.createSession(t, f.createUser(t)), f.createSession(t, f.createUser(t))
		f.downgradeSession(t, downgraded)
		var live SessionRef
		for iteration := range 5 {
			f.advanceClock(testPolicy.IdleTimeout/2 - time.Minute)
			if iteration == 4 {
				live = f.createSession(t, f.createUser(t)) // the least recently used, and so the first to be evicted
			}
			f.advanceClock(time.Minute)
			require.NoError(t, f.Sessions.Check(ctx, current))
			require.NoError(t, f.Sessions.Check(ctx, downgraded))
		}
		require.NoError(t, f.activity.flush(ctx))
		require.NoError(t, f.Sessions.Reindex(ctx))
		f.assertSessionCount(t, 3)

		f.advanceClock(testPolicy.IdleTimeout / 2)
		f.assertSessionCount(t, 1)
		evictedCount, err := f.Sessions.Evict(ctx, 1)
		require.NoError(t, err)
		assert.Zero(t, evictedCount)

		require.NoError(t, f.Sessions.RemoveExpired(ctx))
		f.assertSessionCount(t, 1)
		shard := getShard(live.UserID)
		assert.ElementsMatch(t, []string{sessionsKey(live.UserID), sessionLRUKey(shard), sessionCreationKey(shard)}, f.listSessionKeys(t))
	})
}

func TestReindex_RemovesSessionsAlreadyPastLifetime(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	session := f.createSession(t, f.createUser(t))
	f.downgradeSession(t, session)
	for range 5 {
		f.advanceClock(testPolicy.IdleTimeout / 2)
		require.NoError(t, f.Sessions.Check(ctx, session))
	}
	require.NoError(t, f.activity.flush(ctx))
	f.advanceClock(testPolicy.IdleTimeout / 2)

	require.NoError(t, f.Sessions.Reindex(ctx))
	f.assertSessionCount(t, 0)
	require.NoError(t, f.Sessions.RemoveExpired(ctx))
	assert.Empty(t, f.listSessionKeys(t))
}

func TestSessionLimits_IncreaseAppliesToIdleSessions(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	readTTL := func(ref SessionRef) time.Duration {
		return f.db.Direct().PTTL(ctx, sessionsKey(ref.UserID)).Val().Round(time.Hour)
	}
	unused, used, downgraded := f.createSession(t, f.createUser(t)), f.createSession(t, f.createUser(t)), f.createSession(t, f.createUser(t))
	f.downgradeSession(t, downgraded)
	f.advanceClock(time.Minute)
	require.NoError(t, f.Sessions.Check(ctx, used))
	assert.Equal(t, testPolicy.Lifetime, readTTL(unused), "any idle timeout up to the lifetime can apply")
	assert.Equal(t, testPolicy.Lifetime, readTTL(used))
	require.NoError(t, f.Sessions.Reindex(ctx))
	assert.Equal(t, testPolicy.Lifetime, readTTL(downgraded))

	raised := testPolicy
	raised.IdleTimeout, raised.Lifetime = 10*time.Hour, 20*time.Hour
	restarted, err := Open(ctx, Config{URL: f.url, Timeout: testTimeout, SessionPolicy: raised, Now: f.now})
	require.NoError(t, err)
	defer restarted.Close()
	require.NoError(t, restarted.Sessions.Reindex(ctx))
	f.advanceClock(9 * time.Hour)
	require.NoError(t, restarted.Sessions.RemoveExpired(ctx))
	for _, session := range []SessionRef{unused, used, downgraded} {
		assert.Equal(t, raised.Lifetime, readTTL(session))
		assert.NoError(t, restarted.Sessions.Check(ctx, session))
	}
}

func TestCreateSession_MergesNetworksUpToLimit(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	staleUser := f.createUser(t) // every login has read the user before any other's write
	logIn := func(network string) []string {
		require.NoError(t, f.Sessions.Create(ctx, staleUser, NewSession{ID: SessionID(fmt.Sprintf("%16s", network)), NetworkDigest: network}))
		user, err := f.Users.Get(ctx, staleUser.ID)
		require.NoError(t, err)
		return strings.Fields(user.KnownNetworkDigests)
	}
	logIn("a")
	assert.Equal(t, []string{"b", "a"}, logIn("b"))
	assert.Equal(t, []string{"a", "b"}, logIn("a"))
	for i := range MaxKnownNetworks - 2 {
		logIn(fmt.Sprint(i))
	}
	networks := logIn("c")
	assert.Len(t, networks, MaxKnownNetworks)
	assert.NotContains(t, networks, "b")
}
