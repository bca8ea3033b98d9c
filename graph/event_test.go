package graph_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const eventsQuery = `query ($first: Int! = 100, $after: String, $accountId: ID, $newestFirst: Boolean! = false) { admin {
	events(first: $first, after: $after, accountId: $accountId, newestFirst: $newestFirst) { nodes { id type } pageInfo { hasNextPage endCursor } } } }`

// describeEvents returns "TYPE SUBJECT by ACTOR" for each event, with each ID in names replaced.
func describeEvents(events []gjson.Result, names ...string) (descriptions []string) {
	for _, e := range events {
		subject := strings.Join(strings.Fields(e.Get("accountId").Str+" "+e.Get("teamId").Str+" "+e.Get("resourceId").Str), " ")
		descriptions = append(descriptions, strings.NewReplacer(names...).Replace(e.Get("type").Str+" "+subject+" by "+e.Get("actor").Str))
	}
	return descriptions
}

func updateDisplayName(user foyertest.Client, name string) foyertest.Response {
	return user.Mutate(`$name: String`, `updateProfile(input: {displayName: $name})`, foyertest.Vars{"name": name})
}

func TestEvents_ReportEachChangeOnceWithItsActor(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		server := foyertest.StartOn(t, redis.URL)
		admin := server.Admin()
		key := admin.CreateAPIKey("ACCOUNTS_WRITE", "TEAMS_WRITE")
		ann := server.SignUp("ann")
		// Each step runs twice. A repetition changes nothing, or fails.
		for _, step := range []func(){
			func() {
				foyertest.MustRunCommand(t, "id,username,email,passwordHash\nold1,bob,bob@example.com,!\n", "accounts", "import", "--redis-url="+redis.URL)
			},
			func() {
				ann.Register(foyertest.Vars{"username": "ann", "email": "new@example.com", "password": foyertest.Password})
			},
			func() { ann.MustLogin("ann").MustExecute(logoutMutation, nil) },
			func() { updateDisplayName(ann, "Ann Lee") },
			func() { updateDisplayName(ann.WithToken(ann.Token[:len(ann.Token)-4]+"AAAA"), "Forged") },
			func() { key.Mutate("", `updateAccount(id: "old1", input: {username: "rob", roles: ["editor"]})`, nil) },
			func() { key.AddTeamMembers("red", ann.ID) },
			func() { admin.RemoveTeamMembers("red", ann.ID) },
			func() { key.Mutate("", `setAccountDisabled(id: "old1", disabled: true)`, nil) },
			func() { admin.Mutate("", `setAccountDisabled(id: "old1", disabled: false)`, nil) },
			func() { key.Mutate("", `purgeAccount(id: "old1")`, nil) },
			func() {
				ann.Mutate("", `changePassword(input: {currentPassword: "`+foyertest.Password+`", newPassword: "another long passphrase"})`, nil)
			},
			func() { ann.Mutate("", `deleteAccount(password: "another long passphrase")`, nil) },
			func() { admin.Mutate("", `revokeApiKey(id: "`+key.ID+`")`, nil) },
		} {
			step()
			step()
		}
		assert.Equal(t, []string{
			"api_key.created KEY by admin_key",
			"account.created ANN by user:ANN",
			"account.created old1 by cli",
			"account.updated ANN by user:ANN",
			"account.updated old1 by api_key:KEY",
			"team.member_added ANN red by api_key:KEY",
			"team.member_removed ANN red by admin_key",
			"account.disabled old1 by api_key:KEY",
			"account.enabled old1 by admin_key",
			"account.deleted old1 by api_key:KEY",
			"account.credentials_changed ANN by user:ANN",
			"account.deleted ANN by user:ANN",
			"api_key.revoked KEY by admin_key",
		}, describeEvents(admin.ListEvents(), ann.ID, "ANN", key.ID, "KEY"))
		assert.Empty(t, redis.ListKeys("*events:pending"))
	})
}

