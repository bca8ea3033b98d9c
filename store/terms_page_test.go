package store

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestReadPage_ReturnsEveryTermThatOutlastsTheScan(t *testing.T) {
	t.Parallel()
	// The limit makes the larger collections hash tables, and leaves the others listpacks.
	f := newFixture(t, redistest.StartNode(t, "hash-max-listpack-entries 16").URL())
	ctx, collectionCount := t.Context(), 0
	rapid.Check(t, func(t *rapid.T) {
		collectionCount++
		collection, termCount := fmt.Sprint("c", collectionCount), 0
		addTerms := func(count int) (ids []string) {
			changes := make([]TermChange, count)
			for i := range changes {
				termCount++
				changes[i] = TermChange{ID: fmt.Sprint("t", termCount), Text: "text"}
				ids = append(ids, changes[i].ID)
			}
			_, err := f.Terms.Put(ctx, collection, changes, nil)
			require.NoError(t, err)
			return ids
		}
		expectedIDs, hasWrites := addTerms(rapid.IntRange(1, 80).Draw(t, "termCount")), rapid.Bool().Draw(t, "hasWrites")

		var actualIDs []string
		for page := (TermPage{HasMore: true}); page.HasMore; {
			limit := rapid.IntRange(1, 30).Draw(t, "limit")
			var err error
			page, err = f.Terms.ReadPage(ctx, collection, page.End, limit)
			require.NoError(t, err)
			require.LessOrEqual(t, len(page.Terms), limit)
			require.True(t, len(page.Terms) == limit || !page.HasMore, "only the last page is short")
			for _, term := range page.Terms {
				actualIDs = append(actualIDs, term.ID)
			}
			if hasWrites && len(actualIDs) < 80 && len(page.Terms) > 0 {
				_, err = f.Terms.Remove(ctx, collection, actualIDs[len(actualIDs)-rapid.IntRange(1, len(page.Terms)).Draw(t, "removedCount"):])
				require.NoError(t, err)
				addTerms(rapid.IntRange(1, 8).Draw(t, "addedCount"))
			}
		}
		if hasWrites {
			require.Subset(t, actualIDs, expectedIDs)
		} else {
			require.ElementsMatch(t, expectedIDs, actualIDs)
		}
	})
}

func BenchmarkReadPage(b *testing.B) {
	for _, termCount := range []int{10_000, 10_000_000} {
		b.Run(fmt.Sprint("terms=", termCount), func(b *testing.B) {
			f, changes := newFixture(b, redistest.StartNode(b).URL()), make([]TermChange, 10_000)
			for offset := 0; offset < termCount; offset += len(changes) {
				for i := range changes {
					changes[i] = TermChange{ID: fmt.Sprint(offset + i), Text: "text"}
				}
				_, err := f.Terms.Put(b.Context(), DefaultCollection, changes, nil)
				require.NoError(b, err)
			}
			var page TermPage
			for b.Loop() {
				var err error
				page, err = f.Terms.ReadPage(b.Context(), DefaultCollection, page.End, 100)
				require.NoError(b, err)
				if !page.HasMore {
					page = TermPage{}
				}
			}
		})
	}
}
