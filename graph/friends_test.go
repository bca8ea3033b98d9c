package graph_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// getRelationshipLists returns the usernames in each of the client's non-empty relationship lists, by field name.
func getRelationshipLists(t *testing.T, client foyertest.Client) map[string][]string {
	t.Helper()
	response := client.MustExecute(`{ me { friends { ...all } friendRequests { ...all } sentFriendRequests { ...all } blocked { ...all } } }
		fragment all on ProfileConnection { nodes { username } totalCount }`, nil)
	lists := map[string][]string{}
	for name := range response.Get("me").Map() {
		usernames := response.Strings("me." + name + ".nodes.#.username")
		require.EqualValues(t, len(usernames), response.Get("me."+name+".totalCount").Int(), response.Body)
		if len(usernames) > 0 {
			lists[name] = usernames
		}
	}
	return lists
}

func TestRelationship_StateTransitions(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	type lists = map[string][]string
	requested := [2]lists{{"sentFriendRequests": {"bob"}}, {"friendRequests": {"ann"}}}
	friends := [2]lists{{"friends": {"bob"}}, {"friends": {"ann"}}}
	unrelated := [2]lists{{}, {}}
	blocking := [2]lists{{"blocked": {"bob"}}, {}}

	for i, step := range []struct {
		caller, peer   foyertest.Client
		mutation       string
		expectedResult string   // the error code, or else the relationship
		expectedLists  [2]lists // of ann and bob
	}{
		{bob, ann, "acceptFriend", "NOT_FOUND", unrelated},
		{ann, bob, "requestFriend", "REQUEST_SENT", requested},
		{ann, bob, "requestFriend", "REQUEST_SENT", requested},
		{ann, bob, "acceptFriend", "NOT_FOUND", requested},
		{ann, bob, "removeFriend", "NONE", unrelated},
		{ann, bob, "requestFriend", "REQUEST_SENT", requested},
		{bob, ann, "removeFriend", "NONE", unrelated},
		{ann, bob, "requestFriend", "REQUEST_SENT", requested},
		{bob, ann, "acceptFriend", "FRIEND", friends},
		{bob, ann, "acceptFriend", "FRIEND", friends},
		{ann, bob, "requestFriend", "FRIEND", friends},
		{ann, bob, "unblockUser", "FRIEND", friends},
		{bob, ann, "removeFriend", "NONE", unrelated},
		{ann, bob, "requestFriend", "REQUEST_SENT", requested},
		{bob, ann, "requestFriend", "FRIEND", friends},
		{ann, bob, "blockUser", "BLOCKED", blocking},
		{ann, bob, "requestFriend", "INVALID_INPUT", blocking},
		{ann, bob, "removeFriend", "BLOCKED", blocking},
		{bob, ann, "unblockUser", "NONE", blocking},
		{ann, bob, "unblockUser", "NONE", unrelated},
		{ann, ann, "requestFriend", "INVALID_INPUT", unrelated},
		{ann, foyertest.Client{ID: "unknown"}, "requestFriend", "NOT_FOUND", unrelated},
		{ann, foyertest.Client{ID: "0"}, "blockUser", "NOT_FOUND", unrelated},
		{ann, foyertest.Client{ID: "{x} y"}, "removeFriend", "NOT_FOUND", unrelated},
		{server.Anonymous(), bob, "requestFriend", "UNAUTHENTICATED", unrelated},
	} {
		response := step.caller.MutateRelationship(step.mutation, step.peer)
		assert.Equal(t, step.expectedResult, response.ErrorCode()+response.Get("result.profile.relationship").Str, "step %d: %s", i, response.Body)
		require.Equal(t, step.expectedLists, [2]lists{getRelationshipLists(t, ann), getRelationshipLists(t, bob)}, "step %d", i)
	}
}

func TestBlockUser_IsUndetectableByBlockedUser(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	requester, blocker, unresponsive := server.SignUp("requester"), server.SignUp("blocker"), server.SignUp("unresponsive")
	blocker.MustMutateRelationship("blockUser", requester)
	for _, mutation := range []string{"requestFriend", "acceptFriend", "removeFriend", "requestFriend", "blockUser", "unblockUser", "requestFriend"} {
		assert.Equal(t,
			strings.ReplaceAll(requester.MutateRelationship(mutation, unresponsive).Body, unresponsive.ID, ""),
			strings.ReplaceAll(requester.MutateRelationship(mutation, blocker).Body, blocker.ID, ""), mutation)
	}
	assert.Equal(t, map[string][]string{"sentFriendRequests": {"blocker", "unresponsive"}}, getRelationshipLists(t, requester))
	assert.Equal(t, map[string][]string{"blocked": {"requester"}}, getRelationshipLists(t, blocker))
}

func TestRequestFriend_ConcurrentMutualRequestsCreateFriendship(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	for range 10 {
		var requests sync.WaitGroup
		requests.Go(func() { assert.Empty(t, ann.MutateRelationship("requestFriend", bob).ErrorCode()) })
		requests.Go(func() { assert.Empty(t, bob.MutateRelationship("requestFriend", ann).ErrorCode()) })
		requests.Wait()
		require.Equal(t, map[string][]string{"friends": {"bob"}}, getRelationshipLists(t, ann))
		require.Equal(t, map[string][]string{"friends": {"ann"}}, getRelationshipLists(t, bob))
		ann.MustMutateRelationship("removeFriend", bob)
	}
}

