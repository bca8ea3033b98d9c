package resilience

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const teamHistoryQuery = `{ me { history { edges { cursor node { documentId operation operatedAt } } nodes { title } } } }`

func recordTeamDocuments(user foyertest.Client, documentIDs ...string) {
	for _, id := range documentIDs {
		user.MustMutate(`$id: ID!`, `recordOperation(input: {documentId: $id, operation: "view", title: "old", teamId: "acme"})`, foyertest.Vars{"id": id})
	}
}

// breakHistory makes each script that reads the user's history entries fail, until restore is called.
func breakHistory(t *testing.T, redis *foyertest.Redis, user foyertest.Client) (restore func()) {
	return breakKey(t, redis, "*:entries:"+user.ID)
}

// breakKey gives the key that matches pattern the wrong type, until restore is called.
func breakKey(t *testing.T, redis *foyertest.Redis, pattern string) (restore func()) {
	for _, master := range redis.Masters {
		ctx, client := t.Context(), master.Client()
		for _, key := range client.Keys(ctx, pattern).Val() {
			require.NoError(t, client.Rename(ctx, key, key+":saved").Err())
			require.NoError(t, client.Set(ctx, key, "wrong type", 0).Err())
			return func() { require.NoError(t, client.Rename(ctx, key+":saved", key).Err()) }
		}
	}
	require.FailNow(t, "no key matches "+pattern)
	return nil
}

func TestCrash_CompletesRenamesWithLastTitle(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		crashing := foyertest.StartProcess(t, redis.URL, withFastHashFlags()...)
		var users []foyertest.Client
		var expectedEdges []string
		for i := range 8 {
			user := crashing.SignUp(fmt.Sprint("user", i))
			crashing.Admin().AddTeamMembers("acme", user.ID)
			recordTeamDocuments(user, "a", "plan", "z")
			users, expectedEdges = append(users, user), append(expectedEdges, user.MustExecute(teamHistoryQuery, nil).Get("me.history.edges").Raw)
		}

		// One history keeps both jobs unfinished until the server has been killed.
		restore := breakHistory(t, redis, users[4])
		for _, title := range []string{"first", "last"} {
			crashing.Admin().UpdateDocuments("acme", foyertest.Vars{"documentId": "plan", "title": title})
		}
		require.EqualValues(t, 2, crashing.GetMetric("foyer_document_jobs"))
		crashing.Kill()
		restore()

		serverA, serverB := foyertest.StartOn(t, redis.URL), foyertest.StartOn(t, redis.URL)
		foyertest.WaitUntil(t, "the jobs are done", func() bool { return serverA.GetMetric("foyer_document_jobs") == 0 })
		for i, user := range users {
			history := user.WithServer(serverB).MustExecute(teamHistoryQuery, nil)
			assert.Equal(t, []string{"old", "last", "old"}, history.Strings("me.history.nodes.#.title"))
			assert.Equal(t, expectedEdges[i], history.Get("me.history.edges").Raw)
		}
	})
}

func TestCrash_CompletesTeamDeletion(t *testing.T) {
	t.Parallel()
	redis := foyertest.NewRedis(t)
	crashing := foyertest.StartProcess(t, redis.URL, withFastHashFlags()...)
	ann := crashing.SignUp("ann")
	crashing.Admin().AddTeamMembers("acme", ann.ID)
	crashing.Admin().PutTeamTerms("acme", foyertest.Vars{"text": "Plan"})
	recordTeamDocuments(ann, "plan")

	restore := breakHistory(t, redis, ann)
	require.Equal(t, "INTERNAL", crashing.Admin().Mutate("", `deleteTeam(id: "acme")`, nil).ErrorCode())
	crashing.Kill()
	restore()

	ann = ann.WithServer(foyertest.StartOn(t, redis.URL))
	assert.Empty(t, ann.CompleteInTeams("pl"))
	foyertest.WaitUntil(t, "the deletion is complete", func() bool { return len(redis.ListKeys("foyer:{team:*:team:*")) == 0 })
	assert.Empty(t, listDocumentIDs(ann))
}

func TestMaxmemory_AllowsRevokingTeamAccess(t *testing.T) {
	t.Parallel()
	redis := redistest.StartNode(t)
	server := foyertest.StartOn(t, redis.URL(), withFastHashFlags()...)
	admin, ann, bob, cat := server.Admin(), server.SignUp("ann"), server.SignUp("bob"), server.SignUp("cat")
	admin.AddTeamMembers("acme", ann.ID, bob.ID, cat.ID)
	admin.PutTeamTerms("acme", foyertest.Vars{"text": "Plan"})
	recordTeamDocuments(ann, "plan")
	require.NoError(t, redis.Client().ConfigSet(t.Context(), "maxmemory", "1").Err())

	assert.Equal(t, []string{"acme/Plan"}, ann.CompleteInTeams("pl"))
	admin.RemoveTeamMembers("acme", ann.ID)
	assert.Empty(t, ann.CompleteInTeams("pl"))
	assert.Empty(t, listDocumentIDs(ann))
	admin.MustMutate(`$id: ID!`, `purgeAccount(id: $id)`, foyertest.Vars{"id": cat.ID})
	assert.EqualValues(t, 1, bob.MustExecute(`{ team(id: "acme") { members { totalCount } } }`, nil).Get("team.members.totalCount").Int())
	admin.DeleteTeam("acme")
	assert.Empty(t, bob.CompleteInTeams("pl"))
}

func TestCopy_PreservesTeams(t *testing.T) {
	t.Parallel()
	acl, _ := readDocumentedACLs(t)
	source, target := redistest.StartNode(t, acl), redistest.StartCluster(t, acl)
	server := foyertest.StartOn(t, withDocumentedUser(source.URL()), withFastHashFlags()...)
	ann := server.SignUp("ann")
	server.Admin().AddTeamMembers("acme", ann.ID, server.SignUp("bob").ID)
	server.Admin().PutTeamTerms("acme", foyertest.Vars{"text": "Plan"})
	ann.MustMutate("", `recordPick(collection: "docs", teamId: "acme", termId: "plan")`, nil)
	recordTeamDocuments(ann, "plan")
	const query = `{ me { teams { members(matching: "bo") { nodes { username } } } recentPicks(collection: "docs") { text weight } history { nodes { teamId } } } }`
	const expected = `{"teams": [{"members": {"nodes": [{"username": "bob"}]}}], "recentPicks": [{"text": "Plan", "weight": 1}], "history": {"nodes": [{"teamId": "acme"}]}}`
	require.JSONEq(t, expected, ann.MustExecute(query, nil).Get("me").Raw)
	server.Stop()

	status, output := runCopy(t, source.URL(), target.URL())
	require.Zero(t, status, output)
	server = foyertest.StartOn(t, withDocumentedUser(target.URL()))
	ann = ann.WithServer(server)
	assert.JSONEq(t, expected, ann.MustExecute(query, nil).Get("me").Raw)
	server.Admin().UpdateDocuments(nil, foyertest.Vars{"documentId": "plan", "title": "new"})
	server.Admin().DeleteTeam("acme")
	assert.Empty(t, listDocumentIDs(ann))
	assertNoACLDenials(t, append(target.Masters, source)...)
}
