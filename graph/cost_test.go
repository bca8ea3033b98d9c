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

// countCommandCalls returns how many times node executes command during action, including calls from scripts.
func countCommandCalls(t *testing.T, node *redistest.Server, command string, action func()) (callCount int) {
	t.Helper()
	require.NoError(t, node.Client().ConfigResetStat(t.Context()).Err())
	action()
	stats := node.Client().InfoMap(t.Context(), "commandstats").Item("Commandstats", "cmdstat_"+command)
	_, err := fmt.Sscanf(stats, "calls=%d", &callCount)
	require.NoError(t, err, "no statistics for command %q", command)
	return callCount
}

func TestResponseLimit_RejectsAliasedMetadata(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	ann.FillHistory(strings.Repeat("\x01", 512))
	const queryPrefix = `query ($first: Int!) { me { history(first: $first) { nodes { ...M } edges { node { ...M } } } } } fragment M on HistoryEntry `
	aliasedQuery := queryPrefix + `{ ` + foyertest.RepeatTemplate(50, "m#: metadata ") + ` }`

	assert.Equal(t, "QUERY_TOO_COMPLEX", ann.Execute(aliasedQuery, foyertest.Vars{"first": 100}).ErrorCode())
	assert.Len(t, ann.MustExecute(aliasedQuery, foyertest.Vars{"first": 2}).Get("me.history.nodes").Array(), 2)

	fullPage := ann.MustExecute(queryPrefix+`{ `+historyEntryFields+` }`, foyertest.Vars{"first": 100})
	assert.Len(t, fullPage.Get("me.history.edges.99.node.metadata").Raw, 4096)
}

func TestHistory_AliasesShareOneRead(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	ann := startServerOn(t, node.URL()).SignUp("ann")
	ann.FillHistory("quarterly plan")

	for _, testCase := range []struct {
		name, query, path string
		expectedReads     int
	}{
		{"same arguments", `{ me { ` + foyertest.RepeatTemplate(100, `a#: history(first: 100) { totalCount } `) + ` } }`, "me.a99", 1},
		{"different sizes", `{ me { ` + foyertest.RepeatTemplate(9, `a#: history(first: 1#) { totalCount } `) + ` } }`, "me.a8", 1},
		{"aliases of me", `{ ` + foyertest.RepeatTemplate(100, `a#: me { history(matching: "quart") { totalCount } } `) + ` }`, "a99.history", 1},
		{"with metadata", `{ me { ` + foyertest.RepeatTemplate(10, `a#: history { totalCount nodes { metadata } } `) + ` } }`, "me.a9", 2},
		{"one field", `{ me { history(first: 100) { totalCount nodes { title } } } }`, "me.history", 1},
	} {
		readCount := countCommandCalls(t, node, "hmget", func() {
			assert.EqualValues(t, 100, ann.MustExecute(testCase.query, nil).Get(testCase.path+".totalCount").Int(), testCase.name)
		})
		assert.Equal(t, testCase.expectedReads, readCount, testCase.name)
	}
}

func TestHistory_EachMutationSeesEarlierWrites(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	const readField = `updateProfile(input: {}) { account { history { totalCount } } } `
	response := ann.MustExecute(`mutation { before: `+readField+`recordOperation(input: {documentId: "a", operation: "view"}) { errors { code } } after: `+readField+`}`, nil)
	assert.Equal(t, `[0,1]`, response.Get("[before.account.history.totalCount,after.account.history.totalCount]").Raw)
}

func TestHistory_AliasFloodDoesNotFailOtherUsers(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	attacker, bob := server.SignUp("attacker"), server.SignUp("bob")
	attacker.FillHistory("title")
	recordViews(t, bob, "a")
	query := `{ me { ` + foyertest.RepeatTemplate(100, `a#: history(first: 100) { totalCount } `) + ` } }`

	var connections sync.WaitGroup
	for range 4 {
		connections.Go(func() {
			for range 20 {
				assert.Empty(t, attacker.Execute(query, nil).ErrorCode())
			}
		})
	}
	for range 20 {
		assert.Equal(t, []string{"a"}, getRecentDocumentIDs(bob, nil))
	}
	connections.Wait()
}

