package fastjson_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/graph/fastjson"
	"github.com/foyer/foyer/graph/fastjson/internal/testschema"
	"github.com/foyer/foyer/graph/generated"
	"github.com/foyer/foyer/internal/testutil/graphtest"
)

// fixture is a generated executor with its fastjson middleware.
type fixture struct {
	schema       graphql.ExecutableSchema
	middleware   graphql.FieldMiddleware
	resolverRoot reflect.Type
	documents    graphql.MapCache[*ast.QueryDocument] // a selection cache is valid for one syntax tree
}

func newFoyerFixture() fixture {
	return fixture{generated.NewExecutableSchema(generated.Config{}), generated.FastJSONMiddleware, reflect.TypeFor[generated.ResolverRoot](), graphql.MapCache[*ast.QueryDocument]{}}
}

var errDirective = errors.New("rejected by directive")

// newTestSchemaFixture returns a fixture in which every directive rejects its field.
func newTestSchemaFixture() fixture {
	rejectField := func(context.Context, any, graphql.Resolver) (any, error) { return nil, errDirective }
	config := testschema.Config{Directives: testschema.DirectiveRoot{Auth: rejectField, Redact: rejectField}}
	return fixture{testschema.NewExecutableSchema(config), testschema.FastJSONMiddleware, reflect.TypeFor[testschema.ResolverRoot](), graphql.MapCache[*ast.QueryDocument]{}}
}

// execute returns the data and the sorted error messages of op.
func (f fixture) execute(t *testing.T, op graphtest.Operation, middleware ...graphql.FieldMiddleware) (data string, errs []string) {
	t.Helper()
	params := &graphql.RawParams{Query: op.Query}
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(op.VariablesJSON, "{}")))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&params.Variables))
	exec := executor.New(f.schema)
	exec.SetQueryCache(f.documents)
	for _, m := range middleware {
		exec.AroundFields(m)
	}
	ctx := graphql.StartOperationTrace(t.Context())
	operation, validationErrors := exec.CreateOperationContext(ctx, params)
	require.Empty(t, validationErrors, op)
	next, ctx := exec.DispatchOperation(ctx, operation)
	response := next(ctx)
	for _, err := range response.Errors {
		errs = append(errs, err.Error())
	}
	slices.Sort(errs)
	return string(response.Data), errs
}

// newSelectionCacheMiddleware uses one root selection for all the executions of an operation.
func newSelectionCacheMiddleware() graphql.FieldMiddleware {
	var root *fastjson.Selection
	var once sync.Once
	return func(ctx context.Context, next graphql.Resolver) (any, error) {
		once.Do(func() { root = fastjson.NewSelection(graphql.GetOperationContext(ctx).Operation.SelectionSet) })
		return next(fastjson.WithSelectionCache(ctx, root))
	}
}

// newCountingMiddleware counts the fields that gqlgen executes.
func newCountingMiddleware(fieldCount *atomic.Int64) graphql.FieldMiddleware {
	return func(ctx context.Context, next graphql.Resolver) (any, error) {
		fieldCount.Add(1)
		return next(ctx)
	}
}

// comparisonStats are the totals of compareWithGqlgen.
type comparisonStats struct {
	gqlgenFieldCount, fastJSONFieldCount atomic.Int64 // the fields that gqlgen executed without and with fastjson
	nullViolationCount                   int
}

// compareWithGqlgen requires byte-identical responses with and without fastjson, for random
// operations on random data.
func compareWithGqlgen(t *testing.T, f fixture) *comparisonStats {
	t.Helper()
	stats := new(comparisonStats)
	for seed := range uint64(1000) {
		query := graphtest.GenerateOperation(f.schema.Schema(), seed)
		resolvers := newRandomResolvers(f.resolverRoot, seed)
		expected, expectedErrors := f.execute(t, query, newCountingMiddleware(&stats.gqlgenFieldCount), resolvers)
		actual, actualErrors := f.execute(t, query, newCountingMiddleware(&stats.fastJSONFieldCount), f.middleware, resolvers)
		require.Equal(t, expected, actual, "seed %d: %s", seed, query)
		require.Equal(t, expectedErrors, actualErrors, "seed %d: %s", seed, query)
		if strings.Contains(strings.Join(expectedErrors, ""), "non-null") {
			stats.nullViolationCount++
		}

		// The first execution fills the cache with other data, and so with other object types.
		cache := newSelectionCacheMiddleware()
		f.execute(t, query, cache, f.middleware, newRandomResolvers(f.resolverRoot, seed+1))
		for range 2 {
			actual, _ = f.execute(t, query, cache, f.middleware, resolvers)
			require.Equal(t, expected, actual, "with selection cache, seed %d: %s", seed, query)
		}
	}
	return stats
}

