package graph_test

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

type termInput = foyertest.Vars

const putTermsMutation = `mutation ($terms: [TermInput!]!, $collection: String! = "default") {
	putTerms(terms: $terms, collection: $collection) { count ` + foyertest.ErrorFields + ` }
}`

// putTerms upserts terms and waits until they are indexed.
func putTerms(server *foyertest.Server, collection string, terms ...termInput) {
	server.Admin().MustExecute(putTermsMutation, foyertest.Vars{"terms": terms, "collection": collection})
	server.WaitForIndexSync()
}

// mutateAsAdmin executes one mutation field with the admin key and waits until its changes are indexed.
func mutateAsAdmin(server *foyertest.Server, mutation string) {
	server.Admin().MustExecute(`mutation { `+mutation+` { errors { code } } }`, nil)
	server.WaitForIndexSync()
}

func completePrefix(client foyertest.Client, collection, prefix string) foyertest.Response {
	return client.Execute(`query ($prefix: String!, $collection: String!) {
		complete(prefix: $prefix, collection: $collection) { termId text weight match highlights { start length } payload }
	}`, foyertest.Vars{"prefix": prefix, "collection": collection})
}

// getCompletions returns the texts that the default collection suggests for prefix.
func getCompletions(t *testing.T, client foyertest.Client, prefix string) []string {
	t.Helper()
	response := completePrefix(client, "default", prefix)
	requireSuccess(t, response)
	return response.Strings("complete.#.text")
}

func recordPick(client foyertest.Client, termID string) foyertest.Response {
	return client.Execute(`mutation ($id: ID!) { recordPick(termId: $id) { errors { code } } }`, foyertest.Vars{"id": termID})
}

func TestComplete_MatchesNormalizedPrefixes(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	// terms, prefixes and expectedTexts are lists separated by "|". The terms have equal weights,
	// and every prefix must return expectedTexts.
	for i, row := range []struct{ terms, prefixes, expectedTexts, expectedMatch string }{
		{"redis|redise|redhat|reduce|python", "red|RED", "redhat|redis|redise|reduce", "PREFIX"},
		{"C|C++|C#", "c+", "C++", "PREFIX"},
		{"carpet|car shop", "car ", "car shop", "PREFIX"},
		{"New York|Hidamari_Sketch", "york", "New York", "WORD"},
		{"New York|Hidamari_Sketch", "ske", "Hidamari_Sketch", "WORD"},
		{"New York", "new  y", "New York", "PREFIX"},
		{"New York", "ork| |" + strings.Repeat("n", 257), "", ""},
		{"İstanbul", "ıst|IST", "İstanbul", "PREFIX"},
		{"Feldstraße", "feldstrass", "Feldstraße", "PREFIX"},
		{"Łódź", "lodz", "Łódź", "EXACT"},
		{"Rio's Pizza", "rio’|ＲＩＯ", "Rio's Pizza", "PREFIX"},
		{"🍕 pizza|🍔 burger", "🍕", "🍕 pizza", "PREFIX"},
		{"ガス|カス|だめ", "ガ|ｶﾞ", "ガス", "PREFIX"},
		{"ガス|カス|だめ", "ダメ", "だめ", "EXACT"},
		{"йод|किताब|ไก่", "ио|कत|ไก้", "", ""},
		{"장바구니", "자|장바ㄱ|장박", "장바구니", "PREFIX"},
		{"開通", "开通", "開通", "EXACT"},
		{"开通", "開", "开通", "PREFIX"},
		{"重庆|银行", "chongq|cq|重q", "重庆", "PINYIN"},
		{"重庆|银行", "yinh", "银行", "PINYIN"},
		{"重庆|银行", "zhongq", "重庆", "PINYIN"},
		{"重庆|银行", "tq|虫q", "", ""},
		{"西安|先", "xi'an|xi\u2006an", "西安", "PINYIN"},
		{"西安|先", "xian", "先|西安", "PINYIN"},
		{"绿色", "lv|lü|lus", "绿色", "PINYIN"},
		{"iPhone手机", "iphonesh", "iPhone手机", "PINYIN"},
		{"《三体》", "santi|st|《sant|三t", "《三体》", "PINYIN"},
		{"restaurant", "resturant|retsaur", "restaurant", "TYPO"},
		{"Gradi\u008aka", "gradi", "Gradi\u008aka", "PREFIX"},
		{"end\U0010FFFF", "end\U0010FFFF", "end\U0010FFFF", "EXACT"},
	} {
		var terms []termInput
		for text := range strings.SplitSeq(row.terms, "|") {
			terms = append(terms, termInput{"text": text})
		}
		collection := fmt.Sprint("row", i)
		putTerms(server, collection, terms...)
		for prefix := range strings.SplitSeq(row.prefixes, "|") {
			response := completePrefix(server.Admin(), collection, prefix)
			assert.Empty(t, response.ErrorCode())
			assert.Equal(t, row.expectedTexts, strings.Join(response.Strings("complete.#.text"), "|"), prefix)
			assert.Equal(t, row.expectedMatch, response.Get("complete.0.match").Str, prefix)
		}
	}
}

