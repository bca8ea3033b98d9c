package graph_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

func recordOperation(client foyertest.Client, input foyertest.Vars) foyertest.Response {
	return client.Execute(`mutation ($input: RecordOperationInput!) {
		recordOperation(input: $input) { entry { id operation operatedAt title metadata } `+foyertest.ErrorFields+` }
	}`, foyertest.Vars{"input": input})
}

// recordViews records a "view" operation on each document, in order.
func recordViews(t *testing.T, client foyertest.Client, documentIDs ...string) {
	t.Helper()
	for _, id := range documentIDs {
		assert.Empty(t, recordOperation(client, foyertest.Vars{"documentId": id, "operation": "view"}).ErrorCode())
	}
}

const historyQuery = `query ($first: Int! = 100, $after: String, $operation: String, $matching: String) {
	me { history(first: $first, after: $after, operation: $operation, matching: $matching) {
		nodes { id documentId operation operatedAt title metadata }
		edges { cursor node { documentId } }
		pageInfo { hasNextPage hasPreviousPage startCursor endCursor }
		totalCount
	} }
}`

func getRecentDocumentIDs(client foyertest.Client, args foyertest.Vars) []string {
	return client.MustExecute(historyQuery, args).Strings("me.history.nodes.#.documentId")
}

func TestHistory_StoresLatestOperationPerDocument(t *testing.T) {
	t.Parallel()
	ann := foyertest.Start(t, "--history-limit=3").SignUp("ann")
	firstResponse := recordOperation(ann, foyertest.Vars{"documentId": "A", "operation": "view", "title": "Plan", "metadata": foyertest.Vars{"n": 1}})
	recordViews(t, ann, "B")
	updatedEntry := recordOperation(ann, foyertest.Vars{"documentId": "A", "operation": "edit"}).Get("recordOperation.entry")

	assert.Equal(t, []string{"A", "B"}, getRecentDocumentIDs(ann, nil))
	newestEntry := ann.MustExecute(historyQuery, nil).Get("me.history.nodes.0")
	assert.Equal(t, "edit", newestEntry.Get("operation").Str)
	assert.Equal(t, updatedEntry.Get("operatedAt").Str, newestEntry.Get("operatedAt").Str)
	assert.Regexp(t, `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`, newestEntry.Get("operatedAt").Str)
	assert.Equal(t, firstResponse.Get("recordOperation.entry.id").Str, newestEntry.Get("id").Str)
	assert.Equal(t, []string{`"Plan"`, `{"n":1}`}, []string{newestEntry.Get("title").Raw, newestEntry.Get("metadata").Raw}, "omitted fields must be preserved")

	cleared := recordOperation(ann, foyertest.Vars{"documentId": "A", "operation": "edit", "title": nil, "metadata": nil})
	assert.Equal(t, `[null,null]`, cleared.Get("recordOperation.entry.[title,metadata]").Raw)

	recordViews(t, ann, "C", "D")
	assert.Equal(t, []string{"D", "C", "A"}, getRecentDocumentIDs(ann, nil))
	ann.MustExecute(`mutation { removeHistoryEntry(documentId: "C") { errors { code } } }`, nil)
	assert.Equal(t, []string{"D", "A"}, getRecentDocumentIDs(ann, nil))
	ann.MustExecute(`mutation { clearHistory { errors { code } } }`, nil)
	assert.JSONEq(t, `{"nodes": [], "edges": [], "totalCount": 0,
		"pageInfo": {"hasNextPage": false, "hasPreviousPage": false, "startCursor": null, "endCursor": null}}`,
		ann.MustExecute(historyQuery, nil).Get("me.history").Raw)
}

func TestHistory_EnforcesLimitUnderConcurrentWrites(t *testing.T) {
	t.Parallel()
	ann := foyertest.Start(t).SignUp("ann")
	var writers sync.WaitGroup
	for writerIndex := range 50 {
		writers.Go(func() {
			for i := range 10 {
				recordViews(t, ann, strconv.Itoa(writerIndex*10+i))
			}
		})
	}
	writers.Wait()
	page := ann.MustExecute(historyQuery, nil)
	assert.EqualValues(t, 100, page.Get("me.history.totalCount").Int())
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(page.Strings("me.history.nodes.#.documentId")))), 100)
}

