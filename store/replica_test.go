package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestCredentialChanges_WaitForReplica(t *testing.T) {
	t.Parallel()
	ctx, master := t.Context(), redistest.StartNode(t)
	replica := redistest.StartReplica(t, master)
	s, err := Open(ctx, Config{URL: master.URL(), Timeout: testTimeout, SessionPolicy: testPolicy})
	require.NoError(t, err)
	defer s.Close()
	f := fixture{Store: s}
	newPrecondition := func() CredentialPrecondition {
		user := f.createUser(t)
		user.PendingEmail = user.ID + "@new.example"
		require.NoError(t, f.EmailTokens.Create(ctx, "setup", MailJob{UserID: user.ID}, time.Hour))
		require.NoError(t, f.Users.SetPendingEmail(ctx, CredentialPrecondition{User: user, TokenDigest: "setup"}, user.PendingEmail, user.PendingEmailID))
		require.NoError(t, f.EmailTokens.Create(ctx, "digest", MailJob{UserID: user.ID}, time.Hour))
		return CredentialPrecondition{User: user, TokenDigest: "digest"}
	}
	acknowledged, reset, emailChange := newPrecondition(), newPrecondition(), newPrecondition()
	require.NoError(t, f.Users.SetPassword(ctx, acknowledged, "new hash", ""))
	assert.Equal(t, "new hash", replica.Client().HGet(ctx, userKey(acknowledged.User.ID), "passwordHash").Val())

	f.createSession(t, reset.User)
	replica.Suspend()
	assert.ErrorIs(t, f.Users.SetPassword(ctx, reset, "new hash", ""), ErrNotReplicated)
	assert.Empty(t, f.listSessionKeys(t), "the sessions are ended and unindexed despite the error")
	assert.ErrorIs(t, f.Users.SetEmail(ctx, emailChange, emailChange.User.PendingEmail), ErrNotReplicated)
}

func TestRevoke_WaitsForReplicaAfterResend(t *testing.T) {
	t.Parallel()
	ctx, master := t.Context(), redistest.StartNode(t)
	replica, proxy := redistest.StartReplica(t, master), redistest.StartProxy(t, master)
	s, err := Open(ctx, Config{URL: proxy.URL(), Timeout: testTimeout, SessionPolicy: testPolicy})
	require.NoError(t, err)
	defer s.Close()
	f := fixture{Store: s}
	session := f.createSession(t, f.createUser(t))

	replica.Suspend()
	proxy.DropReplyTo("endSessions")
	found, err := f.Sessions.Revoke(ctx, session, session.SessionID)
	require.Equal(t, 1, proxy.DroppedCount())
	assert.True(t, found)
	assert.ErrorIs(t, err, ErrNotReplicated)
}

// Only such a cluster makes each step of a cross-slot protocol wait for a replica.
func TestUsers_AreCreatedAndDeletedOnClusterWithReplicas(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartClusterWithReplicas(t).URL())
	user, friend := f.createUser(t), f.createUser(t)
	session := f.createSession(t, user)
	require.NoError(t, f.Relationships.Update(ctx, user.ID, friend.ID, newConstantTransition(friendship)))

	require.NoError(t, f.Users.Delete(ctx, user))
	assert.ErrorIs(t, f.Sessions.Check(ctx, session), ErrUnauthenticated)
}
