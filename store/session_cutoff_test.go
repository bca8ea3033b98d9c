package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// The clock does not advance, so only the cutoff orders the sessions and the revocations.
func TestRevokeAll_EndsExactlyTheEarlierSessions(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user := t.Context(), f.createUser(t)
		f.advanceClock(time.Minute)
		earlier := f.createSession(t, user) // by a server whose clock is ahead
		f.advanceClock(-time.Minute)
		for range 2 {
			require.NoError(t, f.Sessions.RevokeAll(ctx))
			assert.Len(t, f.Sessions.GlobalRevocations(), 1)
			<-f.Sessions.GlobalRevocations()
			for _, s := range []fixture{f, f.openSecondStore(t)} {
				assert.ErrorIs(t, s.Sessions.Check(ctx, earlier), ErrUnauthenticated)
				assert.ErrorIs(t, getError(s.Sessions.ReadClaims(ctx, earlier)), ErrUnauthenticated)
				assert.ErrorIs(t, getError(s.Sessions.GetTTL(ctx, earlier)), ErrUnauthenticated)
				assert.Empty(t, mustSucceed(s.Sessions.List(ctx, user.ID))(t))
				s.assertSessionCount(t, 0)
			}
			earlier = f.createSession(t, user)
			require.NoError(t, f.Sessions.RemoveExpired(ctx))
			require.NoError(t, f.Sessions.Check(ctx, earlier))
			f.assertSessionCount(t, 1)
		}
		require.NoError(t, f.Sessions.RevokeAll(ctx))
		require.NoError(t, f.Sessions.RemoveExpired(ctx))
		assert.Empty(t, f.listSessionKeys(t))
		assert.Zero(t, mustSucceed(f.Presence.CountOnline(ctx))(t))
	})
}

func TestSessionCutoff_IsRestoredAfterLoss(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	session := f.createSession(t, f.createUser(t))
	require.NoError(t, f.Sessions.RevokeAll(ctx))
	f.runRawCommand(t, "del", sessionCutoffKey)

	require.NoError(t, f.cutoff.sync(ctx))
	assert.ErrorIs(t, f.openSecondStore(t).Sessions.Check(ctx, session), ErrUnauthenticated)
}

func TestRevokeOthers_FailsCompareAndSetInFlight(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	before := mustSucceed(f.Users.GetBySession(ctx, f.createSession(t, f.createUser(t))))(t)
	require.NoError(t, f.Sessions.RevokeOthers(ctx, TrustedUser(before.ID)))

	_, err := f.modifyUser(before, func(user *User) { user.Username, user.UsernameKey = "renamed", "renamed" })
	assert.ErrorIs(t, err, ErrUserChanged)
}
