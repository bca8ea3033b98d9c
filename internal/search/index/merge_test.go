package index

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommitMerge_PreservesConcurrentWrites(t *testing.T) {
	x := buildIndex(newTerm("unchanged", 1), newTerm("updated", 2), newTerm("removed", 3), newTerm("replaced", 4))
	x.segments = append(x.segments, newSegment(concatBatches(encodeTerms([]Term{newTerm("other", 0)})), 1))
	m := x.planMerge()
	require.Len(t, m.sources, 2)

	x.SetWeight("updated", 9)
	x.Remove("removed")
	x.Put(newTerm("REPLACED", 5))
	x.commitMerge(m, m.buildSegment())

	assert.Equal(t, []string{"updated", "REPLACED", "unchanged", "other"}, getHitTexts(x.ListTopByWeight(9)))
	assert.Equal(t, 4, x.Len())
}

func TestRemove_ReleasesEmptySegments(t *testing.T) {
	var x Index
	var ids []string
	for i := range 3 * maxSyncMergeSize {
		ids = append(ids, fmt.Sprint(i))
		x.Put(newTerm(ids[i], 0))
	}
	x.Remove(ids...)
	waitForMerges(t, &x)
	assert.Empty(t, x.segments)
}