func TestComplete_RanksAllMatches(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	client := server.Anonymous()
	terms := []termInput{{"text": "review", "weight": 3e8}, {"text": "loo", "weight": 1}, {"text": "bmw", "weight": 1}, {"text": "BMW", "weight": 3}, {"text": "bmw "}}
	for i := range 2700 {
		terms = append(terms, termInput{"text": fmt.Sprint("rea", i), "weight": i})
	}
	for i := range 10 {
		terms = append(terms, termInput{"text": fmt.Sprint("look", i), "weight": 100 + i})
	}
	putTerms(server, "default", terms...)

	assert.Equal(t, []string{"review", "rea2699"}, getCompletions(t, client, "re")[:2])
	assert.Equal(t, []string{"loo", "look9"}, getCompletions(t, client, "loo")[:2])
	assert.Equal(t, []string{"BMW"}, getCompletions(t, client, "b"))
	assert.JSONEq(t, `{"popular": [{"text": "review"}], "sorted": [{"text": "rea0"}, {"text": "rea1"}], "strict": []}`, client.MustExecute(`{
		popular(limit: 1) { text }
		sorted: complete(prefix: "re", order: ALPHABETICAL, limit: 2) { text }
		strict: complete(prefix: "reveiw", fuzzy: false) { text }
	}`, nil).Get("@this").Raw)
	assertFieldError(t, client.Execute(`{ complete(prefix: "re", limit: 51) { text } }`, nil), "BAD_USER_INPUT", "limit")
}

func TestPutTerms_PreservesOmittedFields(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	client := server.Anonymous()
	putTerms(server, "default", termInput{"id": "p1", "text": "🍕 pizza", "aliases": []string{"margherita"}, "payload": termInput{"n": int64(9007199254740993)}})
	putTerms(server, "default", termInput{"id": "p1", "weight": 7})
	assert.Equal(t, `[{"termId":"p1","text":"🍕 pizza","weight":7,"match":"WORD","highlights":[{"start":3,"length":3}],"payload":{"n":9007199254740993}}]`,
		completePrefix(client, "default", "piz").Get("complete").Raw)
	assert.Equal(t, `["ALIAS",[]]`, completePrefix(client, "default", "marg").Get("complete.0.[match,highlights]").Raw)

	putTerms(server, "default", termInput{"id": "p1", "aliases": nil, "payload": nil})
	assert.Empty(t, getCompletions(t, client, "marg"))
	assert.Equal(t, `[7,null]`, completePrefix(client, "default", "piz").Get("complete.0.[weight,payload]").Raw)
	mutateAsAdmin(server, `removeTerms(ids: ["p1", "unknown"])`)
	assert.Empty(t, getCompletions(t, client, "piz"))
}

func TestPutTerms_RejectedBatchWritesNothing(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	for field, invalid := range map[string]termInput{
		"text": {"text": strings.Repeat("字", 257)}, "weight": {"text": "a", "weight": -1},
		"payload": {"text": "a", "payload": termInput{"k": strings.Repeat("x", 4096)}}, "aliases": {"text": "a", "aliases": []string{"two\nlines"}},
	} {
		response := server.Admin().Execute(putTermsMutation, foyertest.Vars{"terms": []termInput{{"text": "valid"}, invalid}})
		assert.Equal(t, "INVALID_INPUT", response.ErrorCode())
		assert.Contains(t, response.FirstError().Get("field").Str, field)
	}
	assert.Equal(t, "INVALID_INPUT", server.Admin().Execute(putTermsMutation, foyertest.Vars{"terms": []termInput{{"id": "new", "weight": 1}}}).ErrorCode())
	assert.Equal(t, "FORBIDDEN", server.SignUp("ann").Execute(putTermsMutation, foyertest.Vars{"terms": []termInput{{"text": "valid"}}}).ErrorCode())
	assert.Empty(t, server.Redis.ListKeys("*:terms:*"))
}

