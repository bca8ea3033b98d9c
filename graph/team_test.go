package graph_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// teamFixture is two servers on one Redis, with an empty TEAM collection. The
// admin writes through server A, and users send their requests to server B.
type teamFixture struct {
	redis            *foyertest.Redis
	serverA, serverB *foyertest.Server
	admin            foyertest.Client
}

func newTeamFixture(t *testing.T, redis *foyertest.Redis, flags ...string) teamFixture {
	t.Helper()
	flags = append(flags, "--rate-limit=all=off")
	f := teamFixture{redis: redis, serverA: startServerOn(t, redis.URL, flags...), serverB: startServerOn(t, redis.URL, flags...)}
	f.admin = f.serverA.Admin()
	f.admin.MustMutate("", `configureCollection(input: {name: "docs", visibility: TEAM})`, nil)
	f.serverB.WaitForIndexSync()
	return f
}

func runWithTeamFixture(t *testing.T, test func(t *testing.T, f teamFixture)) {
	t.Helper()
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) { test(t, newTeamFixture(t, redis)) })
}

// signUpMember creates a user, and adds them to teamIDs.
func (f teamFixture) signUpMember(username string, teamIDs ...string) foyertest.Client {
	user := f.serverB.SignUp(username)
	for _, teamID := range teamIDs {
		f.admin.AddTeamMembers(teamID, user.ID)
	}
	return user
}

// listTeamKeys returns the keys in the slots of teams, except the idempotency keys and the daily picks, which expire.
func (f teamFixture) listTeamKeys() []string {
	return slices.DeleteFunc(f.redis.ListKeys("foyer:{team:*"), func(key string) bool {
		return strings.Contains(key, ":receipt:") || strings.Contains(key, ":picks:")
	})
}

func pickTeamTerm(user foyertest.Client, teamID any, termID string) foyertest.Response {
	return user.Mutate(`$team: ID, $term: ID!`, `recordPick(collection: "docs", teamId: $team, termId: $term)`, foyertest.Vars{"team": teamID, "term": termID})
}

func recordInTeam(user foyertest.Client, teamID any, documentID, title string) foyertest.Response {
	return recordOperation(user, foyertest.Vars{"documentId": documentID, "operation": "view", "title": title, "teamId": teamID})
}

func listTitles(user foyertest.Client) []string {
	return user.MustExecute(`{ me { history(first: 100) { nodes { title } } } }`, nil).Strings("me.history.nodes.#.title")
}

// listAcmeMembers returns the usernames of the members of the team "acme" that match the filters in arguments.
func listAcmeMembers(client foyertest.Client, arguments string) []string {
	return client.MustExecute(`{ team(id: "acme") { members(first: 100, `+arguments+`) { nodes { username } } } }`, nil).Strings("team.members.nodes.#.username")
}

func waitForTeamCompletions(t *testing.T, user foyertest.Client, prefix string, expected ...string) {
	t.Helper()
	foyertest.WaitUntil(t, fmt.Sprintf("%q completes to %q", prefix, expected), func() bool { return slices.Equal(expected, user.CompleteInTeams(prefix)) })
}

