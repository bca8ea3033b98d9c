package autocomplete

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store"
)

// computeExpectedCompletions is a brute-force oracle for getCompletions, for single-word texts.
func computeExpectedCompletions(weightByText map[string]float64, prefix string) (completions []string) {
	getMatchRank := func(text string) int { return min(len(text)-len(prefix), 1) }
	texts := slices.DeleteFunc(slices.Collect(maps.Keys(weightByText)), func(text string) bool { return !strings.HasPrefix(text, prefix) })
	slices.SortFunc(texts, func(a, b string) int {
		return cmp.Or(getMatchRank(a)-getMatchRank(b), cmp.Compare(weightByText[b], weightByText[a]), strings.Compare(a, b))
	})
	for _, text := range texts[:min(len(texts), maxLimit)] {
		completions = append(completions, fmt.Sprint(text, " ", weightByText[text]))
	}
	return completions
}

func TestSync_ReadsOwnWrites(t *testing.T) {
	t.Parallel()
	s := startService(t, redistest.StartCluster(t).URL(), nil)
	textGenerator, model := rapid.StringMatching(`[ab]{1,3}`), map[string]float64{}
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			if id := textGenerator.Draw(t, "text"); rapid.Bool().Draw(t, "isPut") {
				model[id] = float64(rapid.IntRange(0, 3).Draw(t, "weight"))
				putTerm(t, s, id, model[id])
			} else {
				delete(model, id)
				_, err := s.RemoveTerms(t.Context(), testCollection, nil, []string{id})
				require.NoError(t, err)
			}
			prefix := textGenerator.Draw(t, "prefix")
			require.Equal(t, computeExpectedCompletions(model, prefix), getCompletions(t, s, prefix))
		}
	})
}

func TestSync_ConvergesAfterConcurrentWrites(t *testing.T) {
	t.Parallel()
	url := redistest.StartNode(t).URL()
	services := []*Service{startService(t, url, nil), startService(t, url, nil)}
	var writers sync.WaitGroup
	for writer := range uint64(4) {
		writers.Go(func() {
			s, random := services[writer%2], rand.New(rand.NewPCG(1, writer))
			for range 150 {
				switch text := fmt.Sprint("t", random.IntN(30)); random.IntN(30) {
				case 0: // A concurrent replacement may supersede this one.
					_, _ = Import(t.Context(), s.deps.Terms, testCollection, newTestBatch(t, map[string]float64{text: 1}), true, nil)
				case 1, 2, 3, 4, 5:
					_, _ = s.RemoveTerms(t.Context(), testCollection, nil, []string{text})
				case 6, 7, 8, 9, 10:
					_ = s.deps.Terms.RecordPick(t.Context(), fmt.Sprint(random.Int()), testCollection, text) // The term may not exist.
				default:
					putTerm(t, s, text, float64(random.IntN(100)))
				}
			}
		})
	}
	writers.Wait()
	expected := getCompletions(t, startService(t, url, nil), "t")
	require.NotEmpty(t, expected)
	for _, s := range services {
		waitForCompletions(t, s, "t", expected...)
	}
}

func TestSync_RebuildsAfterStreamGap(t *testing.T) {
	t.Parallel()
	redis := redistest.StartNode(t)
	writer, reader := startService(t, redis.URL(), nil), startService(t, redis.URL(), nil)
	putTerm(t, writer, "gone", 1)
	waitForCompletions(t, reader, "g", "gone 1")

	// Locking the collection suspends its synchronization.
	syncMu := &reader.getCollections()[testCollection].mu
	syncMu.Lock()
	_, err := writer.RemoveTerms(t.Context(), testCollection, nil, []string{"gone"})
	require.NoError(t, err)
	putTerm(t, writer, "gap", 2)
	putTerm(t, writer, "good", 3)
	require.EqualValues(t, 3, redis.Client().XTrimMaxLen(t.Context(), "foyer:{terms}:changes:default", 1).Val())
	assert.Equal(t, []string{"gone 1"}, getCompletions(t, reader, "g"))
	syncMu.Unlock()
	waitForCompletions(t, reader, "g", "good 3", "gap 2")
}

