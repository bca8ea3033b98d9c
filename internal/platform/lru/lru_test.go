package lru

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestCache_EvictsLeastRecentlyUsedOfAllCaches(t *testing.T) {
	type modelEntry struct {
		cacheIndex, key, sizeBytes int
		value                      *int
	}
	rapid.Check(t, func(t *rapid.T) {
		const maxBytes = 10
		budget := NewBudget(maxBytes)
		caches := []*Cache[int, *int]{NewCache[int, *int](budget), NewCache[int, *int](budget)}
		var model, evicted []modelEntry // the most recently used first
		sumBytes := func() (total int) {
			for _, e := range model {
				total += e.sizeBytes
			}
			return total
		}
		t.Repeat(map[string]func(*rapid.T){
			"use": func(t *rapid.T) {
				used := modelEntry{cacheIndex: rapid.IntRange(0, 1).Draw(t, "cache"), key: rapid.IntRange(0, 3).Draw(t, "key"), value: new(int)}
				newValue := used.value
				if i := slices.IndexFunc(model, func(e modelEntry) bool { return e.cacheIndex == used.cacheIndex && e.key == used.key }); i >= 0 {
					used = model[i]
					model = slices.Delete(model, i, i+1)
				}
				cache := caches[used.cacheIndex]
				require.Same(t, used.value, cache.GetOrAdd(used.key, func() (int, *int) { return used.key, newValue }))
				isResized := rapid.Bool().Draw(t, "isResized")
				if isResized {
					used.sizeBytes = rapid.IntRange(0, maxBytes+2).Draw(t, "size")
					cache.SetSize(used.key, used.value, used.sizeBytes)
				}
				for model = slices.Insert(model, 0, used); isResized && sumBytes() > maxBytes && len(model) > 1; model = model[:len(model)-1] {
					evicted = append(evicted, model[len(model)-1])
				}
			},
			"": func(t *rapid.T) {
				for _, e := range evicted {
					caches[e.cacheIndex].SetSize(e.key, e.value, maxBytes) // It must have no effect.
					value, _ := caches[e.cacheIndex].Peek(e.key)
					require.NotSame(t, e.value, value)
				}
				for _, e := range model {
					value, _ := caches[e.cacheIndex].Peek(e.key)
					require.Same(t, e.value, value)
				}
				require.Equal(t, sumBytes(), budget.UsedBytes())
				require.Equal(t, len(evicted), budget.EvictionCount())
			},
		})
	})
}

func TestCache_PutReplacesAndRemoveReleases(t *testing.T) {
	budget := NewBudget(10)
	cache := NewCache[string, int](budget)
	cache.Put("a", 1, 2)
	cache.Put("a", 2, 4)
	cache.Put("b", 3, 4)
	value, _ := cache.Get("a")
	require.Equal(t, 2, value)

	cache.Put("c", 4, 5)
	_, isCached := cache.Get("b")
	require.False(t, isCached, "Get marked a as used")
	cache.Remove("a")
	_, isCached = cache.Get("a")
	require.False(t, isCached)
	require.Equal(t, 5, budget.UsedBytes())
}