func TestTeams_NonMemberGetsAnswersOfNonexistentTeam(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		outsider := f.signUpMember("eve", "other")
		requests := []string{
			`{ complete(collection: "docs", prefix: "sal") { text teamId weight } }`,
			`{ complete(collection: "docs", prefix: "sal", personalize: true) { text recent } }`,
			`{ complete(collection: "docs", prefix: "salaty") { text } }`,
			`{ complete(collection: "docs", prefix: "sal", teamIds: ["acme"]) { text } }`,
			`{ popular(collection: "docs") { text } }`,
			`{ popular(collection: "docs", teamIds: ["acme"]) { text } }`,
			`{ team(id: "acme") { name members { totalCount } } }`,
			`{ me { teams { id } recentPicks(collection: "docs") { text } history(teamId: "acme") { totalCount } } }`,
			`mutation { recordPick(collection: "docs", teamId: "acme", termId: "salary") { errors { code field message } } }`,
			`mutation { recordPick(collection: "docs", teamId: "acme", termId: "unknown") { errors { code field message } } }`,
			`mutation { recordPick(collection: "docs", teamId: "other", termId: "salary") { errors { code field message } } }`,
			`mutation { recordOperation(input: {documentId: "salary", operation: "view", teamId: "acme"}) { entry { title } errors { code field message } } }`,
		}
		getAnswers := func(client foyertest.Client) (answers []string) {
			for _, request := range requests {
				answers = append(answers, client.Execute(request, nil).Body)
			}
			stream := client.WithHeader("Accept", "text/event-stream")
			return append(answers, stream.Execute(`subscription { presenceChanged(teamId: "acme") { id } }`, nil).Body)
		}
		expected, expectedSignedOut := getAnswers(outsider), getAnswers(f.serverB.Anonymous())
		assert.Contains(t, expected[len(expected)-1], "NOT_FOUND")
		assert.Contains(t, expectedSignedOut[0], "UNAUTHENTICATED")

		member := f.signUpMember("ann", "acme")
		f.admin.PutTeamTerms("acme", foyertest.Vars{"id": "salary", "text": "Salary review"})
		for _, server := range []*foyertest.Server{f.serverA, f.serverB, f.serverB} {
			for i, request := range requests {
				// The member sends the same bytes first, which would fill a response cache.
				memberAnswer := member.WithServer(server).Execute(request, nil).Body
				assert.True(t, i > 5 || strings.Contains(memberAnswer, "Salary review"), "%s: %s", request, memberAnswer)
			}
			assert.Equal(t, expected, getAnswers(outsider.WithServer(server)))
			assert.Equal(t, expectedSignedOut, getAnswers(server.Anonymous()))
		}
		weight := member.MustExecute(`{ popular(collection: "docs") { weight } }`, nil).Get("popular.0.weight").Num
		assert.InDelta(t, 1, weight, 0, "only the member's pick counts")
		assert.Zero(t, f.serverB.GetMetric("foyer_graphql_reused_total"))
		assert.Equal(t, "[]", f.serverB.Admin().MustExecute(`{ admin { collections { misses { prefix } } } }`, nil).Get("admin.collections.1.misses").Raw)
	})
}

func TestRemoveTeamMembers_HoldsAtOnceOnAnotherServer(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann, bob := f.signUpMember("ann", "acme", "side"), f.signUpMember("bob", "acme")
		f.admin.PutTeamTerms("acme", foyertest.Vars{"id": "plan", "text": "Plan"})
		f.admin.PutTeamTerms("side", foyertest.Vars{"id": "play", "text": "Play"})
		for _, response := range []foyertest.Response{
			pickTeamTerm(ann, "side", "play"), pickTeamTerm(ann, "acme", "plan"),
			recordInTeam(ann, nil, "own", "Own"), recordInTeam(ann, "side", "play", "Play"), recordInTeam(ann, "acme", "plan", "Plan"),
			recordInTeam(ann, nil, "plan", "Plan 2"), // It keeps its team.
		} {
			requireSuccess(t, response)
		}
		const query = `{
			complete(collection: "docs", prefix: "pl", personalize: true) { text }
			team(id: "acme") { id }
			me { teams { id } recentPicks(collection: "docs") { text } history { totalCount nodes { title } } }
		}`
		assert.JSONEq(t, `{"data": {"complete": [{"text": "Plan"}, {"text": "Play"}], "team": {"id": "acme"}, "me": {
			"teams": [{"id": "acme"}, {"id": "side"}], "recentPicks": [{"text": "Plan"}, {"text": "Play"}],
			"history": {"totalCount": 3, "nodes": [{"title": "Plan 2"}, {"title": "Play"}, {"title": "Own"}]}}}}`, ann.MustExecute(query, nil).Body)
		const subscription = `subscription { presenceChanged(teamId: "acme") { username online } }`
		socket, events, bobSocket := ann.Subscribe(subscription), ann.OpenEventStream(subscription), bob.Subscribe(subscription)
		historyEvents := ann.OpenEventStream(`subscription { historyChanged { kind documentId } }`)

		f.admin.RemoveTeamMembers("acme", ann.ID)
		const expected = `{"data": {"complete": [{"text": "Play"}], "team": null, "me": {
			"teams": [{"id": "side"}], "recentPicks": [{"text": "Play"}], "history": {"totalCount": 2, "nodes": [{"title": "Play"}, {"title": "Own"}]}}}}`
		assert.JSONEq(t, expected, ann.MustExecute(query, nil).Body)
		requireSuccess(t, setAppearOffline(bob, true))
		assert.Equal(t, "NOT_FOUND", socket.Expect("error").Get("payload.0.extensions.code").Str)
		assert.Equal(t, "NOT_FOUND", events.Next().ErrorCode())
		name, _ := events.Receive()
		assert.Equal(t, "complete", name)
		assert.JSONEq(t, `{"kind": "REMOVED", "documentId": "plan"}`, historyEvents.Next().Get("historyChanged").Raw)
		assert.JSONEq(t, `{"username": "ann", "online": null}`, bobSocket.Next().Get("presenceChanged").Raw)
		assert.Equal(t, []string{"bob"}, listAcmeMembers(bob, `matching: ""`))

		// The socket stays open, and the ID of the ended subscription is free.
		socket.StartSubscription("1", `subscription { historyChanged { kind } }`)
		socket.Sync()
		f.admin.AddTeamMembers("acme", ann.ID)
		assert.Equal(t, []string{"Play"}, ann.MustExecute(query, nil).Strings("me.recentPicks.#.text"), "rejoining restores no pick")
	})
}