func TestRecordPick_CountsOncePerUserPerDayAndSurvivesTermUpdate(t *testing.T) {
	t.Parallel()
	clock := foyertest.NewClock()
	server := startServerWithClock(t, clock)
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	putTerms(server, "default", termInput{"text": "redis", "weight": 10}, termInput{"text": "redhat", "weight": 50})
	getWeight := func() float64 {
		server.WaitForIndexSync()
		return completePrefix(ann, "default", "redis").Get("complete.0.weight").Float()
	}
	responses := sendConcurrently(10, func(int) foyertest.Response { return recordPick(ann, "redis") })
	assert.Equal(t, map[string]int{"": 10}, countCodes(responses))
	assert.InDelta(t, 11, getWeight(), 0.001)

	mutateAsAdmin(server, `configureCollection(input: {name: "default", pickWeight: 100})`)
	requireSuccess(t, recordPick(bob, "redis"))
	putTerms(server, "default", termInput{"text": "redis", "weight": 20})
	assert.InDelta(t, 121, getWeight(), 0.001)
	assert.Equal(t, []string{"redis", "redhat"}, getCompletions(t, ann, "red"))
	assert.Equal(t, "NOT_FOUND", recordPick(ann, "unknown").ErrorCode())
	assert.Equal(t, "UNAUTHENTICATED", recordPick(server.Anonymous(), "redis").ErrorCode())

	// On the next day the same user counts again, and earlier picks have decayed with a half-life of 30 days.
	clock.Advance(24 * time.Hour)
	requireSuccess(t, recordPick(ann, "redis"))
	assert.InDelta(t, 20+101*math.Exp2(-1.0/30)+100, getWeight(), 0.001)
}

func TestRecordPick_IsIdempotentAfterLostReply(t *testing.T) {
	t.Parallel()
	proxy := redistest.StartProxy(t, redistest.StartNode(t))
	server := startServerOn(t, proxy.URL())
	ann := server.SignUp("ann")
	putTerms(server, "default", termInput{"text": "redis"})
	proxy.DropReplyTo(":picks:")
	requireSuccess(t, recordPick(ann, "redis"))
	require.Equal(t, 1, proxy.DroppedCount())
	server.WaitForIndexSync()
	assert.InDelta(t, 1, completePrefix(ann, "default", "r").Get("complete.0.weight").Float(), 0.05)
}

func TestResponseCache_RespectsVisibilityAndInvalidatesOnChange(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann, anonymous := server.SignUp("ann"), server.Anonymous()
	// queryRepeatedly returns the error code or the suggestions, which must be the same every time.
	// Eight requests are enough for every server to cache a cacheable response.
	queryRepeatedly := func(client foyertest.Client) (result string) {
		for i := range 8 {
			response := client.Send(http.MethodGet, "/graphql?query="+url.QueryEscape(`{ complete(prefix: "s", collection: "staff") { text } }`), "")
			assert.Equal(t, "no-store", response.Header.Get("Cache-Control"))
			actual := response.ErrorCode() + strings.Join(response.Strings("complete.#.text"), " ")
			if i == 0 {
				result = actual
			}
			require.Equal(t, result, actual)
		}
		return result
	}
	assert.Equal(t, "UNAUTHENTICATED", queryRepeatedly(anonymous))
	putTerms(server, "staff", termInput{"text": "salaries"})
	assert.Equal(t, "salaries", queryRepeatedly(ann))
	assert.Equal(t, "UNAUTHENTICATED", queryRepeatedly(anonymous))
	assert.Zero(t, server.GetMetric("foyer_graphql_reused_total"))

	mutateAsAdmin(server, `configureCollection(input: {name: "staff", visibility: PUBLIC})`)
	assert.Equal(t, "salaries", queryRepeatedly(anonymous))
	assert.Positive(t, server.GetMetric("foyer_graphql_reused_total"))
	assert.EqualValues(t, 16, server.GetMetric("foyer_complete_searches_total"))
	assert.EqualValues(t, 32, server.GetMetric(`foyer_graphql_requests_total{field="complete"}`))
	putTerms(server, "staff", termInput{"text": "sales", "weight": 1})
	assert.Equal(t, "sales salaries", queryRepeatedly(anonymous))

	mutateAsAdmin(server, `configureCollection(input: {name: "staff", visibility: SIGNED_IN})`)
	assert.Equal(t, "UNAUTHENTICATED", queryRepeatedly(anonymous))
	mutateAsAdmin(server, `deleteCollection(name: "staff")`)
	assert.Equal(t, "NOT_FOUND", queryRepeatedly(ann))
	assert.Empty(t, server.Redis.ListKeys("*:staff"))

	const mixedQuery = `{ popular { text } me { username } }`
	for range 8 {
		require.Equal(t, "ann", ann.MustExecute(mixedQuery, nil).Get("me.username").Str)
	}
	assert.Equal(t, "null", anonymous.MustExecute(mixedQuery, nil).Get("me").Raw)
}

