package store

import (
	"crypto/rand"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

var testIdentity = Identity{Issuer: "https://id.example.com", Subject: "123", Provider: "example", LinkedAt: time.UnixMilli(1)}

func TestUser_FactorsRoundTripThroughHash(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		expected := buildUser("ann", "ann@example.com")
		drawText := func() string { return rapid.String().Draw(t, "text") }
		expected.TOTP = TOTP{Seed: SealedValue(rapid.SliceOf(rapid.Byte()).Draw(t, "seed")), LastStep: rapid.Int64Min(0).Draw(t, "step")}
		for i := range int64(rapid.IntRange(0, MaxPasskeys).Draw(t, "count")) {
			expected.TOTP.RecoveryCodeDigests = append(expected.TOTP.RecoveryCodeDigests, rand.Text())
			lastUsedAt := rapid.SampledFrom([]time.Time{{}, time.UnixMilli(i)}).Draw(t, "last use")
			expected.Passkeys = append(expected.Passkeys, Passkey{rand.Text(), drawText(), time.UnixMilli(i), lastUsedAt, drawText()})
			expected.Identities = append(expected.Identities, Identity{drawText(), rand.Text(), drawText(), drawText(), time.UnixMilli(i)})
		}
		require.Equal(t, expected, decodeUserHash(expected.ID, expected.encodeHash()))
	})
}

func TestIdentity_BelongsToOneUserUntilRemoved(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		errs := make([]error, 8)
		var writers sync.WaitGroup
		for i := range errs {
			before := f.createUser(t)
			after := before.Clone()
			after.Identities = []Identity{testIdentity}
			writers.Go(func() { errs[i] = getError(f.Users.CompareAndSet(ctx, before, after)) })
		}
		writers.Wait()
		successCount := 0
		for _, err := range errs {
			if err == nil {
				successCount++
			} else {
				assert.ErrorIs(t, err, ErrIdentityTaken)
			}
		}
		require.Equal(t, 1, successCount)
		assert.Nil(t, mustSucceed(f.Users.GetByIdentity(ctx, "https://other.example.com", testIdentity.Subject))(t))

		owner := mustSucceed(f.Users.GetByIdentity(ctx, testIdentity.Issuer, testIdentity.Subject))(t)
		after := owner.Clone()
		after.Identities = nil
		unlinked := mustSucceed(f.Users.CompareAndSet(ctx, owner, after))(t)
		assert.Equal(t, owner.CredentialVersion+1, unlinked.CredentialVersion, "a login that read the identity must fail")
		assert.Empty(t, f.listPersistentKeys(t, "foyer:identity:*"))

		next := buildUser("next", "")
		next.Identities = []Identity{testIdentity}
		require.NoError(t, f.Users.Create(ctx, next))
		require.NoError(t, f.Users.Delete(ctx, next))
		assert.Empty(t, f.listPersistentKeys(t, "foyer:identity:*"))
	})
}

func TestSessionsCreate_RequiresSecondFactorOfUserWhoEnabledTOTPMeanwhile(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	staleUser := f.createUser(t)
	after := staleUser.Clone()
	after.TOTP.Seed = "sealed"
	require.NoError(t, getError(f.Users.CompareAndSet(ctx, staleUser, after)))

	for methods, expectedErr := range map[AuthMethods]error{
		MethodPassword: ErrCredentialsChanged, MethodEmailCode: ErrCredentialsChanged, MethodProvider: ErrCredentialsChanged,
		MethodPasskey: nil, MethodPassword | MethodTOTP: nil, MethodProvider | MethodRecoveryCode: nil,
	} {
		err := f.Sessions.Create(ctx, staleUser, NewSession{ID: SessionID(rand.Text()[:SessionIDSize]), Methods: methods})
		assert.ErrorIs(t, err, expectedErr, "methods %06b", methods)
	}
}

func TestCompareAndRevoke_EndsSessionsOfUnchangedUser(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	user := f.createUser(t)
	session := f.createSession(t, user)

	revoked := mustSucceed(f.Users.CompareAndRevoke(ctx, user, user.Clone()))(t)
	assert.Equal(t, user.CredentialVersion+1, revoked.CredentialVersion)
	assert.ErrorIs(t, f.Sessions.Check(ctx, session), ErrUnauthenticated)
}

func TestUpdateAuthentication_UpgradesFormat1Record(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	user, now := f.createUser(t), f.Now()
	ref := f.createSession(t, user)
	format1Record := append(appendMillis(nil, now.UnixMilli(), now.UnixMilli()), "\x04\xc0\x00\x02\x01Firefox"...)
	require.NoError(t, f.db.Direct().HSet(ctx, sessionsKey(user.ID), string(ref.SessionID), format1Record).Err())
	expected := Session{
		ID: ref.SessionID, CreatedAt: now, LastSeenAt: now, ExpiresAt: now.Add(testPolicy.IdleTimeout), Addr: testAddr, Device: "Firefox", LoginMethods: MethodPassword,
	}
	assert.Equal(t, expected, mustSucceed(f.Sessions.Get(ctx, ref))(t), "it has no authentication, however new it is")

	expected.LastAuthentication = Authentication{MethodPasskey, now}
	update := func(last *Authentication) { *last = expected.LastAuthentication }
	require.ErrorIs(t, f.Sessions.UpdateAuthentication(ctx, ref, user.CredentialVersion+1, update), ErrCredentialsChanged)
	require.NoError(t, f.Sessions.UpdateAuthentication(ctx, ref, user.CredentialVersion, update))
	assert.Equal(t, expected, mustSucceed(f.Sessions.Get(ctx, ref))(t))
}