func TestRemoveTeamMembers_LeavesNoEntryOfConcurrentRecord(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann := f.signUpMember("ann")
		for round := range 5 {
			f.admin.AddTeamMembers("acme", ann.ID)
			record := func() foyertest.Response { return recordInTeam(ann, "acme", rand.Text(), "Secret") }
			raceWithRevocation(t, record, func() foyertest.Response {
				if round%2 == 1 {
					return f.admin.Mutate("", `deleteTeam(id: "acme")`, nil)
				}
				return f.admin.Mutate(`$id: ID!`, `removeTeamMembers(teamId: "acme", accountIds: [$id])`, foyertest.Vars{"id": ann.ID})
			}, "NOT_FOUND")
			assert.Empty(t, listTitles(ann))
			assert.Empty(t, f.redis.ListKeys("foyer:*:entries:*"))
		}
	})
}

func TestTeamSearch_MergesTeamsWithOneSuggestionPerTermID(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann, bob := f.signUpMember("ann", "acme", "beta", "empty"), f.signUpMember("bob", "acme")
		f.admin.PutTeamTerms("acme", foyertest.Vars{"id": "shared", "text": "Report", "weight": 2}, foyertest.Vars{"text": "Repo rules", "weight": 3})
		f.admin.PutTeamTerms("beta", foyertest.Vars{"id": "shared", "text": "Report", "weight": 5}, foyertest.Vars{"text": "Reply", "weight": 1}, foyertest.Vars{"text": "Repot"})
		assert.Equal(t, []string{"beta/Report", "acme/Repo rules", "beta/Reply", "beta/Repot"}, ann.CompleteInTeams("rep"))
		assert.Equal(t, []string{"beta/Repot"}, ann.CompleteInTeams("repot"), "a match in one team prevents typo matches in another")
		assert.Equal(t, []string{"acme/Repo rules", "acme/Report"}, bob.CompleteInTeams("rep"))

		const query = `query ($teams: [ID!]) { popular(collection: "docs", limit: 2, teamIds: $teams) { weight } }`
		for _, client := range []foyertest.Client{ann, f.serverB.Admin()} {
			assert.Equal(t, []string{"3", "2"}, client.MustExecute(query, foyertest.Vars{"teams": []string{"acme", "acme", "unknown"}}).Strings("popular.#.weight"))
			assert.Equal(t, []string{"5", "3"}, client.MustExecute(query, foyertest.Vars{"teams": []string{"acme", "beta"}}).Strings("popular.#.weight"))
			assert.Empty(t, client.MustExecute(query, foyertest.Vars{"teams": []string{}}).Strings("popular"))
		}
		assertFieldError(t, f.admin.Execute(query, nil), "BAD_USER_INPUT", "teamIds")

		f.admin.MustMutate("", `configureCollection(input: {name: "docs", pickWeight: 10})`, nil)
		requireSuccess(t, pickTeamTerm(ann, "beta", "shared"))
		assert.Equal(t, []string{"15", "3"}, ann.MustExecute(query, nil).Strings("popular.#.weight"))
		assert.Equal(t, []string{"3", "2"}, bob.MustExecute(query, nil).Strings("popular.#.weight"), "a pick in another team has no effect")
		assert.EqualValues(t, 5, f.admin.MustExecute(`{ admin { collections { termCount } } }`, nil).Get("admin.collections.1.termCount").Int())
	})
}

