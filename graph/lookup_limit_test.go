package graph_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const profilesQuery = `query ($ids: [ID!]!) { profiles(ids: $ids) { username } }`

// getProfilePage queries the profiles with the ids 100*page to 100*page+99.
func getProfilePage(client foyertest.Client, page int) foyertest.Response {
	ids := make([]string, 100)
	for i := range ids {
		ids[i] = strconv.Itoa(100*page + i)
	}
	return client.Execute(profilesQuery, foyertest.Vars{"ids": ids})
}

// importSequentialAccounts imports accounts with the guessable ids 0 to count-1.
func importSequentialAccounts(t *testing.T, server *foyertest.Server, count int) {
	t.Helper()
	accounts := "id,username,email,passwordHash\n" + foyertest.RepeatTemplate(count, "#,user#,user#@example.com,!\n")
	foyertest.MustRunCommand(t, accounts, "accounts", "import", "--format=csv", "--redis-url="+server.Redis.URL)
}

func TestProfiles_LimitsEnumerationOfGuessableIDs(t *testing.T) {
	t.Parallel()
	server := startServer(t, trustLoopbackFlag)
	importSequentialAccounts(t, server, 4000)
	const sharedIP = "203.0.113.1"
	attacker, otherUser := server.SignUp("attacker").WithClientIP(sharedIP), server.SignUp("other")
	attacker.MustMutateRelationship("requestFriend", foyertest.Client{ID: "0"})

	for page := range 10 {
		assert.Len(t, getProfilePage(attacker, page).Get("profiles.#.username").Array(), 100)
	}
	rejected := getProfilePage(attacker.WithClientIP("203.0.113.2"), 10)
	assert.Equal(t, "RATE_LIMITED", rejected.ErrorCode())
	assert.Equal(t, "null", rejected.Get("profiles").Raw)
	for _, mutation := range []string{"removeFriend", "unblockUser", "acceptFriend", "requestFriend", "blockUser"} {
		assert.Equal(t, "RATE_LIMITED", attacker.MutateRelationship(mutation, foyertest.Client{ID: "3999"}).ErrorCode(), mutation)
	}

	assert.Empty(t, getProfilePage(attacker, 3).ErrorCode(), "a repeated id must not count again")
	attacker.MustExecute(profilesQuery, foyertest.Vars{"ids": []string{otherUser.ID, "0f8fad5b-d9cb-469f-a165-70867728950e"}})
	attacker.MustExecute(`{ profile(username: "user3999") { id } }`, nil)

	for page := 10; page < 30; page++ {
		assert.Empty(t, getProfilePage(server.SignUp(fmt.Sprint("shared_ip_user", page)).WithClientIP(sharedIP), page).ErrorCode())
	}
	assert.Equal(t, "RATE_LIMITED", getProfilePage(otherUser.WithClientIP(sharedIP), 30).ErrorCode())
	assert.Empty(t, getProfilePage(otherUser.WithClientIP("203.0.113.3"), 30).ErrorCode())
}

func TestProfiles_RelatedUsersDoNotCount(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--rate-limit=lookup-account=1/100ms")
	importSequentialAccounts(t, server, 4)
	ann := server.SignUp("ann")
	for _, id := range []string{"0", "1"} {
		foyertest.WaitUntil(t, "the rate-limit window expires", func() bool {
			return ann.MutateRelationship("requestFriend", foyertest.Client{ID: id}).ErrorCode() == ""
		})
	}
	assert.Empty(t, ann.Execute(profilesQuery, foyertest.Vars{"ids": []string{"0", "1"}}).ErrorCode())
	assert.Equal(t, "RATE_LIMITED", ann.Execute(profilesQuery, foyertest.Vars{"ids": []string{"2", "3"}}).ErrorCode())
}
