package execution

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/graph"
	"github.com/foyer/foyer/graph/generated"
	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/httpapi/operation"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/metrics"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/testutil/graphtest"
)

// fixture is an Engine and a stock gqlgen executor, on resolvers and an @auth whose results are determined by seed.
type fixture struct {
	engine *Engine
	gqlgen *executor.Executor
	stub   graphtest.Stub
	seed   uint64

	mu    sync.Mutex
	calls []resolverCall
}

type resolverCall struct {
	Path      string
	Arguments []any
}

// outcome is everything that an execution produces, in a deterministic order.
type outcome struct {
	Data   string
	Errors []string
	Calls  []resolverCall
}

func newFixture() *fixture {
	f := new(fixture)
	for _, object := range reflect.ValueOf(&f.stub).Elem().Fields() {
		for _, resolver := range object.Fields() {
			resolver.Set(reflect.MakeFunc(resolver.Type(), func(in []reflect.Value) []reflect.Value { return f.resolveField(resolver.Type().Out(0), in) }))
		}
	}
	config := generated.Config{Resolvers: &f.stub, Directives: generated.DirectiveRoot{Auth: f.authorizeField}}
	schema := graph.Schema{ExecutableSchema: generated.NewExecutableSchema(config), PlanResolvers: generated.NewPlanResolvers(&config)}
	f.engine = NewEngine(schema, metrics.New(), slog.New(slog.DiscardHandler))
	f.gqlgen = executor.New(schema.ExecutableSchema)
	f.gqlgen.SetErrorPresenter(f.engine.presentError)
	f.gqlgen.SetRecoverFunc(graph.RecoverPanic)
	return f
}

func (f *fixture) resolveField(resultType reflect.Type, in []reflect.Value) []reflect.Value {
	ctx := in[0].Interface().(context.Context)
	field := graphql.GetFieldContext(ctx)
	call := resolverCall{Path: field.Path().String()}
	for _, argument := range in[len(in)-len(field.Field.Definition.Arguments):] {
		call.Arguments = append(call.Arguments, argument.Interface())
	}
	f.mu.Lock()
	f.calls = append(f.calls, call)
	f.mu.Unlock()

	rng := graphtest.NewFieldRand(ctx, f.seed)
	var err error
	switch rng.IntN(30) {
	case 0:
		panic("the resolver panicked")
	case 1:
		err = errors.New("the resolver failed")
	case 2:
		err = apierror.New(apierror.NotFound, "not found")
	}
	return []reflect.Value{graphtest.GenerateValue(rng, resultType), reflect.ValueOf(&err).Elem()}
}

// authorizeField rejects about one rule in ten, so that a wrong or missing argument changes some responses.
func (f *fixture) authorizeField(ctx context.Context, parent any, next graphql.Resolver, anonymous, session, owner, apiKey bool, scope *model.Scope) (any, error) {
	account, _ := parent.(*model.Account)
	rule, _ := json.Marshal([]any{f.seed, anonymous, session, owner, apiKey, scope, account != nil})
	if crc32.ChecksumIEEE(rule)%10 == 0 {
		return nil, apierror.New(apierror.Forbidden, "rejected by %s", rule)
	}
	return next(ctx)
}

func (f *fixture) collectOutcome(response *graphql.Response) outcome {
	result := outcome{Data: string(response.Data), Calls: f.calls}
	f.calls = nil
	for _, err := range response.Errors {
		encoded, _ := json.Marshal(err)
		result.Errors = append(result.Errors, string(encoded))
	}
	slices.Sort(result.Errors)
	slices.SortFunc(result.Calls, func(a, b resolverCall) int { return strings.Compare(a.Path, b.Path) })
	return result
}

func decodeRequest(t *testing.T, op graphtest.Operation) *operation.Request {
	t.Helper()
	query, _ := json.Marshal(op.Query)
	request, err := operation.DecodeJSON(fmt.Appendf(nil, `{"query": %s, "variables": %s}`, query, op.VariablesJSON), true)
	require.Nil(t, err, op)
	return request
}

func (f *fixture) prepareQuery(t *testing.T, query string) operation.Prepared {
	t.Helper()
	prepared, errs := f.engine.Prepare(t.Context(), new(quota.Ticket), &operation.Request{Query: query}, true)
	require.Empty(t, errs, query)
	return prepared
}

