package graph_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// The lists are long enough for the reading server to retain them, and another server writes.
func TestFilters_SeeEveryWriteOfAnotherServer(t *testing.T) {
	t.Parallel()
	redisURL := foyertest.NewRedis(t).URL
	writingServer, readingServer := foyertest.StartOn(t, redisURL, "--history-limit=600"), foyertest.StartOn(t, redisURL)
	user, admin := writingServer.SignUp("ann"), writingServer.Admin()
	reader := user.WithServer(readingServer)

	inputs := make([]foyertest.Vars, 600)
	for i := range inputs {
		inputs[i] = foyertest.Vars{"accountId": user.ID, "documentId": fmt.Sprint(i), "operation": "view", "title": "Notes"}
	}
	admin.MustMutate(`$inputs: [RecordOperationInput!]!`, `recordOperations(inputs: $inputs)`, foyertest.Vars{"inputs": inputs})
	assertDocuments := func(expected string) {
		t.Helper()
		response := reader.MustExecute(`{ me { history(matching: "budget") { nodes { documentId metadata } } } }`, nil)
		assert.JSONEq(t, expected, response.Get("me.history.nodes").Raw)
	}
	assertDocuments(`[]`)
	user.MustMutate("", `recordOperation(input: {documentId: "7", operation: "edit", title: "Budget", metadata: {n: 1}})`, nil)
	assertDocuments(`[{"documentId": "7", "metadata": {"n": 1}}]`)
	user.MustMutate("", `recordOperation(input: {documentId: "7", operation: "edit", metadata: null})`, nil)
	assertDocuments(`[{"documentId": "7", "metadata": null}]`)
	user.MustMutate("", `removeHistoryEntry(documentId: "7")`, nil)
	assertDocuments(`[]`)

	friendID := foyertest.AddFriends(t, redisURL, user.ID, 201, "Smith")[0]
	assertFriendCount := func(matching string, expected int) {
		t.Helper()
		response := reader.MustExecute(`query ($v: String) { me { friends(matching: $v) { totalCount } } }`, foyertest.Vars{"v": matching})
		assert.EqualValues(t, expected, response.Get("me.friends.totalCount").Int(), matching)
	}
	assertFriendCount("smith", 201)
	admin.MustMutate(`$id: ID!`, `updateAccount(id: $id, input: {displayName: "王伟"})`, foyertest.Vars{"id": friendID})
	assertFriendCount("smith", 200)
	assertFriendCount("wangwei", 1)
	user.MustMutate(`$id: ID!`, `removeFriend(id: $id)`, foyertest.Vars{"id": friendID})
	assertFriendCount("wangwei", 0)

	user.MustMutate("", `logout`, nil)
	assert.JSONEq(t, `{"data": {"me": null}}`, reader.Execute(`{ me { history(matching: "notes") { totalCount } } }`, nil).Body)
}
