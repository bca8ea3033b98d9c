package graph

import (
	"context"
	"slices"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/internal/platform/quota"
)

// requestCache memoizes reads, so that the aliases of a field in one request share them.
type requestCache struct {
	repeatedFields []string
	budget         quota.ScanBudget

	mu       sync.Mutex
	mutation *graphql.RootFieldContext // the root field that results are valid for; nil in a query
	results  map[cacheKey]any          // each a func() (T, error)
}

type cacheKey struct{ name, userID string }

type requestCacheKey struct{}

// WithRequestCache returns the context for executing an operation. repeatedFields are the schema
// coordinates, such as Account.history, of the fields that the operation selects more than once.
func WithRequestCache(ctx context.Context, repeatedFields []string) context.Context {
	if len(repeatedFields) == 0 {
		return ctx
	}
	return context.WithValue(ctx, requestCacheKey{}, &requestCache{repeatedFields: repeatedFields})
}

func getRequestCache(ctx context.Context) *requestCache {
	cache, _ := ctx.Value(requestCacheKey{}).(*requestCache)
	return cache
}

// isRepeated reports whether the operation selects the field with this coordinate more than once.
func isRepeated(ctx context.Context, coordinate string) bool {
	cache := getRequestCache(ctx)
	return cache != nil && slices.Contains(cache.repeatedFields, coordinate)
}

// getScanBudget returns the budget that the request's list fields share.
func getScanBudget(ctx context.Context) *quota.ScanBudget {
	if cache := getRequestCache(ctx); cache != nil {
		return &cache.budget
	}
	return new(quota.ScanBudget)
}

// loadOnce memoizes load by name and userID. The cache is cleared for each root
// field of a mutation, which must observe the writes of the preceding ones.
func loadOnce[T any](ctx context.Context, name, userID string, load func() (T, error)) (T, error) {
	cache := getRequestCache(ctx)
	if cache == nil {
		return load()
	}
	var mutation *graphql.RootFieldContext
	if graphql.GetOperationContext(ctx).Operation.Operation == ast.Mutation {
		mutation = graphql.GetRootFieldContext(ctx)
	}

	cache.mu.Lock()
	if cache.results == nil || cache.mutation != mutation {
		cache.mutation, cache.results = mutation, map[cacheKey]any{}
	}
	key := cacheKey{name, userID}
	getResult, ok := cache.results[key].(func() (T, error))
	if !ok {
		getResult = sync.OnceValues(load)
		cache.results[key] = getResult
	}
	cache.mu.Unlock()
	return getResult()
}
