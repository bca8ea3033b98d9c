package graph_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func listRecentPicks(user foyertest.Client, collection string) []string {
	const query = `query ($collection: String!) { me { recentPicks(collection: $collection) { text } } }`
	return user.MustExecute(query, foyertest.Vars{"collection": collection}).Strings("me.recentPicks.#.text")
}

func TestRecentPicks_DoNotPassToRecreatedCollection(t *testing.T) {
	t.Parallel()
	for _, teamID := range []any{nil, "acme"} {
		server := startSingleServer(t)
		ann := server.SignUp("ann")
		server.Admin().AddTeamMembers("acme", ann.ID)
		putPlan := func() {
			server.Admin().MustMutate(`$team: ID`, `putTerms(collection: "docs", teamId: $team, terms: [{text: "Plan"}])`, foyertest.Vars{"team": teamID})
		}
		for range 2 {
			putPlan()
			require.Empty(t, listRecentPicks(ann, "docs"), "teamId=%v", teamID)
			requireSuccess(t, pickTeamTerm(ann, teamID, "plan"))
			putPlan()
			require.Equal(t, []string{"Plan"}, listRecentPicks(ann, "docs"))
			server.Admin().MustMutate("", `deleteCollection(name: "docs")`, nil)
		}
	}
}

func TestRecentPicks_EvictLeastRecentlyPickedCollectionPast16(t *testing.T) {
	t.Parallel()
	server := startSingleServer(t)
	ann := server.SignUp("ann")
	pickIn := func(index int) {
		vars := foyertest.Vars{"collection": fmt.Sprint("c", index)}
		server.Admin().MustMutate(`$collection: String!`, `putTerms(collection: $collection, terms: [{text: "Plan"}])`, vars)
		ann.MustMutate(`$collection: String!`, `recordPick(collection: $collection, termId: "plan")`, vars)
	}
	for i := range 16 {
		pickIn(i)
	}
	pickIn(0)
	pickIn(16)
	for i := range 17 {
		assert.Equal(t, i == 1, len(listRecentPicks(ann, fmt.Sprint("c", i))) == 0, "collection c%d", i)
	}
}

func TestRecentPicks_FollowTermThatAnotherTeamHas(t *testing.T) {
	t.Parallel()
	server := startSingleServer(t)
	ann, admin := server.SignUp("ann"), server.Admin()
	for _, teamID := range []string{"acme", "side"} {
		admin.AddTeamMembers(teamID, ann.ID)
		admin.PutTeamTerms(teamID, foyertest.Vars{"id": "plan", "text": "Plan of " + teamID})
	}
	requireSuccess(t, pickTeamTerm(ann, "side", "plan"))
	assert.Equal(t, []string{"Plan of side"}, listRecentPicks(ann, "docs"))
	response := ann.MustExecute(`{ complete(collection: "docs", prefix: "pl", teamIds: ["acme"], personalize: true) { teamId recent } }`, nil)
	assert.JSONEq(t, `[{"teamId": "acme", "recent": true}]`, response.Get("complete").Raw)

	admin.MustMutate("", `removeTerms(collection: "docs", teamId: "side", ids: ["plan"])`, nil)
	assert.Equal(t, []string{"Plan of acme"}, listRecentPicks(ann, "docs"))
	admin.RemoveTeamMembers("side", ann.ID)
	assert.Empty(t, listRecentPicks(ann, "docs"))
}
