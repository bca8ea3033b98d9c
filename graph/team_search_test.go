package graph_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestTeamSearch_WarmQueryTakesOneRoundTrip(t *testing.T) {
	t.Parallel()
	proxy := redistest.StartProxy(t, redistest.StartNode(t))
	server := startServerOn(t, proxy.URL())
	ann := server.SignUp("ann")
	for i := range 20 {
		server.Admin().AddTeamMembers(fmt.Sprint("team", i), ann.ID)
		if i%2 == 0 {
			server.Admin().PutTeamTerms(fmt.Sprint("team", i), foyertest.Vars{"text": fmt.Sprint("Plan ", i)})
		}
	}
	requireSuccess(t, pickTeamTerm(ann, "team2", "plan 2"))
	countRoundTrips := newRoundTripCounter(proxy)
	for _, query := range []string{
		`{ complete(collection: "docs", prefix: "pl") { text } }`,
		`{ complete(collection: "docs", prefix: "pl", personalize: true) { text } }`,
		`{ complete(collection: "docs", prefix: "pl") { text } ` + foyertest.RepeatTemplate(20, `a#: popular(collection: "docs") { text } `) + `}`,
	} {
		assert.Equal(t, 1, countRoundTrips(func() { require.Len(t, ann.MustExecute(query, nil).Strings("complete"), 10) }), query)
	}
}

func TestTeamSearch_ChargesScanBudgetPerPartition(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	for i := range 200 {
		server.Admin().AddTeamMembers(fmt.Sprint("team", i), ann.ID)
	}
	server.Admin().PutTeamTerms("team0", foyertest.Vars{"text": "Plan"})
	server.WaitForIndexSync()
	executeAliases := func(aliasCount int, arguments string) foyertest.Response {
		return ann.Execute("{"+foyertest.RepeatTemplate(aliasCount, `a#: complete(collection: "docs", prefix: "pl", limit: 1`+arguments+`) { text } `)+"}", nil)
	}
	assert.Empty(t, executeAliases(10, "").ErrorCode())
	assert.Empty(t, executeAliases(100, `, teamIds: ["team0"]`).ErrorCode())
	assert.Equal(t, "QUERY_TOO_COMPLEX", executeAliases(100, "").ErrorCode())
}

func TestTeamSearch_FollowsChangesWithoutPubSub(t *testing.T) {
	t.Parallel()
	redis := foyertest.NewRedis(t)
	f := newTeamFixture(t, redis)
	ann := f.signUpMember("ann", "acme")
	assert.Empty(t, ann.CompleteInTeams("pl"))
	f.admin.PutTeamTerms("acme", foyertest.Vars{"id": "plan", "text": "Plan 1"})
	waitForTeamCompletions(t, ann, "pl", "acme/Plan 1")

	// This also disconnects the subscribers.
	for _, master := range redis.Masters {
		require.NoError(t, master.Client().Do(t.Context(), "ACL", "SETUSER", "default", "resetchannels").Err())
	}
	for _, text := range []string{"Plan 2", "Plan 3"} {
		f.admin.PutTeamTerms("acme", foyertest.Vars{"id": "plan", "text": text})
		waitForTeamCompletions(t, ann, "pl", "acme/"+text)
	}
}

func TestTeamSearch_ReloadsAfterChangeStreamExpires(t *testing.T) {
	f := startTeamFixture(t)
	ann := f.signUpMember("ann", "acme")
	f.admin.PutTeamTerms("acme", foyertest.Vars{"id": "plan", "text": "Plan 1"})
	require.Equal(t, []string{"acme/Plan 1"}, ann.CompleteInTeams("pl"))
	f.admin.PutTeamTerms("acme", foyertest.Vars{"id": "plan", "text": "Plan 2"})
	expiredCount := 0
	for _, master := range f.redis.Masters {
		for _, key := range master.Client().Keys(t.Context(), "foyer:{team:*:changes:*").Val() {
			require.Positive(t, master.Client().TTL(t.Context(), key).Val())
			expiredCount += int(master.Client().Del(t.Context(), key).Val())
		}
	}
	require.Equal(t, 1, expiredCount)
	f.admin.PutTeamTerms("acme", foyertest.Vars{"text": "Plot"})
	waitForTeamCompletions(t, ann, "pl", "acme/Plan 2", "acme/Plot")
}

func TestTeamSearch_FreesIndexOfDeletedTeam(t *testing.T) {
	f := startTeamFixture(t)
	ann := f.signUpMember("ann", "acme")
	f.admin.PutTeamTerms("acme", foyertest.Vars{"text": "Plan"})
	waitForTeamCompletions(t, ann, "pl", "acme/Plan")
	require.Positive(t, f.serverB.GetMetric("foyer_team_index_bytes"))

	f.admin.DeleteTeam("acme")
	foyertest.WaitUntil(t, "the index is freed", func() bool { return f.serverB.GetMetric("foyer_team_index_bytes") == 0 })
}

