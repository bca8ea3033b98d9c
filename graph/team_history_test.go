package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// updateDocuments calls the mutation with arguments, and waits for its jobs.
func (f teamFixture) updateDocuments(t *testing.T, arguments string, documents ...foyertest.Vars) {
	t.Helper()
	f.admin.MustMutate(`$documents: [DocumentChangeInput!]!`, `updateDocuments(documents: $documents, `+arguments+`)`, foyertest.Vars{"documents": documents})
	waitForMetric(t, f.serverA, "foyer_document_jobs", 0)
}

func TestUpdateDocuments_ChangesOnlyEntriesOfItsAudience(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann, bob, cat, eve := f.signUpMember("ann", "acme"), f.signUpMember("bob", "acme"), f.signUpMember("cat", "acme", "beta"), f.signUpMember("eve")
		users := []foyertest.Client{ann, bob, cat, eve}
		for i, teamID := range []any{"acme", "acme", "beta", nil} {
			requireSuccess(t, recordInTeam(users[i], teamID, "plan", "old"))
		}
		for _, step := range []struct{ arguments, title, expected string }{
			{`teamId: "acme"`, "team", "team team old old"},
			{fmt.Sprintf(`teamId: "acme", accountIds: [%q, %q, %q]`, bob.ID, cat.ID, eve.ID), "both", "team both old old"},
			{fmt.Sprintf(`accountIds: [%q, %q]`, ann.ID, eve.ID), "listed", "listed both old listed"},
			{`accountIds: []`, "nobody", "listed both old listed"},
			{``, "all", "all all all all"},
		} {
			f.updateDocuments(t, step.arguments, foyertest.Vars{"documentId": "plan", "title": step.title})
			var titles []string
			for _, user := range users {
				titles = append(titles, listTitles(user)...)
			}
			assert.Equal(t, step.expected, strings.Join(titles, " "), step.arguments)
		}
	})
}

func TestUpdateDocuments_KeepsPositionAndTimeAndPublishesChanges(t *testing.T) {
	f := startTeamFixture(t)
	ann := f.signUpMember("ann", "acme")
	for _, id := range []string{"a", "b", "c"} {
		requireSuccess(t, recordOperation(ann, foyertest.Vars{"documentId": id, "operation": "edit", "title": id, "metadata": foyertest.Vars{"n": 1}, "teamId": "acme"}))
	}
	const query = `{ me { history { edges { cursor node { documentId operation operatedAt teamId } } nodes { title metadata } } } }`
	before := ann.MustExecute(query, nil)
	socket := ann.Subscribe(`subscription { historyChanged { kind documentId entry { title metadata teamId } } }`)

	f.updateDocuments(t, `teamId: "acme"`,
		foyertest.Vars{"documentId": "a", "title": "first"}, foyertest.Vars{"documentId": "a", "title": "A"}, foyertest.Vars{"documentId": "a", "metadata": nil},
		foyertest.Vars{"documentId": "b", "title": nil}, foyertest.Vars{"documentId": "c", "title": "c"}, foyertest.Vars{"documentId": "unknown", "title": "x"})
	after := ann.MustExecute(query, nil)
	assert.Equal(t, before.Get("me.history.edges").Raw, after.Get("me.history.edges").Raw)
	assert.JSONEq(t, `[{"title": "c", "metadata": {"n": 1}}, {"title": null, "metadata": {"n": 1}}, {"title": "A", "metadata": null}]`, after.Get("me.history.nodes").Raw)
	f.updateDocuments(t, `teamId: "acme"`, foyertest.Vars{"documentId": "b", "removed": true})
	for _, expected := range []string{
		`{"kind": "UPDATED", "documentId": "a", "entry": {"title": "A", "metadata": null, "teamId": "acme"}}`,
		`{"kind": "UPDATED", "documentId": "b", "entry": {"title": null, "metadata": {"n": 1}, "teamId": "acme"}}`,
		`{"kind": "REMOVED", "documentId": "b", "entry": null}`,
	} {
		assert.JSONEq(t, expected, socket.Next().Get("historyChanged").Raw)
	}

	requireSuccess(t, recordOperation(ann, foyertest.Vars{"documentId": "a", "operation": "view"}))
	requireSuccess(t, recordInTeam(ann, nil, "own", "Own"))
	filtered := ann.MustExecute(`{ me { history(teamId: "acme") { totalCount nodes { title } } } }`, nil)
	assert.JSONEq(t, `{"totalCount": 2, "nodes": [{"title": "A"}, {"title": "c"}]}`, filtered.Get("me.history").Raw)
}

func TestUpdateDocuments_AppliesLargestBatch(t *testing.T) {
	f := startTeamFixture(t)
	ann := f.signUpMember("ann", "acme")
	documents, inputs := make([]foyertest.Vars, 1000), make([]foyertest.Vars, 1000)
	var expected []string
	for i := range documents {
		id := fmt.Sprint(i)
		documents[i] = foyertest.Vars{"documentId": id, "title": "new " + id, "metadata": foyertest.Vars{"k": strings.Repeat("v", 4000)}}
		inputs[i] = foyertest.Vars{"accountId": ann.ID, "documentId": id, "operation": "view", "teamId": "acme"}
		expected = append(expected, fmt.Sprint("new ", 999-i))
	}
	f.admin.MustMutate(`$inputs: [RecordOperationInput!]!`, `recordOperations(inputs: $inputs)`, foyertest.Vars{"inputs": inputs})
	f.updateDocuments(t, `teamId: "acme"`, documents...)
	require.Equal(t, expected[:100], listTitles(ann))
}
