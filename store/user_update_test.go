package store

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// modifyUser applies modify to a copy of before, and writes the difference.
func (f fixture) modifyUser(before *User, modify func(*User), markers ...CommitMarker) (*User, error) {
	after := before.Clone()
	modify(after)
	return f.Users.CompareAndSet(context.Background(), before, after, markers...)
}

func withUsername(username string) func(*User) {
	return func(u *User) { u.Username, u.UsernameKey = username, strings.ToLower(username) }
}

func withEmail(email string) func(*User) {
	return func(u *User) { u.Email, u.EmailKey = email, email }
}

func TestCompareAndSet_WritesAllFieldsOrNone(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, ann, bob := t.Context(), f.createUser(t), f.createUser(t)
		modifyAll := func(email string) func(*User) {
			return func(u *User) {
				withUsername("Anna")(u)
				withEmail(email)(u)
				u.EmailVerified, u.Roles, u.AppMetadata, u.Profile[LocaleField] = true, []string{"a", "b"}, "{}", "de"
			}
		}
		require.ErrorIs(t, getError(f.modifyUser(ann, modifyAll(bob.Email))), ErrEmailTaken)
		require.ErrorIs(t, getError(f.modifyUser(ann, withUsername(bob.UsernameKey), "foreign")), errForeignCommitMarker)
		require.ErrorContains(t, getError(f.modifyUser(ann, func(u *User) { u.Profile[rolesField] = "admin" })), "reserved")
		assert.Equal(t, ann, mustSucceed(f.Users.Get(ctx, ann.ID))(t))

		expected := ann.Clone()
		modifyAll("anna@example.com")(expected)
		expected.Revision, expected.CredentialVersion, expected.WasRenamed = 1, 1, true
		assert.Equal(t, expected, mustSucceed(f.modifyUser(ann, modifyAll("anna@example.com")))(t))
		assert.Equal(t, expected, mustSucceed(f.Users.GetByUsername(ctx, "anna"))(t))
		assert.Equal(t, expected, mustSucceed(f.Users.GetByEmail(ctx, "anna@example.com"))(t))
		assert.Len(t, f.listPersistentKeys(t, "*Key:*"), 4, "the index entries of the old values must be deleted")

		mustSucceed(f.modifyUser(expected, withEmail("")))(t)
		mustSucceed(f.modifyUser(bob, withEmail("")))(t)
		assert.Empty(t, f.listPersistentKeys(t, "*emailKey:*"))
	})
}

func TestCompareAndSet_RejectsOutdatedRead(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	setProfile := func(u *User, name string) error {
		return getError(f.Users.Update(ctx, TrustedUser(u.ID), UserUpdate{Profile: ProfileValues{name: "concurrent"}}))
	}
	for name, test := range map[string]struct {
		interfere   func(*User) error
		expectedErr error
	}{
		"another field": {func(u *User) error { return setProfile(u, DisplayNameField) }, nil},
		"same field":    {func(u *User) error { return setProfile(u, LocaleField) }, ErrUserChanged},
		"deletion":      {func(u *User) error { return f.Users.Delete(ctx, u) }, ErrUserChanged},
		"verification": {func(u *User) error {
			return f.Users.SetEmailVerified(ctx, CredentialPrecondition{User: u, SessionID: f.createSession(t, u).SessionID})
		}, ErrUserChanged},
		"password": {func(u *User) error {
			return f.Users.SetPassword(ctx, CredentialPrecondition{User: u, SessionID: f.createSession(t, u).SessionID}, "new", "")
		}, ErrUserChanged},
		"rename and back": {func(u *User) error {
			renamed := mustSucceed(f.modifyUser(u, withUsername("temporary")))(t)
			return getError(f.modifyUser(renamed, func(r *User) { r.Username, r.UsernameKey = u.Username, u.UsernameKey }))
		}, ErrUserChanged},
	} {
		user := f.createUser(t)
		require.NoError(t, test.interfere(user), name)
		_, err := f.modifyUser(user, func(u *User) { u.Profile[LocaleField] = "de" })
		assert.ErrorIs(t, err, test.expectedErr, name)
		stored := mustSucceed(f.Users.Get(ctx, user.ID))(t)
		assert.Equal(t, test.expectedErr == nil, stored != nil && stored.Profile[LocaleField] == "de", name)
	}
}

func TestCompareAndSet_EndsSessionsOnlyForPasswordOrDisabling(t *testing.T) {
	t.Parallel()
	f := newFixture(t, redistest.StartNode(t).URL())
	for name, test := range map[string]struct {
		modify      func(*User)
		expectedErr error
	}{
		"username": {withUsername("ann"), nil},
		"email":    {withEmail("ann@example.com"), nil},
		"password": {func(u *User) { u.PasswordHash = "new" }, ErrUnauthenticated},
		"disabled": {func(u *User) { u.Disabled = true }, ErrUnauthenticated},
	} {
		user := f.createUser(t)
		session := f.createSession(t, user)
		mustSucceed(f.modifyUser(user, test.modify))(t)
		assert.ErrorIs(t, f.Sessions.Check(t.Context(), session), test.expectedErr, name)
	}
}

func TestUserWrites_SetNoCommitMarkersWhenRepeated(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	for name, write := range map[string]func(*User, CommitMarker) error{
		"profile": func(u *User, marker CommitMarker) error {
			return getError(f.Users.Update(ctx, TrustedUser(u.ID), UserUpdate{Profile: ProfileValues{LocaleField: "de", DisplayNameField: ""}}, marker))
		},
		"disabled": func(u *User, marker CommitMarker) error {
			return getError(f.Users.Update(ctx, TrustedUser(u.ID), UserUpdate{Disabled: new(true)}, marker))
		},
		"verification": func(u *User, marker CommitMarker) error {
			return f.Users.SetEmailVerified(ctx, CredentialPrecondition{User: u, SessionID: f.createSession(t, u).SessionID}, marker)
		},
		"roles": func(u *User, marker CommitMarker) error {
			return getError(f.modifyUser(u, func(u *User) { u.Roles = []string{"admin"} }, marker))
		},
	} {
		userID := f.createUser(t).ID
		for _, expectedCount := range []int64{1, 0} {
			marker := newCommitMarker(userID)
			require.NoError(t, write(mustSucceed(f.Users.Get(ctx, userID))(t), marker), name)
			assert.Equal(t, expectedCount, f.db.Direct().Exists(ctx, string(marker)).Val(), name)
		}
	}
}
