package graph_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func changeUsername(client foyertest.Client, username string) foyertest.Response {
	return client.Execute(`mutation ($name: String!) { changeUsername(username: $name) { account { username } `+foyertest.ErrorFields+` } }`,
		foyertest.Vars{"name": username})
}

func TestChangeUsername_RenamesEverywhereAndReleasesOldName(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann, bob := f.signUpMember("ann", "acme"), f.signUpMember("bob", "acme")
		bob.AddFriend(ann)
		assertFieldError(t, changeUsername(ann, "BOB"), "USERNAME_TAKEN", "username")
		assertFieldError(t, changeUsername(ann, "a b"), "INVALID_INPUT", "username")
		assertFieldError(t, changeUsername(ann, ""), "INVALID_INPUT", "username")

		for _, username := range []string{"ann", "Ann", "Zoe"} {
			assert.Equal(t, username, changeUsername(ann, username).Get("changeUsername.account.username").Str)
		}
		waitForUsernames(t, bob, `me { friends`, "Zoe")
		waitForUsernames(t, bob, `team(id: "acme") { members`, "bob", "Zoe")
		secondSession := ann.MustLogin("zoe")
		assert.True(t, checkUsername(bob, "ann").Get("usernameAvailable").Bool())

		secondSession.MustMutate("", "revokeOtherSessions", nil)
		assert.Equal(t, "UNAUTHENTICATED", changeUsername(ann, "mia").ErrorCode())
		assert.Equal(t, "Zoe", secondSession.MustExecute(`{ me { username } }`, nil).Get("me.username").Str)
	})
}

func TestChangeUsername_CountsTakenNamesAgainstLimits(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t, "--rate-limit=username-change=2/1h,name-check=4/1h")
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	for _, expectedCode := range []string{"USERNAME_TAKEN", "USERNAME_TAKEN", "RATE_LIMITED"} {
		assert.Equal(t, expectedCode, changeUsername(ann, "bob").ErrorCode())
	}
	requireSuccess(t, changeUsername(bob, "rob"))
	assert.Equal(t, "RATE_LIMITED", changeUsername(bob, "ann").ErrorCode(), "the address has used its name checks")
	assert.Equal(t, []string{"bob@example.com: Your username for Foyer was changed"}, server.drainOutbox())

	fourRenames := `mutation { ` + foyertest.RepeatTemplate(4, `a#: changeUsername(username: "name#") { errors { code } } `) + ` }`
	assert.Equal(t, "QUERY_TOO_COMPLEX", bob.Execute(fourRenames, nil).ErrorCode())
}

func TestChangeUsername_KeepsFailureCount(t *testing.T) {
	t.Parallel()
	server := startServer(t, trustLoopbackFlag, twoFailuresFlag)
	ann, client := server.SignUp("ann"), server.Anonymous().WithClientIP("203.0.113.9")
	for i, expectedCode := range []string{"INVALID_CREDENTIALS", "INVALID_CREDENTIALS", "RATE_LIMITED"} {
		username := fmt.Sprint("ann", i)
		requireSuccess(t, changeUsername(ann, username))
		require.Equal(t, expectedCode, getLoginCodeBy(client, "username", username, wrongPassword))
	}
	assert.True(t, isLocked(server.Admin(), ann.ID))
}
