package graph_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const accountsQuery = `query ($matching: String, $first: Int! = 50, $after: String) { admin {
	accounts(matching: $matching, first: $first, after: $after) { nodes { username } pageInfo { hasNextPage endCursor } }
} }`

func searchAccounts(admin foyertest.Client, matching string) string {
	return strings.Join(admin.MustExecute(accountsQuery, foyertest.Vars{"matching": matching}).Strings("admin.accounts.nodes.#.username"), " ")
}

func TestAccounts_ListSearchAndFollowChanges(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		clock := foyertest.NewClock()
		server := foyertest.StartOnWithClock(t, clock, redis.URL)
		admin := server.Admin()
		signUp := func(username, displayName string) foyertest.Client {
			clock.Advance(time.Millisecond)
			user := server.SignUp(username)
			user.MustMutate("$name: String", `updateProfile(input: {displayName: $name})`, foyertest.Vars{"name": displayName})
			return user
		}
		ann, bob, _ := signUp("ann", "Zoë Annan"), signUp("bob", "張小明"), signUp("Annabel", "")
		for matching, expected := range map[string]string{
			"": "Annabel bob ann", " ": "Annabel bob ann", "ANN": "ann Annabel", "anna": "Annabel ann", "ann@ex": "ann", "zoe an": "ann",
			"张": "bob", "zhang xiao": "bob", "zxm": "bob", "z": "bob ann", "nn": "", "example": "", "\u0301": "", "[ann": "",
		} {
			assert.Equal(t, expected, searchAccounts(admin, matching), "%q", matching)
		}

		firstPage := admin.MustExecute(accountsQuery, foyertest.Vars{"matching": "ann", "first": 1})
		assert.True(t, firstPage.Get("admin.accounts.pageInfo.hasNextPage").Bool())
		cursor := firstPage.Get("admin.accounts.pageInfo.endCursor").Str
		lastPage := admin.MustExecute(accountsQuery, foyertest.Vars{"matching": "ann", "first": 1, "after": cursor})
		assert.Equal(t, `[["Annabel"],false]`, lastPage.Get("admin.accounts.[nodes.#.username,pageInfo.hasNextPage]").Raw)
		for _, vars := range []foyertest.Vars{{"after": "!"}, {"after": cursor}, {"first": 0}, {"first": 101}, {"matching": strings.Repeat("a", 257)}} {
			assert.Equal(t, "BAD_USER_INPUT", admin.Execute(accountsQuery, vars).ErrorCode(), vars)
		}

		admin.MustMutate("$id: ID!", `updateAccount(id: $id, input: {username: "程远", email: "dee@example.com", displayName: null})`, foyertest.Vars{"id": ann.ID})
		admin.MustMutate("$id: ID!", `purgeAccount(id: $id)`, foyertest.Vars{"id": bob.ID})
		for matching, expected := range map[string]string{"": "Annabel 程远", "ann": "Annabel", "chengy": "程远", "dee@": "程远", "z": ""} {
			assert.Equal(t, expected, searchAccounts(admin, matching), "%q", matching)
		}
		assert.EqualValues(t, 2, admin.MustExecute(`{ admin { accountCount } }`, nil).Get("admin.accountCount").Int())
	})
}

func TestOnlineAccounts_OmitUsersWhoAppearOffline(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	server.SignUp("ann")
	server.SignUp("bob").MustMutate("", `updateProfile(input: {appearOffline: true})`, nil)
	const query = `query ($after: String) { admin { onlineAccounts(after: $after) { nodes { username } pageInfo { hasNextPage } } } }`
	assert.Equal(t, `[["ann"],false]`, server.Admin().MustExecute(query, nil).Get("admin.onlineAccounts.[nodes.#.username,pageInfo.hasNextPage]").Raw)
	assert.Equal(t, "BAD_USER_INPUT", server.Admin().Execute(query, foyertest.Vars{"after": "OTkgMCBh"}).ErrorCode(), "shard 99")
}

func TestAdminLists_ChargeScanBudgetForEachAlias(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	admin := server.Admin()
	admin.AddTeamMembers("acme", server.SignUp("ann").ID)
	for field, expectedPageCount := range map[string]int{"accounts": 21, "onlineAccounts": 21, "teams": 28} {
		response := admin.Execute(`{ `+foyertest.RepeatTemplate(100, `a#: admin { `+field+`(first: 100) { nodes { id } } } `)+` }`, nil)
		assert.Equal(t, "QUERY_TOO_COMPLEX", response.ErrorCode(), field)
		assert.Equal(t, expectedPageCount, strings.Count(response.Get("@this").Raw, `"nodes"`), field)
	}
	const accountPage = `(first: 100) { nodes { id friends(first: 10) { nodes { id } } history(first: 10) { nodes { title } } } }`
	admin.MustExecute(`{ admin { accounts`+accountPage+` onlineAccounts`+accountPage+` teams(first: 100) { nodes { members { nodes { id } } } } } }`, nil)
}

func TestAdminScopes_ListWhatKeyGrants(t *testing.T) {
	t.Parallel()
	admin := startServer(t).Admin()
	listScopes := func(key foyertest.Client) []string {
		return key.MustExecute(`{ admin { scopes } }`, nil).Strings("admin.scopes")
	}
	assert.Equal(t, []string{"EVENTS_READ", "TERMS_READ"}, listScopes(admin.CreateAPIKey("TERMS_READ", "EVENTS_READ")))
	assert.Len(t, listScopes(admin), len(fieldsByScope))
}