func TestDeleteTeam_LeavesNothingToTeamWithSameID(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann, bob := f.signUpMember("ann", "acme"), f.signUpMember("bob", "acme")
		f.admin.MustMutate("", `putTeam(input: {id: "acme", name: "Old"})`, nil)
		f.admin.PutTeamTerms("acme", foyertest.Vars{"id": "plan", "text": "Plan old"}, foyertest.Vars{"text": "Plot"})
		for _, user := range []foyertest.Client{ann, bob} {
			requireSuccess(t, pickTeamTerm(user, "acme", "plan"))
			requireSuccess(t, recordInTeam(user, "acme", "plan", "Plan old"))
		}
		require.Len(t, ann.CompleteInTeams("pl"), 2)
		require.Equal(t, []string{"bob"}, listAcmeMembers(ann, `matching: "b"`))
		socket := ann.Subscribe(`subscription { presenceChanged(teamId: "acme") { id } }`)

		f.admin.DeleteTeam("acme")
		socket.Expect("error")
		assert.Empty(t, f.listTeamKeys())
		for _, pattern := range []string{"*:teams:*", "*:recent:*", "*:entries:*", "*:owners:*"} {
			assert.Empty(t, f.redis.ListKeys(pattern))
		}
		assertFieldError(t, f.admin.Mutate("", `deleteTeam(id: "acme")`, nil), "NOT_FOUND", "id")

		f.admin.AddTeamMembers("acme", ann.ID)
		f.admin.PutTeamTerms("acme", foyertest.Vars{"id": "plan", "text": "Plan new"})
		const query = `{
			popular(collection: "docs") { text weight }
			team(id: "acme") { name members { totalCount } mentions: members(matching: "b") { totalCount } }
			me { recentPicks(collection: "docs") { text } history { totalCount } }
		}`
		assert.JSONEq(t, `{"data": {"popular": [{"text": "Plan new", "weight": 0}], "me": {"recentPicks": [], "history": {"totalCount": 0}},
			"team": {"name": null, "members": {"totalCount": 1}, "mentions": {"totalCount": 0}}}}`, ann.MustExecute(query, nil).Body)
		assert.JSONEq(t, `{"data": {"popular": [], "team": null, "me": {"recentPicks": [], "history": {"totalCount": 0}}}}`, bob.MustExecute(query, nil).Body)
	})
}

func TestTeamMembers_ShowBlockerLikeMemberWhoAppearsOffline(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann, blocker, hidden, visible := f.signUpMember("ann", "acme"), f.signUpMember("blocker", "acme"), f.signUpMember("hidden", "acme"), f.signUpMember("visible", "acme")
		outsider := f.signUpMember("outsider", "other")
		const fields = `{ username relationship online lastSeenAt }`
		socket := ann.Subscribe(`subscription { presenceChanged(teamId: "acme") ` + fields + ` }`)
		formatHidden := func(username string) string {
			return `{"username":"` + username + `","relationship":"NONE","online":false,"lastSeenAt":null}`
		}
		blocker.WithServer(f.serverA).MustMutateRelationship("blockUser", ann)
		assert.Equal(t, formatHidden("blocker"), socket.Next().Get("presenceChanged").Raw)
		requireSuccess(t, setAppearOffline(hidden.WithServer(f.serverA), true))
		assert.Equal(t, formatHidden("hidden"), socket.Next().Get("presenceChanged").Raw)

		members := ann.MustExecute(`{ team(id: "acme") { members { nodes `+fields+` } } }`, nil).Get("team.members.nodes").Array()
		require.Len(t, members, 4)
		assert.Equal(t, []string{formatHidden("blocker"), formatHidden("hidden")}, []string{members[1].Raw, members[2].Raw})
		assert.True(t, members[3].Get("online").Bool())
		assert.NotEmpty(t, members[3].Get("lastSeenAt").Str)
		assert.Equal(t, []string{"ann", "visible"}, listAcmeMembers(ann, `online: true`))
		assert.Equal(t, []string{"blocker", "hidden"}, listAcmeMembers(ann, `online: false`))
		assert.Empty(t, listAcmeMembers(ann, `online: true, matching: "blo"`))
		assert.Equal(t, []string{"ann", "blocker", "visible"}, listAcmeMembers(visible, `online: true`))
		assert.Equal(t, []string{"ann", "blocker", "visible"}, listAcmeMembers(f.admin, `online: true`))
		assert.False(t, hidden.MustExecute(`{ me { online } }`, nil).Get("me.online").Bool())
		assert.True(t, visible.MustExecute(`{ me { online } }`, nil).Get("me.online").Bool())

		// An event about one of the others would precede the last.
		for _, user := range []foyertest.Client{blocker, hidden, outsider, visible} {
			user.MustExecute(logoutMutation, nil)
		}
		assert.Equal(t, "visible false", receivePresenceChange(socket))
		visible.MustLogin("visible")
		assert.Equal(t, "visible true", receivePresenceChange(socket))
	})
}