// executeWithGqlgen skips gqlgen's validation, which is slow and which prepared has passed.
func (f *fixture) executeWithGqlgen(ctx context.Context, prepared operation.Prepared) outcome {
	operationContext := NewOperationContext(prepared)
	operationContext.ResolverMiddleware = func(ctx context.Context, next graphql.Resolver) (any, error) { return next(ctx) }
	next, ctx := f.gqlgen.DispatchOperation(ctx, operationContext)
	return f.collectOutcome(next(ctx))
}

func newRequestContext(t *testing.T) context.Context {
	return auth.WithRequest(t.Context(), &auth.Request{ID: "request"})
}

// The data, the errors, and the calls of resolvers with their arguments must all be equal.
func TestExecute_MatchesGqlgen(t *testing.T) {
	f, ctx := newFixture(), newRequestContext(t)
	schema := f.engine.schema.Schema()
	var totalCount, completedCount, replayedCount, nestedCount int
	for _, root := range []*ast.Definition{schema.Query, schema.Mutation} {
		for _, field := range root.Fields {
			if strings.HasPrefix(field.Name, "__") {
				continue
			}
			operationCount := 20
			if field.Name == "me" || field.Name == "admin" { // the parents of most other resolvers
				operationCount = 300
			}
			for range operationCount {
				totalCount++
				f.seed = uint64(totalCount)
				op := graphtest.GenerateFieldOperation(schema, root, field, f.seed)
				prepared, errs := f.engine.Prepare(ctx, new(quota.Ticket), decodeRequest(t, op), true)
				if errs != nil {
					require.EqualValues(t, apierror.QueryTooComplex, errs[0].Extensions["code"], "%s: %s", errs, op)
					continue
				}
				buffer := new(bytes.Buffer)
				actual := f.collectOutcome(f.engine.Execute(ctx, prepared, nil, buffer))
				require.Equal(t, f.executeWithGqlgen(ctx, prepared), actual, "seed %d: %s", f.seed, op)

				if buffer.Len() > 0 {
					completedCount++
					nestedCount += min(len(actual.Calls)-1, 1)
				} else if prepared.Plan != nil && len(actual.Calls) > 0 {
					replayedCount++
				}
			}
		}
	}
	t.Logf("of %d operations, a plan completed %d (%d with nested resolvers) and replayed %d", totalCount, completedCount, nestedCount, replayedCount)
	assert.Greater(t, completedCount, totalCount/3)
	assert.Greater(t, nestedCount, totalCount/100)
	assert.Greater(t, replayedCount, totalCount/20)
}

func TestPrepare_PlansOnlyChainsOfResolvers(t *testing.T) {
	f := newFixture()
	for query, hasPlan := range map[string]bool{
		`{ complete(prefix: "a") { text highlights { start } } }`:                                           true,
		`{ me { id username history { nodes { ...F } } } } fragment F on HistoryEntry { __typename title }`: true,
		`{ me { history { totalCount } } me { history { nodes { title } } } }`:                              true,
		`{ admin { account(id: "a") { history { totalCount } } } }`:                                         true,
		`mutation { recordOperation(input: {documentId: "a", operation: "b"}) { entry { operatedAt } } }`:   true,
		`{ me { id } popular { text } }`:                                                                    false,
		`{ me { history { totalCount } friends { totalCount } } }`:                                          false,
		`{ me { a: history { totalCount } b: history { totalCount } } }`:                                    false,
		`{ me { sessions { place { __typename } } } }`:                                                      false,
		`{ admin { accounts { nodes { history { totalCount } } } } }`:                                       false,
		`query($v: Boolean! = true) { me { id @include(if: $v) } }`:                                         false,
		`{ __schema { description } }`:                                                                      false,
	} {
		assert.Equal(t, hasPlan, f.prepareQuery(t, query).Plan != nil, query)
	}
}

func TestExecute_ReportsMutationThatOutlastsContext(t *testing.T) {
	f := newFixture()
	f.seed = 1
	ctx, cancel := context.WithCancel(newRequestContext(t))
	callCount := 0
	f.stub.MutationResolver.Logout = func(ctx context.Context) (*model.ResultPayload, error) {
		callCount++
		cancel()
		return nil, ctx.Err()
	}
	prepared := f.prepareQuery(t, "mutation { logout { __typename } }")

	response := f.engine.Execute(ctx, prepared, nil, new(bytes.Buffer))
	require.NotNil(t, response, "nil would mean that the mutation did not start")
	require.Len(t, response.Errors, 1)
	assert.EqualValues(t, apierror.Unavailable, response.Errors[0].Extensions["code"])
	assert.Nil(t, f.engine.Execute(ctx, prepared, nil, new(bytes.Buffer)))
	assert.Equal(t, 1, callCount)
}
