package graph_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestCollection_ReadsStoredTerms(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	admin := server.Admin()
	read := func(name, selection string) foyertest.Response {
		return admin.Execute(`{ admin { collection(name: "`+name+`") { `+selection+` } } }`, nil)
	}

	t.Run("term", func(t *testing.T) {
		admin.MustMutate("", `putTerms(terms: [{id: "m", text: "Mumbai", weight: 5, aliases: ["Bombay"], payload: {n: 9007199254740993}}, {text: "Pune"}])`, nil)
		server.SignUp("ann").MustMutate("", `recordPick(termId: "m")`, nil)
		const fields = ` { id text weight aliases payload }`
		assert.Equal(t, `{"a":{"id":"m","text":"Mumbai","weight":5,"aliases":["Bombay"],"payload":{"n":9007199254740993}},`+
			`"b":{"id":"pune","text":"Pune","weight":0,"aliases":[],"payload":null},"c":null}`,
			read("default", `a: term(id: "m")`+fields+` b: term(id: "pune")`+fields+` c: term(id: "M")`+fields).Get("admin.collection").Raw)
		for _, name := range []string{"unknown", "not a name", ""} {
			assert.Equal(t, `{"collection":null}`, read(name, "name").Get("admin").Raw)
		}
	})

	t.Run("pages", func(t *testing.T) {
		var terms []foyertest.Vars
		var expectedIDs, actualIDs []string
		for i := range 600 {
			terms, expectedIDs = append(terms, foyertest.Vars{"text": fmt.Sprint("t:", i)}), append(expectedIDs, fmt.Sprint("t:", i))
		}
		admin.MustMutate("$terms: [TermInput!]!", `putTerms(collection: "large", terms: $terms)`, foyertest.Vars{"terms": terms})
		after := ""
		for pageIndex := range 6 {
			page := read("large", `terms(first: 100, after: "`+after+`") { nodes { id } pageInfo { hasNextPage hasPreviousPage endCursor } }`)
			pageInfo := page.Get("admin.collection.terms.pageInfo")
			require.Equal(t, pageIndex < 5, pageInfo.Get("hasNextPage").Bool(), page.Body)
			require.Equal(t, pageIndex > 0, pageInfo.Get("hasPreviousPage").Bool())
			actualIDs, after = append(actualIDs, page.Strings("admin.collection.terms.nodes.#.id")...), pageInfo.Get("endCursor").Str
		}
		assert.ElementsMatch(t, expectedIDs, actualIDs)
		for _, arguments := range []string{`first: 0`, `first: 101`, `after: "x"`, `teamId: "acme"`} {
			assert.Equal(t, "BAD_USER_INPUT", read("large", `terms(`+arguments+`) { nodes { id } }`).ErrorCode(), arguments)
		}
	})

	t.Run("teams", func(t *testing.T) {
		admin.PutTeamTerms("acme", foyertest.Vars{"text": "plan"})
		admin.PutTeamTerms("other", foyertest.Vars{"text": "memo"})
		assert.JSONEq(t, `{"own": {"nodes": [{"id": "plan"}]}, "unknown": {"nodes": []}, "plan": {"text": "plan"}, "memo": null}`,
			read(foyertest.TeamCollection, `own: terms(teamId: "acme") { nodes { id } } unknown: terms(teamId: "none") { nodes { id } }
				plan: term(id: "plan", teamId: "acme") { text } memo: term(id: "memo", teamId: "acme") { text }`).Get("admin.collection").Raw)
		for _, selection := range []string{`terms { nodes { id } }`, `term(id: "plan") { id }`, `term(id: "plan", teamId: "") { id }`} {
			assert.Equal(t, "BAD_USER_INPUT", read(foyertest.TeamCollection, selection).ErrorCode(), selection)
		}
		all := admin.Execute(`{ admin { accountCount collections { name terms { nodes { id } } } } }`, nil)
		assert.Equal(t, "BAD_USER_INPUT", all.ErrorCode())
		assert.Equal(t, "null", all.Get(`admin.collections.#(name=="`+foyertest.TeamCollection+`").terms`).Raw)
		assert.Len(t, all.Strings(`admin.collections.#(name=="large").terms.nodes.#.id`), 50)
	})
}

func TestCollections_ShareOneBudgetForTerms(t *testing.T) {
	t.Parallel()
	admin := startServer(t).Admin()
	admin.MustExecute(`mutation {`+foyertest.RepeatTemplate(100, ` a#: configureCollection(input: {name: "c#"}) { errors { code } }`)+` }`, nil)
	admin.MustExecute(`{ admin { collections { terms { nodes { id text aliases payload } } } } }`, nil)
	exhausted := admin.Execute(`{ admin { collections { terms(first: 100) { nodes { id } } } } }`, nil)
	assert.Equal(t, "QUERY_TOO_COMPLEX", exhausted.ErrorCode())
	assert.EqualValues(t, 101, exhausted.Get("admin.collections.#").Int(), "with the default collection")
}

func TestClearMisses_DeletesStoredAndPendingMisses(t *testing.T) {
	t.Parallel()
	redis := foyertest.NewRedis(t)
	stopped, server := foyertest.StartOn(t, redis.URL), foyertest.StartOn(t, redis.URL)
	stopped.Anonymous().MustExecute(`{ complete(prefix: "stored") { text } }`, nil)
	stopped.Stop()
	server.Anonymous().MustExecute(`{ complete(prefix: "pending") { text } }`, nil)
	require.Len(t, redis.ListKeys("*miss*"), 2)

	server.Admin().MustMutate("", `clearMisses(collection: "default")`, nil)
	assert.Equal(t, "NOT_FOUND", server.Admin().Mutate("", `clearMisses(collection: "unknown")`, nil).ErrorCode())
	server.Stop() // This stores any pending miss.
	assert.Empty(t, redis.ListKeys("*miss*"))
}