func TestPersonalize_PutsPickFirstOnlyForItsUserUntilTermIsRemoved(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann, bob := f.signUpMember("ann", "acme"), f.signUpMember("bob", "acme")
		terms := []foyertest.Vars{{"id": "light", "text": "Report light"}}
		for i := range 20 {
			terms = append(terms, foyertest.Vars{"text": fmt.Sprint("Report ", i), "weight": 100 - i})
		}
		for collection, teamID := range map[string]any{"docs": "acme", "default": nil} {
			vars := foyertest.Vars{"collection": collection, "team": teamID, "terms": terms}
			const declarations = `$collection: String!, $team: ID`
			f.admin.MustMutate(declarations+`, $terms: [TermInput!]!`, `putTerms(collection: $collection, teamId: $team, terms: $terms)`, vars)
			f.serverB.WaitForIndexSync()
			complete := func(client foyertest.Client) string {
				const query = `query ($collection: String!) { complete(collection: $collection, prefix: "rep", limit: 2, personalize: true) { text recent } }`
				return client.MustExecute(query, foyertest.Vars{"collection": collection}).Get("complete").Raw
			}
			const unpersonalized = `[{"text":"Report 0","recent":false},{"text":"Report 1","recent":false}]`
			ann.MustMutate(declarations, `recordPick(collection: $collection, teamId: $team, termId: "light")`, vars)
			f.serverB.WaitForIndexSync()
			for range 3 {
				if teamID == nil {
					assert.Equal(t, unpersonalized, complete(f.serverB.Anonymous()))
				}
				foyertest.WaitUntil(t, "the pick is first", func() bool { // A public collection omits it if Redis is slow.
					return complete(ann) == `[{"text":"Report light","recent":true},{"text":"Report 0","recent":false}]`
				})
				assert.Equal(t, unpersonalized, complete(bob))
			}

			f.admin.MustMutate(declarations, `removeTerms(collection: $collection, teamId: $team, ids: ["light"])`, vars)
			foyertest.WaitUntil(t, "the removed term is gone", func() bool {
				return ann.MustExecute(`query ($collection: String!) { me { recentPicks(collection: $collection) { text } } }`, vars).Get("me.recentPicks").Raw == "[]"
			})
			assert.Equal(t, unpersonalized, complete(ann))
		}
	})
}

func TestTeams_KeepSimilarIDsApart(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		teamIDs := []string{"a}b{", "1", "01", "团队", "A}B{", "a b:*", strings.Repeat("x", 128)}
		var users []foyertest.Client
		for i, teamID := range teamIDs {
			users = append(users, f.signUpMember(fmt.Sprint("user", i), teamID))
			f.admin.PutTeamTerms(teamID, foyertest.Vars{"id": "doc", "text": fmt.Sprint("Doc ", i)})
			requireSuccess(t, pickTeamTerm(users[i], teamID, "doc"))
			requireSuccess(t, recordInTeam(users[i], teamID, "doc", "Doc"))
		}
		for i, teamID := range teamIDs {
			f.admin.UpdateDocuments(teamID, foyertest.Vars{"documentId": "doc", "title": teamID})
			waitForMetric(t, f.serverA, "foyer_document_jobs", 0)
			assert.Equal(t, []string{fmt.Sprint(teamID, "/Doc ", i)}, users[i].CompleteInTeams("doc"))
			me := users[i].MustExecute(`{ me { teams { id members { nodes { id } } } recentPicks(collection: "docs") { teamId } history { nodes { title teamId } } } }`, nil)
			for _, path := range []string{"teams.#.id", "recentPicks.#.teamId", "history.nodes.#.title", "history.nodes.#.teamId"} {
				assert.Equal(t, []string{teamID}, me.Strings("me."+path), path)
			}
			assert.Equal(t, []string{users[i].ID}, me.Strings("me.teams.0.members.nodes.#.id"))
			f.admin.DeleteTeam(teamID)
		}
		assert.Empty(t, f.listTeamKeys())
	})
}
