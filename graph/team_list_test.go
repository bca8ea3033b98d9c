package graph_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestAdminTeams_PaginatesTeamsOfEveryOriginByID(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	admin, ann := server.Admin(), server.SignUp("ann")
	assert.JSONEq(t, `{"nodes": [], "pageInfo": {"hasNextPage": false, "endCursor": null}}`,
		admin.MustExecute(`{ admin { teams { nodes { id } pageInfo { hasNextPage endCursor } } } }`, nil).Get("admin.teams").Raw)

	admin.AddTeamMembers("(members", ann.ID)
	admin.PutTeamTerms("+", foyertest.Vars{"text": "plan"})
	expectedIDs := []string{"(members", "+", "-", "Z", "a b", "团队", "deleted"}
	for i := range 14 {
		expectedIDs = append(expectedIDs, fmt.Sprint("team", i))
	}
	for _, id := range expectedIDs[2:] {
		admin.MustMutate(`$id: ID!`, `putTeam(input: {id: $id, name: "Name"})`, foyertest.Vars{"id": id})
	}
	admin.DeleteTeam("deleted")
	expectedIDs = slices.DeleteFunc(expectedIDs, func(id string) bool { return id == "deleted" })
	slices.Sort(expectedIDs)

	for _, first := range []int{1, 7, 20, 100} {
		var teamIDs []string
		for vars, hasNextPage := (foyertest.Vars{"first": first}), true; hasNextPage; {
			page := admin.MustExecute(`query ($first: Int!, $after: String) { admin {
				teams(first: $first, after: $after) { nodes { id } pageInfo { hasNextPage endCursor } } } }`, vars)
			pageIDs := page.Strings("admin.teams.nodes.#.id")
			require.Len(t, pageIDs, min(first, len(expectedIDs)-len(teamIDs)))
			require.NotEmpty(t, pageIDs)
			teamIDs = append(teamIDs, pageIDs...)
			vars["after"], hasNextPage = page.Get("admin.teams.pageInfo.endCursor").Str, page.Get("admin.teams.pageInfo.hasNextPage").Bool()
		}
		assert.Equal(t, expectedIDs, teamIDs, "first=%d", first)
	}

	nested := admin.MustExecute(`{ admin { teams(first: 100) { nodes { name role members(first: 5) { totalCount nodes { username } } } } } }`, nil)
	assert.JSONEq(t, `{"name": null, "role": null, "members": {"totalCount": 1, "nodes": [{"username": "ann"}]}}`, nested.Get("admin.teams.nodes.0").Raw)
	assert.Equal(t, "Name", nested.Get("admin.teams.nodes.2.name").Str)
	fullPages := foyertest.RepeatTemplate(40, `m#: members(first: 100) { nodes { id avatarUrl } } `)
	admin.MustExecute(`{ admin { teams(first: 1) { nodes { `+fullPages+` } } } }`, nil)
	assert.Equal(t, "QUERY_TOO_COMPLEX", admin.Execute(`{ admin { teams(first: 100) { nodes { `+fullPages+` } } } }`, nil).ErrorCode())
	for _, arguments := range []string{`first: 0`, `first: 101`, `after: "YWNtZQ"`, `after: "t"`, `after: "t!"`, `after: "t` + strings.Repeat("YWFh", 100) + `"`} {
		assert.Equal(t, "BAD_USER_INPUT", admin.Execute(`{ admin { teams(`+arguments+`) { nodes { id } } } }`, nil).ErrorCode(), arguments)
	}
}