func TestTeamSearch_EvictsPastMemoryLimitAndReloads(t *testing.T) {
	f := startTeamFixture(t, "--team-index-memory=1MiB")
	var users []foyertest.Client
	for i := range 8 {
		terms := make([]foyertest.Vars, 60)
		for n := range terms {
			terms[n] = foyertest.Vars{"text": fmt.Sprintf("Doc %02d", n), "payload": foyertest.Vars{"k": strings.Repeat("v", 4000)}}
		}
		users = append(users, f.signUpMember(fmt.Sprint("user", i), fmt.Sprint("team", i)))
		f.admin.PutTeamTerms(fmt.Sprint("team", i), terms...)
	}
	for range 2 {
		for i, user := range users {
			assert.Equal(t, fmt.Sprintf("team%d/Doc 07", i), user.CompleteInTeams("doc 07")[0])
			assert.LessOrEqual(t, f.serverB.GetMetric("foyer_team_index_bytes"), float64(1<<20))
		}
	}
	assert.GreaterOrEqual(t, f.serverB.GetMetric("foyer_team_index_evictions_total"), 8.0)

	// The teams of one query may exceed the limit together.
	for i := range users {
		f.admin.AddTeamMembers(fmt.Sprint("team", i), users[0].ID)
	}
	f.admin.PutTeamTerms("team7", foyertest.Vars{"text": "Unique"})
	waitForTeamCompletions(t, users[0], "uniq", "team7/Unique")
}

func TestTeamCollection_PassesNoTermsToItsSuccessor(t *testing.T) {
	f := startTeamFixture(t)
	ann := f.signUpMember("ann", "acme")
	keysWithoutTerms := f.listTeamKeys()
	f.admin.PutTeamTerms("acme", foyertest.Vars{"text": "Plan"})
	require.Len(t, ann.CompleteInTeams("pl"), 1)

	f.admin.MustMutate("", `deleteCollection(name: "docs")`, nil)
	foyertest.WaitUntil(t, "the partitions are deleted", func() bool { return len(f.redis.ListKeys("*:owners:*")) == 0 })
	assert.ElementsMatch(t, keysWithoutTerms, f.listTeamKeys())
	f.admin.PutTeamTerms("acme", foyertest.Vars{"text": "Plot"})
	assert.Equal(t, []string{"acme/Plot"}, ann.WithServer(f.serverA).CompleteInTeams("pl"))
	f.serverB.WaitForIndexSync()
	assert.Equal(t, []string{"acme/Plot"}, ann.CompleteInTeams("pl"))

	// An empty collection can change its kind, and then change back.
	const query = `{ popular(collection: "docs") { text } }`
	f.admin.MustMutate("", `removeTerms(collection: "docs", teamId: "acme", ids: ["plot"])`, nil)
	f.admin.MustMutate("", `configureCollection(input: {name: "docs", visibility: PUBLIC})`, nil)
	assert.Empty(t, f.serverA.Anonymous().MustExecute(query, nil).Strings("popular"))
	f.admin.MustMutate("", `configureCollection(input: {name: "docs", visibility: TEAM})`, nil)
	assert.Equal(t, "UNAUTHENTICATED", f.serverA.Anonymous().Execute(query, nil).ErrorCode())
}

func TestRecentPicks_KeepLast50AndPromoteThreeNewestMatches(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	terms := []foyertest.Vars{{"text": "item top", "weight": 1000}, {"text": "items", "weight": 1}, {"text": "itemz"}}
	var texts []string
	for i := range 55 {
		texts = append(texts, fmt.Sprintf("item %02d", i))
		terms = append(terms, foyertest.Vars{"text": texts[i]})
	}
	server.Admin().MustMutate(`$terms: [TermInput!]!`, `putTerms(terms: $terms)`, foyertest.Vars{"terms": terms})
	for _, text := range slices.Concat(texts, []string{"itemz", "item 10"}) {
		ann.MustMutate(`$id: ID!`, `recordPick(termId: $id)`, foyertest.Vars{"id": text})
	}
	server.WaitForIndexSync()
	recent := ann.MustExecute(`{ me { recentPicks(limit: 50) { text recent teamId highlights { start } } } }`, nil)
	assert.JSONEq(t, `{"text": "item 10", "recent": true, "teamId": null, "highlights": []}`, recent.Get("me.recentPicks.0").Raw)
	assert.Equal(t, []string{"item 10", "itemz", "item 54"}, recent.Strings("me.recentPicks.#.text")[:3])
	assert.Equal(t, "item 06", recent.Strings("me.recentPicks.#.text")[49])

	complete := func(prefix string) foyertest.Response {
		return ann.MustExecute(`query ($prefix: String!) { complete(prefix: $prefix, limit: 4, personalize: true) { text recent highlights { length } } }`, foyertest.Vars{"prefix": prefix})
	}
	// A search of a public collection omits the picks if Redis is slow.
	completeWithPicks := func(prefix string) (response foyertest.Response) {
		foyertest.WaitUntil(t, prefix+" matches a recent pick", func() bool {
			response = complete(prefix)
			return response.Get("complete.0.recent").Bool()
		})
		return response
	}
	response := completeWithPicks("ite")
	assert.Equal(t, []string{"item 10", "itemz", "item 54", "item top"}, response.Strings("complete.#.text"))
	assert.EqualValues(t, 3, response.Get("complete.0.highlights.0.length").Int())
	assert.Equal(t, "items", complete("items").Strings("complete.#.text")[0], "a pick with a typo must not precede a match")
	assert.Equal(t, "item 10", completeWithPicks("itam").Strings("complete.#.text")[0])

	assert.Equal(t, "NOT_FOUND", ann.Execute(`{ me { recentPicks(collection: "unknown") { text } } }`, nil).ErrorCode())
	ann.MustMutate("", `clearRecentPicks`, nil)
	assert.Equal(t, "item top", complete("ite").Strings("complete.#.text")[0])
	assert.Equal(t, "[]", ann.MustExecute(`{ me { recentPicks { text } } }`, nil).Get("me.recentPicks").Raw)
}
