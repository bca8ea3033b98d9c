package extsort_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/platform/extsort"
)

func TestSorter_MatchesInMemorySort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOfN(rapid.String(), 1, 200).Draw(t, "items")
		sorter := extsort.New(rapid.IntRange(1, 1000).Draw(t, "maxBufferBytes"))
		defer sorter.Close()
		for _, item := range items {
			require.NoError(t, sorter.Add(item))
		}
		var actual []string
		for item, err := range sorter.Sorted() {
			require.NoError(t, err)
			actual = append(actual, item)
		}
		require.Equal(t, slices.Sorted(slices.Values(items)), actual)
	})
}