func TestFriends_AliasesShareOneRead(t *testing.T) {
	t.Parallel()
	const friendCount = 5000
	node := redistest.StartNode(t)
	ann := startServerOn(t, node.URL()).SignUp("ann")
	foyertest.AddFriends(t, node.URL(), ann.ID, friendCount, "")

	var response foyertest.Response
	readCount := countCommandCalls(t, node, "hmget", func() {
		response = ann.MustExecute(`{ `+foyertest.RepeatTemplate(100, `a#: me { friends(matching: "friend#", first: 1) { totalCount nodes { username } } } `)+` }`, nil)
	})
	assert.Equal(t, `[11,"friend99"]`, response.Get("a99.friends.[totalCount,nodes.0.username]").Raw)
	// One read per friend for the display names, plus a profile and a relationship per alias.
	assert.InDelta(t, friendCount+2*100, readCount, 10)

	ann.MustExecute(`mutation { `+foyertest.RepeatTemplate(100, `a#: updateProfile(input: {}) { account { friends(first: 1) { totalCount } } } `)+` }`, nil)
	response = ann.Execute(`mutation { `+foyertest.RepeatTemplate(100, `a#: updateProfile(input: {}) { account { friends(matching: "f") { totalCount } } } `)+` }`, nil)
	assert.Equal(t, "QUERY_TOO_COMPLEX", response.ErrorCode(), "each mutation rereads the list, which must exhaust the scan budget")
	assert.EqualValues(t, friendCount, response.Get("a0.account.friends.totalCount").Int())
}

func TestScanBudget_BoundsFiltersOverLongTitles(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	ann.FillHistory(strings.Repeat("\uFDFA", 512))

	samePrefix := ann.MustExecute(`{ me { `+foyertest.RepeatTemplate(100, `a#: history(matching: "zzzz") { totalCount } `)+` } }`, nil)
	assert.Equal(t, "0", samePrefix.Get("me.a99.totalCount").Raw)
	distinctPrefixes := ann.Execute(`{ me { `+foyertest.RepeatTemplate(100, `a#: history(matching: "zzzz#") { totalCount } `)+` } }`, nil)
	assert.Equal(t, "QUERY_TOO_COMPLEX", distinctPrefixes.ErrorCode())
}

func TestVariables_IntAcceptsIntegralFloat(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	recordViews(t, ann, "a", "b", "c", "d", "e", "f")
	queryWithPageSize := func(number string) foyertest.Response {
		return ann.Send("POST", "/graphql", `{"query": "query ($n: Int!) { me { history(first: $n) { nodes { id } } } }", "variables": {"n": `+number+`}}`)
	}
	for _, number := range []string{"5", "5.0", "5.000", "5e0", "0.5E1"} {
		assert.Len(t, queryWithPageSize(number).Get("me.history.nodes").Array(), 5, number)
	}
	for _, number := range []string{"5.5", "1e400"} {
		assert.Equal(t, "GRAPHQL_VALIDATION_FAILED", queryWithPageSize(number).ErrorCode(), number)
	}
}

func TestMutations_ContinueAfterNestedFieldError(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	buildRecordField := func(documentID string) string {
		return `recordOperation(input: {documentId: "` + documentID + `", operation: "view"}) { errors { code } }`
	}
	response := ann.Execute(`mutation { updateProfile(input: {}) { account { history(first: 0) { totalCount } } } `+buildRecordField("executed")+` }`, nil)
	assert.Equal(t, "BAD_USER_INPUT", response.ErrorCode())
	assert.Equal(t, "[]", response.Get("recordOperation.errors").Raw)

	response = ann.Execute(`mutation { updateProfile(input: {attributes: 1}) { errors { code } } `+buildRecordField("skipped")+` }`, nil)
	assert.Equal(t, "BAD_USER_INPUT", response.ErrorCode())
	assert.Equal(t, []string{"executed"}, getRecentDocumentIDs(ann, nil))
}