func TestEvents_PageInBothOrdersAndByAccount(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		admin := foyertest.StartOn(t, redis.URL).Admin()
		// One ID is a prefix of the others.
		foyertest.MustRunCommand(t, "id,username,email,passwordHash\n1,ann,a@example.com,!\n10,bob,b@example.com,!\n1-0,cid,c@example.com,!\n", "accounts", "import", "--redis-url="+redis.URL)
		for i := range 18 {
			admin.MustMutate("", fmt.Sprintf(`setAccountDisabled(id: %q, disabled: %t)`, []string{"1", "10", "1-0"}[i%3], i%2 == 0), nil)
		}
		all := admin.ListEvents()
		require.Greater(t, len(all), 16)

		for _, accountID := range []any{nil, "1", "10", "unknown"} {
			for _, isNewestFirst := range []bool{false, true} {
				var expected, actual []string
				for _, e := range all {
					if accountID == nil || e.Get("accountId").Str == accountID {
						expected = append(expected, e.Get("id").Str)
					}
				}
				if isNewestFirst {
					slices.Reverse(expected)
				}
				vars := foyertest.Vars{"first": 4, "accountId": accountID, "newestFirst": isNewestFirst}
				for hasNextPage := true; hasNextPage; {
					page := admin.MustExecute(eventsQuery, vars)
					actual = append(actual, page.Strings("admin.events.nodes.#.id")...)
					hasNextPage, vars["after"] = page.Get("admin.events.pageInfo.hasNextPage").Bool(), page.Get("admin.events.pageInfo.endCursor").Str
				}
				assert.Equal(t, expected, actual, vars)
			}
		}
		for _, vars := range []foyertest.Vars{{"first": 0}, {"first": 1001}, {"after": "7"}, {"after": "e-1."}, {"after": "e999."}, {"after": "e2.evt_LOST"}, {"accountId": ""}, {"accountId": "1:"}} {
			assert.Equal(t, "BAD_USER_INPUT", admin.Execute(eventsQuery, vars).ErrorCode(), vars)
		}
	})
}

func TestEvents_ExpireAfter30DaysAndInvalidateOlderCursors(t *testing.T) {
	t.Parallel()
	clock := foyertest.NewClock()
	server := foyertest.StartWithClock(t, clock)
	admin := server.Admin()
	getEndCursor := func() string { return admin.MustExecute(eventsQuery, nil).Get("admin.events.pageInfo.endCursor").Str }
	beforeAnn := getEndCursor()
	server.SignUp("ann")
	afterAnn := getEndCursor()
	clock.Advance(time.Hour)
	bob := server.SignUp("bob")
	assert.Len(t, admin.MustExecute(eventsQuery, foyertest.Vars{"after": beforeAnn}).Strings("admin.events.nodes"), 2)

	clock.Advance(30*24*time.Hour - time.Minute)
	foyertest.WaitUntil(t, "the first event has expired", func() bool { return len(admin.ListEvents()) < 2 })
	assert.Equal(t, []string{"account.created BOB by user:BOB"}, describeEvents(admin.ListEvents(), bob.ID, "BOB"))
	assert.Contains(t, admin.Execute(eventsQuery, foyertest.Vars{"after": beforeAnn}).Body, "older than the retained events")
	assert.Len(t, admin.MustExecute(eventsQuery, foyertest.Vars{"after": afterAnn}).Strings("admin.events.nodes"), 1)

	afterBob := getEndCursor()
	clock.Advance(time.Minute)
	foyertest.WaitUntil(t, "the index is empty", func() bool { return len(server.Redis.ListKeys("*events:accounts")) == 0 })
	server.SignUp("cid")
	assert.Len(t, admin.MustExecute(eventsQuery, foyertest.Vars{"after": afterBob}).Strings("admin.events.nodes"), 1)
}

func TestEvents_OfOneUserAreRateLimited(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--rate-limit=account-change=3/1h")
	ann := server.SignUp("ann")
	changePassword := func() string {
		return ann.Mutate(`$password: String!`, `changePassword(input: {currentPassword: $password, newPassword: $password})`, foyertest.Vars{"password": foyertest.Password}).ErrorCode()
	}
	for i := range 3 {
		require.Equal(t, "UNAUTHENTICATED", updateDisplayName(ann.WithToken(ann.Token[:len(ann.Token)-4]+"AAAA"), "Forged").ErrorCode())
		require.Empty(t, updateDisplayName(ann, fmt.Sprint("Ann ", i)).ErrorCode())
	}
	assert.Equal(t, "RATE_LIMITED", updateDisplayName(ann, "Ann").ErrorCode())
	assert.Empty(t, updateDisplayName(server.SignUp("bob"), "Bob").ErrorCode())

	// Someone who has only a session cannot exhaust what its owner needs to stay safe.
	ann.MustMutate("", `updateProfile(input: {appearOffline: true})`, nil)
	assert.Equal(t, []string{"", "", "", "RATE_LIMITED"}, []string{changePassword(), changePassword(), changePassword(), changePassword()})
	ann.MustMutate("", `deleteAccount(password: "`+foyertest.Password+`")`, nil)
}
