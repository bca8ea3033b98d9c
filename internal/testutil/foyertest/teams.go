package foyertest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// TeamCollection is the TEAM collection that the methods in this file use.
const TeamCollection = "docs"

// RunOnNodeAndCluster runs test in parallel on a single node and on a cluster, whatever FOYER_TEST_TOPOLOGY selects.
func RunOnNodeAndCluster(t *testing.T, test func(t *testing.T, redis *Redis)) {
	t.Helper()
	t.Parallel()
	t.Run("node", func(t *testing.T) {
		t.Parallel()
		node := redistest.StartNode(t)
		test(t, &Redis{URL: node.URL(), Masters: []*redistest.Server{node}, t: t})
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		cluster := redistest.StartCluster(t)
		test(t, &Redis{URL: cluster.URL(), Masters: cluster.Masters, t: t})
	})
}

// Mutate executes a mutation field, such as `deleteTeam(id: $id)`, with the declarations of its
// variables, and selects its errors.
func (c Client) Mutate(declarations, field string, vars Vars) Response {
	c.t.Helper()
	if declarations != "" {
		declarations = "(" + declarations + ")"
	}
	return c.Execute(`mutation `+declarations+` { `+field+` { `+ErrorFields+` } }`, vars)
}

// MustMutate is like Mutate, but fails the test if the response contains an error.
func (c Client) MustMutate(declarations, field string, vars Vars) {
	c.t.Helper()
	response := c.Mutate(declarations, field, vars)
	require.Empty(c.t, response.ErrorCode(), response.Body)
}

// AddTeamMembers adds accounts to a team. The client must be the admin, as for the following methods.
func (c Client) AddTeamMembers(teamID string, accountIDs ...string) {
	c.t.Helper()
	members := make([]Vars, len(accountIDs))
	for i, id := range accountIDs {
		members[i] = Vars{"accountId": id}
	}
	c.MustMutate(`$team: ID!, $members: [TeamMemberInput!]!`, `putTeamMembers(teamId: $team, members: $members)`, Vars{"team": teamID, "members": members})
}

// RemoveTeamMembers removes accounts from a team.
func (c Client) RemoveTeamMembers(teamID string, accountIDs ...string) {
	c.t.Helper()
	c.MustMutate(`$team: ID!, $ids: [ID!]!`, `removeTeamMembers(teamId: $team, accountIds: $ids)`, Vars{"team": teamID, "ids": accountIDs})
}

// DeleteTeam deletes a team.
func (c Client) DeleteTeam(teamID string) {
	c.t.Helper()
	c.MustMutate(`$team: ID!`, `deleteTeam(id: $team)`, Vars{"team": teamID})
}

// PutTeamTerms writes terms to a team's partition of TeamCollection.
func (c Client) PutTeamTerms(teamID string, terms ...Vars) {
	c.t.Helper()
	c.MustMutate(`$team: ID!, $terms: [TermInput!]!`, `putTerms(collection: "`+TeamCollection+`", teamId: $team, terms: $terms)`, Vars{"team": teamID, "terms": terms})
}

// UpdateDocuments changes the history entries of documents, in one team unless teamID is nil.
func (c Client) UpdateDocuments(teamID any, documents ...Vars) {
	c.t.Helper()
	c.MustMutate(`$team: ID, $documents: [DocumentChangeInput!]!`, `updateDocuments(teamId: $team, documents: $documents)`, Vars{"team": teamID, "documents": documents})
}

// CompleteInTeams returns "TEAM/TEXT" for each completion of prefix in all of the client's teams.
func (c Client) CompleteInTeams(prefix string) []string {
	c.t.Helper()
	completions := []string{}
	response := c.MustExecute(`query ($prefix: String!) { complete(collection: "`+TeamCollection+`", prefix: $prefix) { teamId text } }`, Vars{"prefix": prefix})
	for _, suggestion := range response.Get("complete").Array() {
		completions = append(completions, suggestion.Get("teamId").Str+"/"+suggestion.Get("text").Str)
	}
	return completions
}