func TestMiddleware_MatchesGqlgen(t *testing.T) {
	stats := compareWithGqlgen(t, newFoyerFixture())
	assert.Positive(t, stats.nullViolationCount, "the data should exercise null propagation")
	assert.Less(t, stats.fastJSONFieldCount.Load(), stats.gqlgenFieldCount.Load()*2/3, "many fields should bypass gqlgen")
}

func TestMiddleware_MatchesGqlgenOnAbstractTypes(t *testing.T) {
	stats := compareWithGqlgen(t, newTestSchemaFixture())
	assert.Less(t, stats.fastJSONFieldCount.Load(), stats.gqlgenFieldCount.Load(), "some fields should bypass gqlgen")
}

func TestMiddleware_WritesHistoryPageWithoutGqlgen(t *testing.T) {
	f := newFoyerFixture()
	const query = `{ me { history {
		totalCount pageInfo { endCursor }
		nodes { __typename id documentId operation operatedAt title metadata }
	} } }`
	entryCount := 0
	for seed := range uint64(50) {
		var fieldCount atomic.Int64
		data, _ := f.execute(t, graphtest.Operation{Query: query}, newCountingMiddleware(&fieldCount), f.middleware, newRandomResolvers(f.resolverRoot, seed))
		assert.LessOrEqual(t, fieldCount.Load(), int64(2), "gqlgen should execute only me and history")
		entryCount += strings.Count(data, "HistoryEntry")
	}
	assert.Positive(t, entryCount)
}

// resolvePerson is a middleware that replaces the resolver of Query.person.
func resolvePerson(ctx context.Context, next graphql.Resolver) (any, error) {
	if !graphql.GetFieldContext(ctx).IsResolver {
		return next(ctx)
	}
	return &testschema.Person{Name: "Ann", Age: new(30), Salary: new(1000), Passport: &testschema.Passport{Number: "X1"}}, nil
}

func TestMiddleware_RunsDirectivesOfNonRootFields(t *testing.T) {
	f := newTestSchemaFixture()
	for _, c := range []struct{ name, selection, key string }{
		{"on the field definition", "salary", "salary"},
		{"on the field's type", "passport { number }", "passport"},
		{"in the query", "age @redact", "age"},
	} {
		t.Run(c.name, func(t *testing.T) {
			data, errs := f.execute(t, graphtest.Operation{Query: "{ person { name " + c.selection + " } }"}, f.middleware, resolvePerson)
			assert.JSONEq(t, `{"person":{"name":"Ann","`+c.key+`":null}}`, data)
			require.Len(t, errs, 1)
			assert.Contains(t, errs[0], errDirective.Error())
		})
	}
}

func TestCollectSelected_AppliesFragmentsOnAbstractTypes(t *testing.T) {
	var names []string
	collectNames := func(ctx context.Context, next graphql.Resolver) (any, error) {
		if graphql.GetFieldContext(ctx).IsResolver {
			fields := fastjson.CollectSelected(ctx, []string{"Person"})
			for i := range fields {
				names = append(names, fields[i].Name)
			}
		}
		return next(ctx)
	}
	const query = "{ person { ... on Named { name } ... on Entity { ... on Dog { weight } ... on Person { age } } } }"
	f := newTestSchemaFixture()
	data, _ := f.execute(t, graphtest.Operation{Query: query}, newSelectionCacheMiddleware(), f.middleware, collectNames, resolvePerson)
	assert.Equal(t, []string{"name", "age"}, names)
	assert.JSONEq(t, `{"person":{"name":"Ann","age":30}}`, data)
}
