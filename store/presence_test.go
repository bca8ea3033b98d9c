package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestPresence_FollowsSessionsAndLeases(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user, friend := t.Context(), f.createUser(t), f.createUser(t)
		require.NoError(t, f.Relationships.Update(ctx, user.ID, friend.ID, newConstantTransition(friendship)))
		transitions := make(chan bool, 10)
		require.NoError(t, f.Presence.Subscribe(ctx, func(_ string, isOnline bool) { transitions <- isOnline }, func() {}))

		session := f.createSession(t, user)
		assert.True(t, <-transitions)
		f.advanceClock(testPolicy.PresenceTimeout * 2 / 3)
		require.NoError(t, f.Presence.RenewLease(ctx, session))
		renewedAt := f.now()
		f.advanceClock(testPolicy.PresenceTimeout * 2 / 3)
		assert.Equal(t, 1, mustSucceed(f.Presence.CountOnline(ctx))(t))
		assert.Equal(t, []*Profile{
			{ID: user.ID, Username: user.Username, UsernameKey: user.UsernameKey, Relationship: Friend, HasPresence: true, Online: true, LastSeenAt: renewedAt}, nil,
		}, mustSucceed(f.Relationships.GetProfiles(ctx, friend.ID, []string{user.ID, "missing"}))(t))

		f.advanceClock(testPolicy.PresenceTimeout / 3)
		assert.Equal(t, 0, mustSucceed(f.Presence.CountOnline(ctx))(t))
		require.NoError(t, f.Presence.RemoveExpired(ctx))
		assert.False(t, <-transitions)
	})
}

func TestIsOnline_ComparesDeadlineWithClock(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		user := f.createUser(t)
		isOnline := func() bool { return mustSucceed(f.Presence.IsOnline(t.Context(), user.ID))(t) }
		assert.False(t, isOnline())
		require.NoError(t, f.Presence.RenewLease(t.Context(), f.createSession(t, user)))
		assert.True(t, isOnline())
		f.advanceClock(2 * testPolicy.PresenceTimeout)
		assert.False(t, isOnline())
	})
}

func TestRefresh_DerivesEachUserOfABatch(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		// The unknown IDs put the users in two batches.
		userIDs, expected := make([]string, presenceBatchSize-10), make([]bool, presenceBatchSize-10)
		for i := range userIDs {
			userIDs[i] = NewUserID()
		}
		for i := range 30 {
			user := f.createUser(t)
			f.createSession(t, user)
			userIDs, expected = append(userIDs, user.ID), append(expected, i%3 == 0)
			switch i % 3 { // Each write bypasses the refresh.
			case 0:
				require.NoError(t, f.db.Do(ctx, "zrem", onlineKey(getShard(user.ID)), user.ID).Err())
			case 1:
				require.NoError(t, f.db.Do(ctx, "hset", userKey(user.ID), AppearOfflineField, "1").Err())
			case 2:
				require.NoError(t, f.db.Do(ctx, "del", sessionsKey(user.ID)).Err())
			}
		}
		require.NoError(t, f.Presence.refreshAll(ctx, userIDs))
		assert.Equal(t, expected, mustSucceed(f.Presence.GetOnlineStatuses(ctx, userIDs))(t))
	})
}

func TestRefresh_IgnoresWriteThatArrivesAfterALaterOne(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user := t.Context(), f.createUser(t)
		f.createSession(t, user)
		delayed := newPresenceUpdates([]string{user.ID})
		require.NoError(t, f.Presence.readVersions(ctx, delayed))
		require.NoError(t, f.Presence.deriveDeadlines(ctx, delayed))
		require.NotEqual(t, []string{"0"}, delayed[0].deadlines)

		require.NoError(t, f.db.Do(ctx, "del", sessionsKey(user.ID)).Err())
		require.NoError(t, f.Presence.refresh(ctx, user.ID))
		require.NoError(t, f.Presence.writeUpdate(ctx, delayed[0]))
		assert.False(t, mustSucceed(f.Presence.IsOnline(ctx, user.ID))(t))
	})
}

func TestRefresh_RemovesUsersAtMaxmemoryDespiteAnOnlineUserInTheShard(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	shard, deadline := getShard("ended"), formatMillis(f.now().Add(time.Minute))
	require.NoError(t, f.db.Do(ctx, "zadd", onlineKey(shard), deadline, "ended").Err())
	require.NoError(t, f.db.Direct().ConfigSet(ctx, "maxmemory", "1").Err())

	update := &presenceUpdate{shard: shard, version: f.now(), userIDs: []string{"active", "ended"}, deadlines: []string{deadline, "0"}}
	require.NoError(t, f.Presence.writeUpdate(ctx, update))
	assert.False(t, mustSucceed(f.Presence.IsOnline(ctx, "ended"))(t))
}

func TestLastSeenAt_NeverDecreases(t *testing.T) {
	t.Parallel()
	f := newFixture(t, redistest.StartNode(t).URL())
	user, expected := f.createUser(t), formatMillis(f.now())
	f.createSession(t, user)
	f.advanceClock(-time.Second)
	f.createSession(t, user)
	assert.Equal(t, expected, f.db.Do(t.Context(), "hget", userKey(user.ID), lastSeenAtField).Val())
}
