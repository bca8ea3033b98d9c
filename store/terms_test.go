package store

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTerms_WritesAppearInChangeStream(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, terms, cursor := t.Context(), f.Terms, InitialCursor
		assertChanges := func(scope ChangeScope, termCount int, ids ...string) {
			t.Helper()
			changes := mustSucceed(terms.ReadChanges(ctx, "docs", cursor))(t)
			assert.Equal(t, []any{scope, termCount, ids, changes.Head}, []any{changes.Scope, changes.TermCount, changes.IDs, changes.Cursor})
			cursor = changes.Cursor
		}
		assert.Equal(t, InitialCursor, mustSucceed(terms.ReadChanges(ctx, DefaultCollection, cursor))(t).Head)

		counts := mustSucceed(terms.Put(ctx, "docs", []TermChange{{ID: "a", Text: "A", Weight: new(5.0), Aliases: []string{"x"}}, {ID: "b", Text: "B"}, {ID: "c", Text: "C"}}, nil))(t)
		assert.Equal(t, TermCounts{Added: 3}, counts)
		assertChanges(ChangedTerms, 3, "a", "b", "c")
		counts = mustSucceed(terms.Put(ctx, "docs", []TermChange{{ID: "a", Payload: "{}"}, {ID: "missing", Payload: "{}"}}, nil))(t)
		assert.Equal(t, TermCounts{Updated: 1}, counts)
		assertChanges(ChangedTerms, 3, "a", "missing")

		require.NoError(t, terms.RecordPick(ctx, "ann", "docs", "b"))
		assert.ErrorIs(t, terms.RecordPick(ctx, "ann", "docs", "missing"), ErrTermNotFound)
		assertChanges(ChangedWeights, 3, "b")
		assert.Equal(t, []Term{
			{ID: "a", Text: "A", Weight: 5, Aliases: []string{"x"}, Payload: "{}"},
			{ID: "b", Text: "B", Popularity: PopularityScore{Weight: 1, Day: terms.Today()}},
			{ID: "missing"},
		}, mustSucceed(terms.Get(ctx, "docs", []string{"a", "b", "missing"}))(t))

		assert.Equal(t, 1, mustSucceed(terms.Prune(ctx, "docs", 0.75, true))(t))
		assertChanges(ChangedWeights, 3)
		assert.Equal(t, 1, mustSucceed(terms.Prune(ctx, "docs", 0.75, false))(t))
		assertChanges(ChangedTerms, 2, "c")
		assert.Equal(t, 0, mustSucceed(terms.Remove(ctx, "docs", []string{"missing"}))(t))
		assert.Equal(t, 1, mustSucceed(terms.Remove(ctx, "docs", []string{"a"}))(t))
		assertChanges(ChangedTerms, 1, "a")

		counts = mustSucceed(terms.Replace(ctx, "docs", []TermChange{{ID: "d", Text: "D"}}, nil))(t)
		assert.Equal(t, TermCounts{Added: 1, Removed: 1}, counts)
		assertChanges(ChangedAll, 1)
		require.NoError(t, terms.Scan(ctx, "docs", func(page []Term) { assert.Equal(t, []Term{{ID: "d", Text: "D"}}, page) }))
		assert.Empty(t, f.listPersistentKeys(t, sharedKeyspace.popularityKey("docs")))

		require.NoError(t, terms.AddMisses(ctx, "docs", []Miss{{"x", 1}, {"y", 2}}))
		assert.Equal(t, []StoredMiss{{Miss{"y", 2}, f.now()}, {Miss{"x", 1}, f.now()}}, mustSucceed(terms.ListMisses(ctx, "docs"))(t))
		require.NoError(t, terms.DeleteCollection(ctx, "docs"))
		assert.ElementsMatch(t, []string{sharedKeyspace.picksKey("ann", terms.Today()), dailyPicksKey("ann", terms.Today())}, f.listPersistentKeys(t, "*"))
		assertAllErrors(t, ErrCollectionNotFound, map[string]error{
			"ReadChanges":      getError(terms.ReadChanges(ctx, "docs", cursor)),
			"Remove":           getError(terms.Remove(ctx, "docs", []string{"d"})),
			"Prune":            getError(terms.Prune(ctx, "docs", 1, false)),
			"Scan":             terms.Scan(ctx, "docs", nil),
			"RecordPick":       terms.RecordPick(ctx, "ann", "docs", "d"),
			"AddMisses":        terms.AddMisses(ctx, "docs", []Miss{{"x", 1}}),
			"DeleteCollection": terms.DeleteCollection(ctx, "docs"),
		})
	})
}

func TestReplace_IsSupersededByLaterReplacement(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		_, err := f.Terms.Replace(ctx, "docs", []TermChange{{ID: "first", Text: "First"}}, func(int) {
			assert.NoError(t, getError(f.Terms.Replace(ctx, "docs", []TermChange{{ID: "second", Text: "Second"}}, nil)))
		})
		assert.ErrorIs(t, err, ErrSuperseded)
		assert.Equal(t, "Second", mustSucceed(f.Terms.Get(ctx, "docs", []string{"second"}))(t)[0].Text)
	})
}

func TestTerms_EnforcesCollectionAndMissLimits(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		for i := range maxCollections {
			require.NoError(t, f.Terms.ConfigureCollection(ctx, strconv.Itoa(i), "", nil))
		}
		changes := []TermChange{{ID: "a", Text: "A"}}
		assertAllErrors(t, ErrTooManyCollections, map[string]error{
			"ConfigureCollection": f.Terms.ConfigureCollection(ctx, "other", "", nil),
			"Put":                 getError(f.Terms.Put(ctx, "other", changes, nil)),
			"Replace":             getError(f.Terms.Replace(ctx, "other", changes, nil)),
		})

		misses := make([]Miss, 2*MaxMisses+1)
		for i := range misses {
			misses[i] = Miss{strconv.Itoa(i), i + 1}
		}
		require.NoError(t, f.Terms.AddMisses(ctx, "0", misses))
		assert.Len(t, mustSucceed(f.Terms.ListMisses(ctx, "0"))(t), MaxMisses)
		assert.EqualValues(t, MaxMisses, f.db.Direct().ZCard(ctx, sharedKeyspace.missTimesKey("0")).Val())
	})
}

func TestWithLoadLease_IsVisibleOnlyDuringLoad(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		isLoading := func() bool { return mustSucceed(f.Terms.IsLoading(t.Context(), "docs"))(t) }
		f.Terms.WithLoadLease(t.Context(), "docs", func() { waitUntil(t, "the lease is stored", isLoading) })
		assert.False(t, isLoading())
	})
}

func TestCollectionID_IsStableForRecordWithoutFirstCursor(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		require.NoError(t, f.db.Direct().HSet(ctx, sharedKeyspace.collectionsKey(), "docs", "1-0 1-0 1 2.5 0-0 48").Err())
		for range 2 {
			mustSucceed(f.Terms.Put(ctx, "docs", []TermChange{{ID: "a", Text: "A"}}, nil))(t)
			collection := mustSucceed(f.Terms.GetCollection(ctx, "docs"))(t)
			assert.Equal(t, []any{"docs", true, 2.5}, []any{collection.ID, collection.Public, collection.PickWeight})
		}
	})
}
