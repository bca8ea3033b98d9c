package index

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A segment is merged with all smaller ones when their total size reaches 1/mergeRatio
	// of its own, which bounds both the segment count and write amplification. It is also
	// rewritten when 1/mergeRatio of its terms are tombstones.
	mergeRatio = 4
	// A merge of at most maxSyncMergeSize terms runs on the writer's goroutine. This is
	// backpressure: a stream of small writes cannot add segments faster than they merge.
	maxSyncMergeSize = 1024
)

// A merge rewrites the live terms of its source segments as one segment.
type merge struct {
	sources         []*segment
	weightSnapshots [][]float64 // of each source, when the merge was planned
	termCount       int         // including tombstones
}

// startMerges runs or starts every merge that the policy requires. The caller must hold x.writeMu.
func (x *Index) startMerges() {
	for m := x.planMerge(); m != nil; m = x.planMerge() {
		if m.termCount <= maxSyncMergeSize {
			x.commitMerge(m, m.buildSegment())
			continue
		}
		go func() {
			merged := m.buildSegment()
			x.writeMu.Lock()
			defer x.writeMu.Unlock()
			x.commitMerge(m, merged)
			x.startMerges()
		}()
	}
}

// planMerge selects the sources of the next merge and sets their activeMerge. It returns
// nil if no merge is required. The caller must hold x.writeMu.
func (x *Index) planMerge() *merge {
	// A new merge must be much smaller than every running one, which bounds the number
	// of concurrent merges and their memory.
	maxTermCount := math.MaxInt
	var candidates []*segment
	for _, s := range x.segments {
		if s.activeMerge == nil {
			candidates = append(candidates, s)
		} else {
			maxTermCount = min(maxTermCount, max(s.activeMerge.termCount/mergeRatio, maxSyncMergeSize))
		}
	}
	slices.SortFunc(candidates, func(a, b *segment) int { return cmp.Compare(a.termCount(), b.termCount()) })

	var m merge
	smallerTotal := 0 // the number of terms in candidates[:i]
	for i, s := range candidates {
		if smallerTotal+s.termCount() > maxTermCount {
			break
		}
		if tombstoneCount := s.termCount() - s.liveCount; max(smallerTotal, tombstoneCount)*mergeRatio >= s.termCount() {
			m.sources, m.termCount = candidates[:i+1], smallerTotal+s.termCount()
		}
		smallerTotal += s.termCount()
	}
	if m.sources == nil {
		return nil
	}
	for _, s := range m.sources {
		s.activeMerge = &m
		m.weightSnapshots = append(m.weightSnapshots, copyPreemptibly(s.weights, len(s.weights)))
	}
	return &m
}

// buildSegment builds the merged segment from the snapshots, so it needs no lock. It
// uses one core, leaving the others for queries.
func (m *merge) buildSegment() *segment {
	terms := make([]encodedTerm, 0, m.termCount)
	for i, s := range m.sources {
		for ordinal, weight := range m.weightSnapshots[i] {
			if weight != tombstone {
				terms = append(terms, encodedTerm{s.encodedRecordAt(uint32(ordinal)), weight})
			}
		}
	}
	return newSegment(terms, 1)
}

// commitMerge applies to merged the weight changes and deletions made since the snapshots,
// and then replaces m.sources with it. The caller must hold x.writeMu.
func (x *Index) commitMerge(m *merge, merged *segment) {
	var updates []weightUpdate
	for i, s := range m.sources {
		for ordinal, weight := range s.weights {
			if weight != m.weightSnapshots[i][ordinal] {
				updates = appendWeightUpdates(updates[:0], []*segment{merged}, s.recordAt(uint32(ordinal)).id, weight)
				applyWeightUpdates(updates)
			}
		}
	}
	segments := slices.DeleteFunc(slices.Clone(x.segments), func(s *segment) bool { return s.activeMerge == m })
	if merged.liveCount > 0 {
		segments = append(segments, merged)
	}
	x.commitWrite(nil, segments)
}
