package store

import (
	"cmp"
	"errors"
	"slices"
)

var errNoFreePosition = errors.New("earlier imports left no free position at this time: import the files as one")

// A plannedEntry is the net effect of the imported operations on one document.
type plannedEntry struct {
	PastOperation
	index    int     // of the latest of those operations
	position float64 // 0 if there is no free one
	isStored bool    // whether the document has a stored entry
}

// An anchor is the position of a stored entry, with the latest time at or below it. Unlike the entries' own
// times, which clock skew can disorder, those of anchors are sorted.
type anchor struct {
	position float64
	millis   int64
}

// planHistoryImport returns the entries to write, newest first, so that each is directly below the stored ones
// that are at least as new. Entries above all stored ones get the integers after lastPosition, as if they had
// been recorded. The others get fractional positions between their stored neighbors.
func planHistoryImport(stored []HistoryEntry, operations []PastOperation, limit int, lastPosition float64) []plannedEntry {
	anchors := make([]anchor, len(stored)+1) // newest first, and then the zero anchor
	for i, entry := range slices.Backward(stored) {
		anchors[i] = anchor{entry.Position, max(entry.OperatedAt.UnixMilli(), anchors[i+1].millis)}
	}
	entries, isReplaced := mergeOperations(stored, operations)
	keptCount, end := 0, 0
	for i := 0; i < len(anchors) && keptCount < limit; i++ {
		start := end
		for end < len(entries) && keptCount < limit && entries[end].OperatedAt.UnixMilli() > anchors[i].millis {
			end, keptCount = end+1, keptCount+1
		}
		if i > 0 {
			interpolatePositions(entries[start:end], anchors[i], anchors[i-1])
		} else {
			for rank := range end {
				entries[rank].position = lastPosition + float64(end-rank)
			}
		}
		if i < len(stored) && !isReplaced[stored[i].DocumentID] {
			keptCount++
		}
	}
	return entries[:end]
}

// mergeOperations returns one entry for each document that has operations newer than its stored entry,
// newest first, and the set of those documents.
func mergeOperations(stored []HistoryEntry, operations []PastOperation) (entries []plannedEntry, isReplaced map[string]bool) {
	storedMillis := make(map[string]int64, len(stored))
	for _, entry := range stored {
		storedMillis[entry.DocumentID] = entry.OperatedAt.UnixMilli()
	}
	isReplaced = map[string]bool{}
	entryIndexes := make(map[string]int, len(operations))
	for i, op := range slices.Backward(operations) {
		millis, isStored := storedMillis[op.DocumentID]
		if op.OperatedAt.UnixMilli() <= millis {
			continue
		}
		if isStored {
			isReplaced[op.DocumentID] = true
		}
		if entryIndex, ok := entryIndexes[op.DocumentID]; ok {
			later := &entries[entryIndex]
			later.Title, later.Metadata, later.TeamID = cmp.Or(later.Title, op.Title), cmp.Or(later.Metadata, op.Metadata), cmp.Or(later.TeamID, op.TeamID)
			continue
		}
		entryIndexes[op.DocumentID] = len(entries)
		entries = append(entries, plannedEntry{PastOperation: op, index: i, isStored: isStored})
	}
	return entries, isReplaced
}

// interpolatePositions gives entries, which are newest first, distinct positions between two anchors.
//
// A position is mostly proportional to the time, so that a later import finds room wherever time has passed:
// even spacing would exhaust a float64 in a few imports. The rank separates equal times, and gets more
// weight if the interval is too narrow.
func interpolatePositions(entries []plannedEntry, lower, upper anchor) {
	for _, rankWeight := range []float64{0.001, 1} {
		previous, isDistinct := upper.position, true
		for i := range entries {
			timeFraction := float64(entries[i].OperatedAt.UnixMilli()-lower.millis) / float64(upper.millis-lower.millis+1)
			rankFraction := float64(len(entries)-i) / float64(len(entries)+1)
			position := lower.position + (upper.position-lower.position)*((1-rankWeight)*timeFraction+rankWeight*rankFraction)
			if position > lower.position && position < previous {
				entries[i].position, previous = position, position
			} else {
				entries[i].position, isDistinct = 0, false
			}
		}
		if isDistinct {
			return
		}
	}
}