func TestHistory_ReadsAndWrites(t *testing.T) {
	t.Parallel()
	// The clock is never advanced, so all entries have the same timestamp.
	server := startServerWithClock(t, foyertest.NewClock())

	t.Run("preserves arrival order within one millisecond", func(t *testing.T) {
		client := server.SignUp("ordering")
		client.MustExecute(`mutation {
			a: recordOperation(input: {documentId: "2", operation: "view"}) { errors { code } }
			b: recordOperation(input: {documentId: "3", operation: "view"}) { errors { code } }
			c: recordOperation(input: {documentId: "1", operation: "view"}) { errors { code } }
		}`, nil)
		assert.Equal(t, []string{"1", "3", "2"}, getRecentDocumentIDs(client, nil))
	})

	t.Run("paginates while entries are reordered", func(t *testing.T) {
		client := server.SignUp("pagination")
		recordViews(t, client, "f", "e", "d", "c", "b", "a")
		page := client.MustExecute(historyQuery, foyertest.Vars{"first": 2})
		assert.Equal(t, []string{"a", "b"}, page.Strings("me.history.edges.#.node.documentId"))
		assert.Equal(t, page.Get("me.history.edges.1.cursor").Str, page.Get("me.history.pageInfo.endCursor").Str)

		recordViews(t, client, "b", "new", "d")
		page = client.MustExecute(historyQuery, foyertest.Vars{"first": 3, "after": page.Get("me.history.pageInfo.endCursor").Str})
		assert.Equal(t, []string{"c", "e", "f"}, page.Strings("me.history.nodes.#.documentId"))
		assert.Equal(t, `[false,true]`, page.Get("me.history.pageInfo.[hasNextPage,hasPreviousPage]").Raw)
	})

	t.Run("stores ids and metadata verbatim", func(t *testing.T) {
		client := server.SignUp("verbatim")
		recordViews(t, client, "1", "01", "a:b", "{x}", "文档")
		assert.Equal(t, []string{"文档", "{x}", "a:b", "01", "1"}, getRecentDocumentIDs(client, nil))

		const metadata = `{"a":[],"b":{},"n":9007199254740993,"s":"<&>"}`
		requireSuccess(t, recordOperation(client, foyertest.Vars{"documentId": "variable", "operation": "view", "metadata": json.RawMessage(metadata)}))
		client.MustExecute(`mutation { recordOperation(input: {documentId: "literal", operation: "view",
			metadata: {a: [], b: {}, n: 9007199254740993, s: "<&>"}}) { errors { code } } }`, nil)
		assert.Equal(t, "["+metadata+","+metadata+"]", client.MustExecute(historyQuery, foyertest.Vars{"first": 2}).Get("me.history.nodes.#.metadata").Raw)
	})

	t.Run("filters by operation and title", func(t *testing.T) {
		client := server.SignUp("filter")
		for _, entry := range []struct{ documentID, operation, title string }{{"1", "edit", "重庆 travel plan"}, {"2", "view", "Résumé"}, {"3", "edit", "Plan B"}} {
			requireSuccess(t, recordOperation(client, foyertest.Vars{"documentId": entry.documentID, "operation": entry.operation, "title": entry.title}))
		}
		recordViews(t, client, "untitled")
		assert.Equal(t, []string{"3", "1"}, getRecentDocumentIDs(client, foyertest.Vars{"operation": "edit"}))
		for matching, expected := range map[string][]string{
			"pla": {"3", "1"}, "lan": {}, "cq": {"1"}, "resu": {"2"}, "travle": {"1"}, " ": {"untitled", "3", "2", "1"},
		} {
			assert.Equal(t, expected, getRecentDocumentIDs(client, foyertest.Vars{"matching": matching}), matching)
		}
		aliasedResponse := client.MustExecute(`{ me { a: history(first: 1) { totalCount } b: history(operation: "view", matching: "r") { totalCount } } }`, nil)
		assert.JSONEq(t, `{"a": {"totalCount": 4}, "b": {"totalCount": 1}}`, aliasedResponse.Get("me").Raw)
	})

	t.Run("rejects invalid input without writing", func(t *testing.T) {
		client := server.SignUp("validation")
		maxSizeInput := foyertest.Vars{
			"documentId": strings.Repeat("d", 256), "operation": strings.Repeat("看", 64),
			"title": strings.Repeat("题", 512), "metadata": foyertest.Vars{"k": strings.Repeat("v", 4096-len(`{"k":""}`))},
		}
		requireSuccess(t, recordOperation(client, maxSizeInput))
		initialBody := client.MustExecute(historyQuery, nil).Body

		for _, invalid := range []struct {
			field string
			value any
		}{
			{"documentId", ""}, {"documentId", strings.Repeat("文", 86)},
			{"operation", " "}, {"operation", strings.Repeat("o", 65)},
			{"title", strings.Repeat("t", 513)},
			{"metadata", foyertest.Vars{"k": strings.Repeat("v", 4096)}},
		} {
			input := foyertest.Vars{"documentId": "x", "operation": "view"}
			input[invalid.field] = invalid.value
			assertFieldError(t, recordOperation(client, input), "INVALID_INPUT", invalid.field)
		}
		assert.Equal(t, "BAD_USER_INPUT", recordOperation(client, foyertest.Vars{"documentId": "x", "operation": "view", "metadata": []int{1}}).ErrorCode())
		for _, args := range []foyertest.Vars{{"first": 0}, {"first": 101}, {"after": "malformed"}} {
			response := client.Execute(historyQuery, args)
			assert.Equal(t, "BAD_USER_INPUT", response.ErrorCode())
			assert.Contains(t, args, response.FirstError().Get("field").Str)
			assert.Equal(t, `{"history":null}`, response.Get("me").Raw)
		}
		assert.Equal(t, initialBody, client.MustExecute(historyQuery, nil).Body)
	})

	t.Run("is accessible only to its owner and the admin", func(t *testing.T) {
		owner, other := server.SignUp("owner"), server.SignUp("other")
		ownerInput := foyertest.Vars{"documentId": "report", "operation": "share", "accountId": owner.ID}
		assert.Equal(t, "FORBIDDEN", recordOperation(other, ownerInput).ErrorCode())
		assert.Equal(t, "UNAUTHENTICATED", recordOperation(server.Anonymous(), foyertest.Vars{"documentId": "x", "operation": "view"}).ErrorCode())
		forged := other.WithToken(strings.Replace(other.Token, other.ID, owner.ID, 1))
		assert.Equal(t, "UNAUTHENTICATED", recordOperation(forged, foyertest.Vars{"documentId": "x", "operation": "view"}).ErrorCode())

		assert.Empty(t, recordOperation(server.Admin(), ownerInput).ErrorCode())
		assert.Equal(t, []string{"report"}, getRecentDocumentIDs(owner, nil))
		assert.Empty(t, getRecentDocumentIDs(other, nil))

		const removeMutation = `mutation ($id: ID) { removeHistoryEntry(documentId: "report", accountId: $id) { errors { code } } }`
		assert.Equal(t, "FORBIDDEN", other.Execute(removeMutation, foyertest.Vars{"id": owner.ID}).ErrorCode())
		assert.Equal(t, "NOT_FOUND", server.Admin().Execute(removeMutation, foyertest.Vars{"id": "unknown"}).ErrorCode())
		server.Admin().MustExecute(removeMutation, foyertest.Vars{"id": owner.ID})
		assert.Empty(t, getRecentDocumentIDs(owner, nil))
	})
}

