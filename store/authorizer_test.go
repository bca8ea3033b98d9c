package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// callWithUserRef calls every method that takes a UserRef, and returns the errors by method name.
func (f fixture) callWithUserRef(t *testing.T, ref UserRef) map[string]error {
	ctx := t.Context()
	return map[string]error{
		"Users.Update":     getError(f.Users.Update(ctx, ref, UserUpdate{Profile: ProfileValues{"locale": "de"}})),
		"History.Record":   getError(f.History.Record(ctx, ref, Operation{DocumentID: "doc", Operation: "view"})),
		"History.ReadPage": getError(f.History.ReadPage(ctx, ref, HistoryQuery{First: 1, WithUser: true})),
		"History.Remove":   f.History.Remove(ctx, ref, "doc"),
		"History.Clear":    f.History.Clear(ctx, ref),
	}
}

// callWithPrecondition calls every method that takes a CredentialPrecondition, and returns the errors by method name.
func (f fixture) callWithPrecondition(t *testing.T, precondition CredentialPrecondition) map[string]error {
	ctx := t.Context()
	return map[string]error{
		"SetPassword":      f.Users.SetPassword(ctx, precondition, "new", ""),
		"SetEmail":         f.Users.SetEmail(ctx, precondition, "new@example.com"),
		"SetPendingEmail":  f.Users.SetPendingEmail(ctx, precondition, "new@example.com", "id"),
		"SetEmailVerified": f.Users.SetEmailVerified(ctx, precondition),
	}
}

func TestAuthorization_RejectsInvalidCallers(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, user := t.Context(), f.createUser(t)
		session := f.createSession(t, user)
		require.NoError(t, f.Sessions.Check(ctx, session))
		expectedHash := f.db.Direct().HGetAll(ctx, userKey(user.ID)).Val()
		expectedKeys := f.listPersistentKeys(t, anyKeyPattern)

		for name, ref := range map[string]SessionRef{
			"zero value":         {},
			"empty session ID":   {UserID: user.ID},
			"short session ID":   {UserID: user.ID, SessionID: session.SessionID[1:]},
			"long session ID":    {UserID: user.ID, SessionID: session.SessionID + "x"},
			"unknown session ID": {UserID: user.ID, SessionID: "unknown-session!"},
			"empty user ID":      {SessionID: session.SessionID},
			"malformed user ID":  {UserID: "{a}:" + user.ID, SessionID: session.SessionID},
		} {
			t.Run(name, func(t *testing.T) {
				assertAllErrors(t, ErrUnauthenticated, f.callWithUserRef(t, ref))
				assertAllErrors(t, ErrUnauthenticated, f.callWithPrecondition(t, CredentialPrecondition{User: &User{ID: ref.UserID}, SessionID: ref.SessionID}))
				assertAllErrors(t, ErrUnauthenticated, map[string]error{
					"Users.GetBySession":    getError(f.Users.GetBySession(ctx, ref)),
					"Sessions.Check":        f.Sessions.Check(ctx, ref),
					"Sessions.GetTTL":       getError(f.Sessions.GetTTL(ctx, ref)),
					"Sessions.Revoke":       getError(f.Sessions.Revoke(ctx, ref, session.SessionID)),
					"Sessions.RevokeOthers": f.Sessions.RevokeOthers(ctx, ref),
					"Presence.RenewLease":   f.Presence.RenewLease(ctx, ref),
				})
				assert.False(t, f.Sessions.IsRecentlyVerified(ref))
			})
		}
		for _, ref := range []UserRef{nil, &SessionRef{UserID: user.ID}, struct{ SessionRef }{SessionRef{UserID: user.ID}}} {
			assertAllErrors(t, ErrUnauthenticated, f.callWithUserRef(t, ref))
		}
		for _, ref := range []TrustedUser{"", "unknown", "{a}:b"} {
			assertAllErrors(t, ErrUserNotFound, f.callWithUserRef(t, ref))
		}
		assertAllErrors(t, ErrUnauthenticated, f.callWithPrecondition(t, CredentialPrecondition{}))
		assertAllErrors(t, ErrCredentialsChanged, f.callWithPrecondition(t, CredentialPrecondition{User: user, TokenDigest: "unknown"}))
		assert.ErrorIs(t, f.Sessions.Create(ctx, user, NewSession{}), ErrUnauthenticated)

		assert.Equal(t, expectedHash, f.db.Direct().HGetAll(ctx, userKey(user.ID)).Val())
		assert.ElementsMatch(t, expectedKeys, f.listPersistentKeys(t, anyKeyPattern))
		assertAllErrors(t, nil, f.callWithUserRef(t, session))
		assertAllErrors(t, nil, f.callWithUserRef(t, TrustedUser(user.ID)))
	})
}

// The script is called directly, because authorizer.eval would reject the session ID first.
func TestAuthorizeScript_RejectsEmptySessionID(t *testing.T) {
	t.Parallel()
	f := newFixture(t, redistest.StartNode(t).URL())
	userID := f.createUser(t).ID
	for _, isTrusted := range []bool{false, true} {
		call := f.Sessions.policy.bindSessionParams(checkSessionScript.NewCall(), userID, f.now()).
			Key("userKey", userKey(userID)).Arg("sessionID", "").Arg("isTrusted", isTrusted)
		if err := f.db.Eval(t.Context(), call).MapNil(ErrUnauthenticated).Err(); isTrusted {
			assert.NoError(t, err)
		} else {
			assert.ErrorIs(t, err, ErrUnauthenticated)
		}
	}
}
