package responsecache

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/cachehint"
)

const (
	testRequest  = `{"query":"{ popular { text } }"}`
	testResponse = `{"data":{"popular":[]}}`
)

// resolver stands for the resolver of one root field.
type resolver func(context.Context)

func newCacheableResolver(version *atomic.Uint64, onHit func()) resolver {
	return func(ctx context.Context) { cachehint.MarkCacheable(ctx, version, version.Load(), onHit) }
}

// collectValidators runs resolvers concurrently, as the executor does for a query.
func collectValidators(resolvers ...resolver) *Collector {
	collector := new(Collector)
	var group sync.WaitGroup
	for _, resolve := range resolvers {
		group.Go(func() {
			collector.InterceptRootField(context.Background(), func(ctx context.Context) graphql.Marshaler {
				resolve(ctx)
				return graphql.Null
			})
		})
	}
	group.Wait()
	return collector
}

// setTwice calls MaybeSet often enough to pass the admission filter.
func setTwice(cache *Cache, key Key, body []byte, resolvers ...resolver) {
	for range 2 {
		cache.MaybeSet(key, collectValidators(resolvers...), []string{"popular"}, body)
	}
}

func newCacheWithKey() (*Cache, Key) {
	cache := New()
	return cache, cache.NewKey(http.MethodPost, []byte(testRequest))
}

func TestMaybeSet_AdmitsOnSecondOccurrence(t *testing.T) {
	cache, key := newCacheWithKey()
	collector := collectValidators(newCacheableResolver(new(atomic.Uint64), nil))

	cache.MaybeSet(key, collector, []string{"popular"}, []byte(testResponse))
	assert.Nil(t, cache.Get(key))

	cache.MaybeSet(key, collector, []string{"popular"}, []byte(testResponse))
	entry := cache.Get(key)
	require.NotNil(t, entry)
	assert.Equal(t, testResponse, string(entry.Body))
	assert.Equal(t, []string{"popular"}, entry.RootFields)
}

func TestMaybeSet_RequiresEveryRootFieldToBeCacheable(t *testing.T) {
	var version atomic.Uint64
	resolveCacheable, resolveUnmarked := newCacheableResolver(&version, nil), func(context.Context) {}
	resolveStale := func(ctx context.Context) { cachehint.MarkCacheable(ctx, &version, version.Load()+1, nil) }
	for name, resolvers := range map[string][]resolver{
		"no root field":          nil,
		"unmarked field":         {resolveUnmarked},
		"cacheable and unmarked": {resolveCacheable, resolveUnmarked},
		"cacheable and stale":    {resolveCacheable, resolveStale},
	} {
		t.Run(name, func(t *testing.T) {
			cache, key := newCacheWithKey()
			setTwice(cache, key, []byte(testResponse), resolvers...)
			_, isStored := cache.entries.GetIfPresent(key.hash)
			assert.False(t, isStored)
		})
	}
}

func TestMaybeSet_EnforcesSizeLimits(t *testing.T) {
	for name, testCase := range map[string]struct {
		requestBytes, responseBytes int
		isCached                    bool
	}{
		"both at the limit":  {maxRequestBytes, maxResponseBytes, true},
		"request too large":  {maxRequestBytes + 1, 1, false},
		"response too large": {1, maxResponseBytes + 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			cache := New()
			key := cache.NewKey(http.MethodPost, make([]byte, testCase.requestBytes))
			setTwice(cache, key, make([]byte, testCase.responseBytes), newCacheableResolver(new(atomic.Uint64), nil))
			assert.Equal(t, testCase.isCached, cache.Get(key) != nil)
		})
	}
}

func TestMaybeSet_CopiesRequestAndBody(t *testing.T) {
	cache := New()
	request, body := []byte(testRequest), []byte(testResponse)
	setTwice(cache, cache.NewKey(http.MethodPost, request), body, newCacheableResolver(new(atomic.Uint64), nil))
	clear(request) // The handler's buffers are pooled.
	clear(body)

	entry := cache.Get(cache.NewKey(http.MethodPost, []byte(testRequest)))
	require.NotNil(t, entry)
	assert.Equal(t, testResponse, string(entry.Body))
}

func TestMaybeSet_EvictsAboveCapacity(t *testing.T) {
	cache, body := New(), make([]byte, maxResponseBytes)
	cacheable := newCacheableResolver(new(atomic.Uint64), nil)
	const maxEntries = capacityBytes / maxResponseBytes
	for n := range maxEntries + 100 {
		setTwice(cache, cache.NewKey(http.MethodPost, fmt.Append(nil, n)), body, cacheable)
	}
	cache.entries.CleanUp()
	assert.LessOrEqual(t, cache.entries.EstimatedSize(), maxEntries)
	assert.Greater(t, cache.entries.EstimatedSize(), maxEntries/2)
}

func TestGet_ComparesMethodAndRequest(t *testing.T) {
	cache, key := newCacheWithKey()
	setTwice(cache, key, []byte(testResponse), newCacheableResolver(new(atomic.Uint64), nil))
	require.NotNil(t, cache.Get(key))

	assert.Nil(t, cache.Get(cache.NewKey(http.MethodGet, key.request)), "different method")
	assert.Nil(t, cache.Get(Key{key.hash, key.method, bytes.ToUpper(key.request)}), "hash collision")
}

func TestGet_MissesAfterAnyVersionChanges(t *testing.T) {
	const fieldCount = 5 // more than fit inline or on the stack
	for changedIndex := range fieldCount {
		cache, key := newCacheWithKey()
		var versions [fieldCount]atomic.Uint64
		var resolvers []resolver
		for i := range versions {
			resolvers = append(resolvers, newCacheableResolver(&versions[i], nil))
		}
		setTwice(cache, key, []byte("old"), resolvers...)
		require.NotNil(t, cache.Get(key))

		versions[changedIndex].Add(1)
		assert.Nil(t, cache.Get(key), "version %d changed", changedIndex)

		// The key is still in the admission filter, so one execution replaces the entry.
		cache.MaybeSet(key, collectValidators(resolvers...), nil, []byte("new"))
		entry := cache.Get(key)
		require.NotNil(t, entry)
		assert.Equal(t, "new", string(entry.Body))
	}
}

func TestGet_CallsOnHitOnlyForHits(t *testing.T) {
	cache, key := newCacheWithKey()
	var versions [2]atomic.Uint64
	var hitCounts [2]int
	setTwice(cache, key, []byte(testResponse),
		newCacheableResolver(&versions[0], func() { hitCounts[0]++ }),
		newCacheableResolver(&versions[1], func() { hitCounts[1]++ }))
	assert.Zero(t, hitCounts)

	cache.Get(key)
	assert.Equal(t, [2]int{1, 1}, hitCounts)

	versions[1].Add(1)
	cache.Get(key)
	assert.Equal(t, [2]int{1, 1}, hitCounts)
}

func TestGet_DoesNotAllocate(t *testing.T) {
	cache, key := newCacheWithKey()
	setTwice(cache, key, []byte(testResponse), newCacheableResolver(new(atomic.Uint64), nil))
	require.NotNil(t, cache.Get(key))
	assert.Zero(t, testing.AllocsPerRun(1000, func() { cache.Get(cache.NewKey(key.method, key.request)) }))
}