func TestComplete_CountsMissesOfAnonymousClients(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	putTerms(server, "default", termInput{"text": "redis"})
	for _, prefix := range []string{"zebra", "zebra", "zebra", "Zebra", "red", "yak", " "} {
		getCompletions(t, server.Anonymous(), prefix)
	}
	const expected = `[{"name":"default","visibility":"PUBLIC","termCount":1,"misses":[{"prefix":"zebra","count":4},{"prefix":"yak","count":1}]}]`
	foyertest.WaitUntil(t, "the miss counts are flushed to Redis", func() bool {
		return server.Admin().MustExecute(`{ admin { collections { name visibility termCount misses { prefix count } } } }`, nil).Get("admin.collections").Raw == expected
	})
}

func TestComplete_CountsLastKeystrokeOfCachedResponses(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	putTerms(server, "default", termInput{"text": "redis"})
	for range 8 {
		for _, prefix := range []string{"z", "zeb", "zebra", "rex", "re", "ada", "ada@example.com"} {
			getCompletions(t, server.Anonymous(), prefix)
		}
	}
	foyertest.WaitUntil(t, "only the last keystroke is counted", func() bool {
		response := server.Admin().MustExecute(`{ admin { collections { misses { prefix count } } } }`, nil)
		return response.Get("admin.collections.0.misses").Raw == `[{"prefix":"zebra","count":8}]`
	})
}

func TestCollections_PrivateAndUnknownAreIndistinguishableWithoutSession(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	putTerms(server, "staff", termInput{"text": "salaries"})
	loggedOut := server.SignUp("ann")
	loggedOut.MustExecute(`mutation { logout { errors { code } } }`, nil)

	for _, operation := range []string{
		`query ($collection: String!) { complete(prefix: "s", collection: $collection) { text } }`,
		`query ($collection: String!) { complete(prefix: " ", collection: $collection) { text } }`,
		`query ($collection: String!) { popular(collection: $collection) { text } }`,
		`query ($collection: String!) { popular(limit: 0, collection: $collection) { text } }`,
		`mutation ($collection: String!) { recordPick(termId: "salaries", collection: $collection) { errors { code } } }`,
		`mutation ($collection: String!) { removeTerms(ids: ["salaries"], collection: $collection) { errors { code } } }`,
		`mutation ($collection: String!) { deleteCollection(name: $collection) { errors { code } } }`,
	} {
		for _, client := range []foyertest.Client{server.Anonymous(), loggedOut} {
			private, unknown := client.Execute(operation, foyertest.Vars{"collection": "staff"}), client.Execute(operation, foyertest.Vars{"collection": "other"})
			assert.NotEmpty(t, private.ErrorCode(), operation)
			assert.Equal(t, private.Status, unknown.Status, operation)
			assert.Equal(t, private.Body, unknown.Body, operation)
		}
	}
	assert.Equal(t, "NOT_FOUND", completePrefix(server.SignUp("bob"), "other", "s").ErrorCode())
}