func TestPurgeAccount_RemovesUserFromAllRelationshipLists(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	peers := []foyertest.Client{server.SignUp("friend"), server.SignUp("requested"), server.SignUp("requesting"), server.SignUp("blocking")}
	ann.AddFriend(peers[0])
	ann.MustMutateRelationship("requestFriend", peers[1])
	peers[2].MustMutateRelationship("requestFriend", ann)
	peers[3].MustMutateRelationship("blockUser", ann)

	server.Admin().MustExecute(`mutation ($id: ID!) { purgeAccount(id: $id) { errors { code } } }`, foyertest.Vars{"id": ann.ID})
	for _, peer := range peers {
		assert.Empty(t, getRelationshipLists(t, peer), peer.Username)
	}
	assert.Empty(t, server.Redis.ListKeys("*"+ann.ID+"*"))
	assert.Empty(t, server.Redis.ListKeys("*:links:*"))
}

func TestFriends_PaginatesAndFilters(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann, offlineFriend, renamedFriend := server.SignUp("ann"), server.SignUp("Bob"), server.SignUp("carol")
	ann.AddFriend(server.SignUp("张三"), renamedFriend, offlineFriend, server.SignUp("al"))
	renamedFriend.MustExecute(`mutation { updateProfile(input: {displayName: "Zoë Bright"}) { errors { code } } }`, nil)
	offlineFriend.MustExecute(logoutMutation, nil)

	for args, expected := range map[string][]string{
		`first: 2`:                    {"al", "Bob"},
		`online: true`:                {"al", "carol", "张三"},
		`online: false`:               {"Bob"},
		`matching: "b"`:               {"Bob", "carol"},
		`matching: "b", online: true`: {"carol"},
		`matching: "zoe"`:             {"carol"},
		`matching: "zhangs"`:          {"张三"},
	} {
		assert.Equal(t, expected, ann.MustExecute(`{ me { friends(`+args+`) { nodes { username } } } }`, nil).Strings("me.friends.nodes.#.username"), args)
	}

	const pageQuery = `query ($after: String) { me { friends(first: 3, after: $after) { nodes { username } totalCount pageInfo { hasNextPage endCursor } } } }`
	firstPage := ann.MustExecute(pageQuery, nil).Get("me.friends")
	assert.Equal(t, `[4,true]`, firstPage.Get("[totalCount,pageInfo.hasNextPage]").Raw)
	ann.MustMutateRelationship("removeFriend", renamedFriend) // The cursor points to this user.
	assert.Equal(t, `[["张三"],false]`,
		ann.MustExecute(pageQuery, foyertest.Vars{"after": firstPage.Get("pageInfo.endCursor").Str}).Get("me.friends.[nodes.#.username,pageInfo.hasNextPage]").Raw)
	assert.Equal(t, "BAD_USER_INPUT", ann.Execute(pageQuery, foyertest.Vars{"after": "malformed"}).ErrorCode())
}

func TestProfiles_ExposePresenceOnlyToFriends(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann, bob, unrelated := server.SignUp("ann"), server.SignUp("bob"), server.SignUp("unrelated")
	ann.AddFriend(bob)
	const query = `query ($ids: [ID!]!) { profile(username: "BOB") { relationship online } profiles(ids: $ids) { username online } }`
	idVars := foyertest.Vars{"ids": []string{unrelated.ID, "unknown", "{x}", bob.ID}}
	assert.JSONEq(t, `{"profile": {"relationship": "FRIEND", "online": true},
		"profiles": [{"username": "unrelated", "online": null}, null, null, {"username": "bob", "online": true}]}`, ann.MustExecute(query, idVars).Get("@this").Raw)
	assert.Equal(t, `{"relationship":"NONE","online":null}`, unrelated.MustExecute(query, idVars).Get("profile").Raw)
	assert.Equal(t, "UNAUTHENTICATED", server.Anonymous().Execute(query, idVars).ErrorCode())
	assert.Equal(t, "BAD_USER_INPUT", ann.Execute(query, foyertest.Vars{"ids": make([]string, 101)}).ErrorCode())
}

func TestFriends_RoundTripCountIsIndependentOfFriendCount(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	proxy := redistest.StartProxy(t, node)
	server := foyertest.StartOn(t, proxy.URL())
	userWithFewFriends, userWithManyFriends := server.SignUp("few"), server.SignUp("many")
	foyertest.AddFriends(t, node.URL(), userWithManyFriends.ID, 495, "")
	for i := range 5 { // Only these are online.
		friend := server.SignUp(fmt.Sprint("friendly", i))
		friend.AddFriend(userWithFewFriends, userWithManyFriends)
	}
	countCallRoundTrips := newRoundTripCounter(proxy)
	countRoundTrips := func(client foyertest.Client, friendCount int) int {
		return countCallRoundTrips(func() {
			response := client.MustExecute(`{ me { a: friends(first: 100, online: true) { ...all } b: friends(matching: "fri") { ...all } blocked { ...all } } }
				fragment all on ProfileConnection { totalCount nodes { displayName online lastSeenAt } }`, nil)
			require.EqualValues(t, friendCount, response.Get("me.b.totalCount").Int())
		})
	}
	assert.Equal(t, 5, countRoundTrips(userWithFewFriends, 5))
	assert.Equal(t, 5, countRoundTrips(userWithManyFriends, 500))
}
