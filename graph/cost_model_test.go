package graph_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/graph/generated"
	"github.com/foyer/foyer/internal/httpapi/operation"
	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// selectAllFields returns a selection set with every field of typeName, recursively, at the maximum page size.
func selectAllFields(schema *ast.Schema, typeName string) string {
	var selections []string
	for _, field := range schema.Types[typeName].Fields {
		if typeName == "Account" && field.Name == "teams" { // A full page of members for each of 200 teams exceeds the limits.
			continue
		}
		selection := field.Name
		if field.Arguments.ForName("first") != nil {
			selection += "(first: 100)"
		}
		if !schema.Types[field.Type.Name()].IsLeafType() {
			selection += selectAllFields(schema, field.Type.Name())
		}
		selections = append(selections, selection)
	}
	return " { __typename " + strings.Join(selections, " ") + " }"
}

func prepareQuery(t *testing.T, request *operation.Request) operation.Prepared {
	t.Helper()
	preparer := operation.NewPreparer(generated.NewExecutableSchema(generated.Config{}).Schema(), nil)
	prepared, errs := preparer.Prepare(request, false, func() *gqlerror.Error { return nil })
	require.Empty(t, errs)
	return prepared
}

func TestCostModel_EstimateBoundsMaximumSizeResponse(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	// These characters have the longest JSON encodings: a 6-byte escape and a 4-byte UTF-8 sequence.
	repeatControlRune := func(count int) string { return strings.Repeat("\x01", count) }
	repeatFourByteRune := func(count int) string { return strings.Repeat("𠀀", count) }
	maxSizeObject := foyertest.Vars{"k": strings.Repeat("v", 4096-len(`{"k":""}`))}
	ann := server.SignUp("ann")
	registration := server.Anonymous().Register(newRegisterInput(repeatFourByteRune(64), "b@example.com", foyertest.Password))
	friend := server.Anonymous().WithToken(registration.Get("auth.token").Str)
	friend.ID = friend.MustExecute(`mutation ($input: UpdateProfileInput!) { updateProfile(input: $input) { account { id } errors { code } } }`, foyertest.Vars{"input": foyertest.Vars{
		"displayName": repeatFourByteRune(64), "avatarUrl": "https://a.example/" + strings.Repeat(`\`, 2030),
	}}).Get("updateProfile.account.id").Str
	ann.AddFriend(friend)
	requireSuccess(t, recordOperation(ann, foyertest.Vars{
		"documentId": repeatControlRune(256), "operation": repeatControlRune(64), "title": repeatControlRune(512), "metadata": maxSizeObject,
	}))
	server.Admin().MustExecute(`mutation ($terms: [TermInput!]!) { putTerms(terms: $terms) { errors { code } } }`,
		foyertest.Vars{"terms": []foyertest.Vars{{"id": repeatFourByteRune(256), "text": repeatFourByteRune(256), "weight": 1.2345678901234567e+99, "payload": maxSizeObject}}})
	server.WaitForIndexSync()

	schema := generated.NewExecutableSchema(generated.Config{}).Schema()
	for _, query := range []string{
		`{ me { history(first: 1)` + selectAllFields(schema, "HistoryConnection") + ` } }`,
		`{ me { friends(first: 1)` + selectAllFields(schema, "ProfileConnection") + ` } }`,
		`{ profiles(ids: ["` + friend.ID + `"])` + selectAllFields(schema, "Profile") + ` }`,
		`{ popular(limit: 1)` + selectAllFields(schema, "Suggestion") + ` }`,
	} {
		estimated, actual := prepareQuery(t, &operation.Request{Query: query}).Cost.ResponseBytes, int64(len(ann.MustExecute(query, nil).Body))
		assert.GreaterOrEqual(t, estimated, actual, query)
		assert.Less(t, estimated, 2*actual, query)
	}
}

func TestCostModel_CountsMergedFieldsOnce(t *testing.T) {
	t.Parallel()
	estimateResponseBytes := func(fragmentCount int) int64 {
		query := `{ me { history(first: 100) { nodes { ` + strings.Repeat("... { id title metadata } ", fragmentCount) + ` } } } }`
		return prepareQuery(t, &operation.Request{Query: query}).Cost.ResponseBytes
	}
	assert.Equal(t, estimateResponseBytes(1), estimateResponseBytes(30))
}

func TestCostModel_ChargesWorkThatReturnsFewBytes(t *testing.T) {
	t.Parallel()
	for _, query := range []string{
		`{` + strings.Repeat(" __typename", 9000) + ` }`,
		`{ __typename }` + strings.Repeat(" ", 200_000),
		`{ __type(name: "Query") { name } }`,
		`{ me { a: history(first: 1) { totalCount } b: history(first: 1, after: "h1") { totalCount } } }`,
	} {
		assert.Greater(t, prepareQuery(t, &operation.Request{Query: query}).Cost.Work, int64(128<<10), "%.60s", query)
	}
}

func TestCostModel_AcceptsTypicalOperations(t *testing.T) {
	t.Parallel()
	schema := generated.NewExecutableSchema(generated.Config{}).Schema()
	ann := startServer(t).SignUp("ann")
	ann.FillHistory("title")
	ann.MustExecute(`{ me { teams { id name role members(first: 5) { totalCount nodes`+selectAllFields(schema, "Profile")+` } } } }`, nil)
	ann.MustExecute(`{ me { teams { id name role members { totalCount nodes { id username displayName online } } } } }`, nil)
	ann.MustExecute(`{ team(id: "acme")`+selectAllFields(schema, "Team")+` }`, nil)
	ann.MustExecute(`{ me`+selectAllFields(schema, "Account")+` complete(prefix: "a", limit: 50)`+selectAllFields(schema, "Suggestion")+` }`, nil)
	ann.MustExecute(introspection.Query, nil)

	// A client may send all of its operations as one document.
	files, err := filepath.Glob("../examples/operations/*.graphql")
	require.NoError(t, err)
	var allOperations strings.Builder
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		fmt.Fprintln(&allOperations, string(text))
	}
	for _, name := range []string{"HistoryChanged", "PresenceChanged"} {
		prepareQuery(t, &operation.Request{Query: allOperations.String(), OperationName: name})
	}
}