func TestSync_RebuildsAfterRedisRestore(t *testing.T) {
	t.Parallel()
	redis := redistest.StartNode(t)
	first, second := startService(t, redis.URL(), nil), startService(t, redis.URL(), nil)
	putTerm(t, first, "saved", 1)
	require.NoError(t, redis.Client().Save(t.Context()).Err())
	putTerm(t, first, "saved", 5)
	putTerm(t, first, "since", 2)
	waitForCompletions(t, second, "s", "saved 5", "since 2")

	redis.Stop()
	assert.Equal(t, []string{"saved 5", "since 2"}, getCompletions(t, second, "s"))
	redis.Start()
	putTerm(t, startService(t, redis.URL(), nil), "soon", 3)
	waitForCompletions(t, first, "s", "soon 3", "saved 1")
	waitForCompletions(t, second, "s", "soon 3", "saved 1")
}

func TestPopularity_HalvesIn30DaysAndSurvivesReplacement(t *testing.T) {
	t.Parallel()
	var elapsedDays atomic.Int64
	s := startService(t, redistest.StartNode(t).URL(), func() time.Time { return time.Unix(1_800_000_000+elapsedDays.Load()*24*60*60, 0) })
	putTerm(t, s, "redis", 10)
	putTerm(t, s, "rust", 10)
	require.NoError(t, s.ConfigureCollection(t.Context(), testCollection, "", new(8.0)))
	for _, id := range []string{"redis", "redis", "rust"} {
		require.NoError(t, s.deps.Terms.RecordPick(t.Context(), "ann", testCollection, id))
	}
	waitForCompletions(t, s, "r", "redis 18", "rust 18")

	elapsedDays.Add(30)
	waitForCompletions(t, s, "r", "redis 14", "rust 14")
	require.NoError(t, s.deps.Terms.RecordPick(t.Context(), "ann", testCollection, "redis"))
	_, err := Import(t.Context(), s.deps.Terms, testCollection, newTestBatch(t, map[string]float64{"redis": 1, "ruby": 12}), true, nil)
	require.NoError(t, err)
	putTerm(t, s, "rust", 0)
	waitForCompletions(t, s, "r", "redis 13", "ruby 12", "rust 0")

	prunedCount, err := s.deps.Prune(t.Context(), testCollection, nil, 12.5, false)
	require.NoError(t, err)
	assert.Equal(t, 2, prunedCount)
	waitForCompletions(t, s, "r", "redis 13")
}

func TestImport_ReplacesAtomically(t *testing.T) {
	t.Parallel()
	s := startService(t, redistest.StartNode(t).URL(), nil)
	putTerm(t, s, "t", 1)
	replacement := map[string]float64{}
	for i := range 2 * store.MaxListedTerms {
		replacement[fmt.Sprint("t", i)] = float64(i)
	}
	var importer sync.WaitGroup
	defer importer.Wait()
	importer.Go(func() {
		_, err := Import(t.Context(), s.deps.Terms, testCollection, newTestBatch(t, replacement), true, nil)
		assert.NoError(t, err)
	})
	for deadline := time.Now().Add(waitTimeout); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if actual := getCompletions(t, s, "t"); !slices.Equal(actual, []string{"t 1"}) {
			require.Equal(t, computeExpectedCompletions(replacement, "t"), actual)
			return
		}
	}
	t.Fatal("timed out waiting for the replacement")
}

func TestWaitForIndexLoad_BlocksWhileLoadLeaseIsHeld(t *testing.T) {
	termStore := openStore(t, redistest.StartNode(t).URL(), nil).Terms
	termStore.WithLoadLease(t.Context(), testCollection, func() {
		require.Eventually(t, func() bool {
			isLoading, _ := termStore.IsLoading(t.Context(), testCollection)
			return isLoading
		}, waitTimeout, time.Millisecond)
		ctx, cancel := context.WithTimeout(t.Context(), 6*pollInterval)
		defer cancel()
		assert.Error(t, WaitForIndexLoad(ctx, termStore, testCollection), "WaitForIndexLoad returned while the load lease was held")
	})
	assert.NoError(t, WaitForIndexLoad(t.Context(), termStore, testCollection))
}