func TestHistoryLimit_PersistsAcrossRestarts(t *testing.T) {
	t.Parallel()
	redis := foyertest.NewRedis(t)
	server := foyertest.StartOn(t, redis.URL, "--history-limit=4")
	ann := server.SignUp("ann")
	restartServer := func(flags ...string) {
		server.Stop()
		server = foyertest.StartOn(t, redis.URL, flags...)
		ann = ann.WithServer(server)
	}
	recordViews(t, ann, "a", "b", "c", "d")

	restartServer("--history-limit=2")
	assert.Equal(t, []string{"d", "c"}, getRecentDocumentIDs(ann, nil))
	restartServer()
	recordViews(t, ann, "e")
	assert.Equal(t, []string{"e", "d"}, getRecentDocumentIDs(ann, nil))
}

func TestHistory_RoundTripCounts(t *testing.T) {
	t.Parallel()
	proxy := redistest.StartProxy(t, redistest.StartNode(t))
	ann := foyertest.StartOn(t, proxy.URL()).SignUp("ann")
	for i := range 40 {
		recordViews(t, ann, strconv.Itoa(i))
	}
	countCallRoundTrips := newRoundTripCounter(proxy)
	countRoundTrips := func(query string) int {
		return countCallRoundTrips(func() { ann.MustExecute(query, nil) })
	}
	assert.Equal(t, 2, countRoundTrips(`{ me { username history(first: 40) { nodes { title metadata } } } }`))
	assert.Equal(t, 2, countRoundTrips(`{ me { ...Recent } } fragment Recent on Account { recent: history { totalCount } }`))
	assert.Equal(t, 2, countRoundTrips(`{ me { history(operation: "view") { nodes { metadata } } } }`))
	assert.Equal(t, 1, countRoundTrips(`mutation { recordOperation(input: {documentId: "x", operation: "view"}) { entry { title } } }`))
}

func TestDirectives_SkipAndIncludeAreEvaluatedPerRequest(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	const query = `query ($flag: Boolean!) { me { username @include(if: $flag) history { totalCount @skip(if: $flag) __typename } } }`
	for range 2 {
		assert.JSONEq(t, `{"username":"ann","history":{"__typename":"HistoryConnection"}}`, ann.MustExecute(query, foyertest.Vars{"flag": true}).Get("me").Raw)
		assert.JSONEq(t, `{"history":{"totalCount":0,"__typename":"HistoryConnection"}}`, ann.MustExecute(query, foyertest.Vars{"flag": false}).Get("me").Raw)
	}
}

func TestMutations_StopAfterRootFieldError(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	buildRecordField := func(alias, id string) string {
		return alias + `: recordOperation(input: {documentId: "` + id + `", operation: "view"}) { errors { code } } `
	}
	response := ann.Execute(`mutation { `+buildRecordField("invalid", "")+buildRecordField("a", "before")+
		`purgeAccount(id: "x") { errors { code } } `+buildRecordField("b", "after")+`}`, nil)
	assert.Equal(t, "FORBIDDEN", response.ErrorCode())
	assert.Equal(t, []string{"before"}, ann.MustExecute(`{ me { history { nodes { documentId } } } }`, nil).Strings("me.history.nodes.#.documentId"))
}
