package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// startCollisionFixture imports user 7, whose login name is the email of user 4, into a server that allows two failures per account.
func startCollisionFixture(t *testing.T) importFixture {
	t.Helper()
	f := startImportFixture(t, foyertest.NewRedis(t), "--rate-limit=account-failure=2/1h")
	f.importFile("id,username,email,passwordHash\n4,bob,bob@example.com,HASH\n7,bob@example.com,,OTHER", "2 added, 0 already there, 0 refused")
	return f
}

func TestAccountsLogin_CollidingAccountsHaveIndependentLimits(t *testing.T) {
	t.Parallel()
	f := startCollisionFixture(t)
	for range 4 {
		assert.Equal(t, "7", f.logIn("email", "bob@example.com", otherPassword))
	}
	assert.Equal(t, "4", f.logIn("email", "bob@example.com", foyertest.Password))

	for range 2 {
		assert.Equal(t, "INVALID_CREDENTIALS", f.logIn("username", "bob", "incorrect"))
	}
	assert.Equal(t, "RATE_LIMITED", f.logIn("email", "bob@example.com", foyertest.Password))
	assert.Equal(t, "7", f.logIn("email", "bob@example.com", otherPassword))
}

func TestAccountsLogin_FailuresLimitEveryCollidingAccount(t *testing.T) {
	t.Parallel()
	f := startCollisionFixture(t)
	for range 2 {
		assert.Equal(t, "INVALID_CREDENTIALS", f.logIn("email", "bob@example.com", "incorrect"))
	}
	for _, password := range []string{foyertest.Password, otherPassword} {
		assert.Equal(t, "RATE_LIMITED", f.logIn("email", "bob@example.com", password))
	}
}

func TestAccountsLogin_OwnLoginsAreBoundedGuessesAtCollidingAccount(t *testing.T) {
	t.Parallel()
	f := startCollisionFixture(t)
	for range 2 {
		assert.Equal(t, "7", f.logIn("email", "bob@example.com", otherPassword))
	}
	f.importFile("id,username,passwordHash\n7,bob@example.com,HASH", oneUpdated, "--update")
	assert.Equal(t, "7", f.logIn("email", "bob@example.com", foyertest.Password), "the login must not reveal that user 4 has this password")
}

func TestAccountsLookup_PublicUsernamePrecedesLoginName(t *testing.T) {
	t.Parallel()
	f := startImportFixture(t, foyertest.NewRedis(t))
	f.importFile("id,username,passwordHash\n1,bob,HASH\n2,BOB,OTHER", "2 added, 0 already there, 0 refused")
	for username, expectedID := range map[string]string{"bob": "1", "Bob": "1", "BOB": "2"} {
		assert.Equal(t, expectedID, f.getAccount("username", username).Get("id").Str, username)
	}
	f.updateAccount("1", `{username: "robert"}`)
	f.SignUp("BOB")
	assert.Equal(t, "BOB", f.getAccount("username", "BOB").Get("username").Str)
	assert.Equal(t, "2", f.logIn("username", "BOB", otherPassword))
}
