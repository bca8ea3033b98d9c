package store

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestProfileValues_RejectsReservedNames(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	user := f.createUser(t)
	expectedHash, expectedKeys := f.db.Direct().HGetAll(ctx, userKey(user.ID)).Val(), f.listPersistentKeys(t, "*")
	for _, name := range []string{
		"username", "usernameKey", "email", "emailKey", "passwordHash", "passwordTail", "registeredAt", "emailVerified",
		"disabled", "epoch", "networks", "pendingEmail", "pendingEmailId", "historyPosition", "lastSeenAt",
		"roles", "appMetadata", "lastLoginAt", "lastFailureAt", "unlockNonce", "renamed",
		"loginName", "loginNameKey", "origin", "baseline", "ownPassword",
		"totpSeed", "totpStep", "recoveryCodes", "passkey:a", "identity:a",
	} {
		for _, value := range []string{"1", ""} {
			other := buildUser("other", "other@example.com")
			other.Profile = ProfileValues{name: value, "locale": "de"}
			assert.ErrorContains(t, f.Users.Create(ctx, other), "reserved", name)
			assert.ErrorContains(t, getError(f.Users.Update(ctx, TrustedUser(user.ID), UserUpdate{Profile: other.Profile})), "reserved", name)
		}
	}
	assert.Equal(t, expectedHash, f.db.Direct().HGetAll(ctx, userKey(user.ID)).Val())
	assert.ElementsMatch(t, expectedKeys, f.listPersistentKeys(t, "*"))
}

func TestUser_RoundTripsThroughEveryRead(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	expected := buildUser("ann", "ann@example.com")
	expected.EmailVerified, expected.CredentialVersion, expected.KnownNetworkDigests = true, 3, "a b"
	expected.PendingEmail, expected.PendingEmailID = "new@example.com", "id"
	expected.Roles, expected.AppMetadata = []string{"admin", "billing"}, `{"plan":"pro"}`
	expected.LoginName, expected.LoginNameKey, expected.HasOwnPassword = "A@B", "a@b", true
	expected.Origin, expected.ImportBaseline = Origin{Source: "django", ID: "1"}, "\x00\xff\x80"
	expected.Profile = ProfileValues{"undeclared": "value", DisplayNameField: "Ann"}
	require.NoError(t, f.Users.Create(ctx, expected))
	// These add lastSeenAt and historyPosition to the hash.
	session := f.createSession(t, expected)
	require.NoError(t, getError(f.History.Record(ctx, session, Operation{DocumentID: "doc"})))

	assertUser := func(actual *User, err error) {
		t.Helper()
		require.NoError(t, err)
		assert.Equal(t, expected, actual)
	}
	assertUser(f.Users.Get(ctx, expected.ID))
	assertUser(f.Users.GetBySession(ctx, session))
	page, err := f.History.ReadPage(ctx, session, HistoryQuery{WithUser: true})
	assertUser(page.User, err)
	delete(expected.Profile, DisplayNameField)
	assertUser(f.Users.Update(ctx, session, UserUpdate{Profile: ProfileValues{DisplayNameField: ""}}))
}

func TestUser_ReplacesPasswordHashOfAnyLength(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	writers := map[string]func(user *User, hash string) error{
		"CompareAndSet": func(user *User, hash string) error {
			after := user.Clone()
			after.PasswordHash = hash
			return getError(f.Users.CompareAndSet(ctx, user, after))
		},
		"SetPassword": func(user *User, hash string) error {
			return f.Users.SetPassword(ctx, CredentialPrecondition{User: user, SessionID: f.createSession(t, user).SessionID}, hash, "")
		},
		"rehash": func(user *User, hash string) error {
			return f.Sessions.Create(ctx, user, NewSession{ID: f.createSession(t, user).SessionID, PasswordHash: hash})
		},
	}
	buildHash := func(length int) string { return strings.Repeat("0123456789", 20)[length%10:][:length] }
	lengths := []int{60, maxListpackValueSize, maxListpackValueSize + 1, 97, 2 * maxListpackValueSize, 190}
	for name, write := range writers {
		for _, isFormat1 := range []bool{false, true} {
			for _, oldLength := range lengths {
				for _, newLength := range []int{61, 97} {
					user := buildUser(NewUserID(), "")
					user.PasswordHash = buildHash(oldLength)
					require.NoError(t, f.Users.Create(ctx, user))
					key := userKey(user.ID)
					if oldLength <= 2*maxListpackValueSize {
						assert.Equal(t, "listpack", f.db.Direct().ObjectEncoding(ctx, key).Val(), oldLength)
					}
					if isFormat1 {
						require.NoError(t, f.db.Direct().HSet(ctx, key, passwordHashField, user.PasswordHash).Err())
						require.NoError(t, f.db.Direct().HDel(ctx, key, passwordHashTailField).Err())
					}
					stored, err := f.Users.Get(ctx, user.ID)
					require.NoError(t, err)
					require.Equal(t, user.PasswordHash, stored.PasswordHash)

					newHash := "new" + buildHash(newLength-3)
					require.NoError(t, write(stored, newHash), "%s, from length %d, isFormat1=%t", name, oldLength, isFormat1)
					stored, err = f.Users.Get(ctx, user.ID)
					require.NoError(t, err)
					assert.Equal(t, newHash, stored.PasswordHash, "%s, from length %d, isFormat1=%t", name, oldLength, isFormat1)
				}
			}
		}
	}
}
