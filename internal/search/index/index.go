// Package index is an in-memory index of terms that returns the top k completions
// of a prefix. docs/matching.md specifies the matching rules.
//
// An [Index] is a short list of segments, as in Lucene or an LSM tree. Each Put
// adds a segment, and a size-tiered policy merges them (merge.go). Only the
// weights in a segment are mutable; a deleted term gets a tombstone weight.
//
// A segment (segment.go) contains:
//
//   - The encoded records of its terms, in one string (record.go). A record includes
//     the normalized forms of the text and the aliases; see package form.
//   - One key table per kind of form (key.go, keytable.go, trie.go). Like a sparse suffix array,
//     it is a sorted array of offsets to the word starts in those forms, so the keys
//     that share a prefix are contiguous and the table can be traversed as a trie.
//   - For each key table, a segment tree over the weights that answers range maximum
//     queries (maxtree.go).
//
// A search runs one stage per tier (search.go, stages.go), until its slots are full.
// Contiguous input from a word start, with or without a typo, maps to exact key ranges
// (walker.go, typo.go), whose top k terms the max tree selects (topk.go). Other input is
// a pattern (pattern.go). Key ranges only narrow its candidates (postings.go, sound.go),
// which are verified in rank order (scanner.go).
//
// A [List] applies the scanner alone, for sequences that are too small or short-lived to index.
package index

import (
	"slices"
	"sync"
)

// Term is an entry of an [Index].
type Term struct {
	ID      string
	Text    string
	Weight  float64 // a negative or NaN weight is stored as 0
	Aliases []string
	Payload string // opaque
}

// Index is a set of terms, keyed by ID. It is safe for concurrent use, and a write is
// visible as soon as its method returns. The zero value is an empty index.
//
// Returned strings are substrings of a segment's records. Clone any that are
// retained, or they prevent the whole segment from being garbage collected.
type Index struct {
	// writeMu serializes writers, so its holder may read all state without mu. A writer
	// locks mu only to apply updates that it has prepared, which keeps reader stalls short.
	writeMu  sync.Mutex
	mu       sync.RWMutex
	segments []*segment // an ID is live in at most one segment
}

// Put inserts terms, replacing any existing terms with the same IDs.
func (x *Index) Put(terms ...Term) {
	if len(terms) == 0 {
		return
	}
	added := newSegment(concatBatches(encodeTerms(terms)), 1)

	x.writeMu.Lock()
	defer x.writeMu.Unlock()
	var deletions []weightUpdate
	for _, t := range terms {
		deletions = appendWeightUpdates(deletions, x.segments, t.ID, tombstone)
	}
	x.commitWrite(deletions, append(slices.Clip(x.segments), added))
	x.startMerges()
}

// Remove deletes the terms with the given IDs. Unknown IDs are ignored.
func (x *Index) Remove(ids ...string) {
	x.writeMu.Lock()
	defer x.writeMu.Unlock()
	var deletions []weightUpdate
	for _, id := range ids {
		deletions = appendWeightUpdates(deletions, x.segments, id, tombstone)
	}
	x.commitWrite(deletions, x.segments)
	x.startMerges()
}

// SetWeight sets the weight of the term with the given ID. An unknown ID is ignored.
func (x *Index) SetWeight(id string, weight float64) {
	x.writeMu.Lock()
	defer x.writeMu.Unlock()
	var buf [16]weightUpdate
	x.commitWrite(appendWeightUpdates(buf[:0], x.segments, id, clampWeight(weight)), x.segments)
}

// Get returns the term with the given ID, and whether it exists.
func (x *Index) Get(id string) (Term, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	s, ordinal := findTerm(x.segments, id)
	if s == nil {
		return Term{}, false
	}
	r := s.recordAt(ordinal)
	return Term{ID: r.id, Text: r.text, Weight: s.weights[ordinal], Aliases: r.decodeAliases(), Payload: r.payload}, true
}

// Len returns the number of terms.
func (x *Index) Len() (termCount int) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, s := range x.segments {
		termCount += s.liveCount
	}
	return termCount
}

// commitWrite applies updates and replaces x.segments, atomically for readers.
// The caller must hold x.writeMu.
func (x *Index) commitWrite(updates []weightUpdate, segments []*segment) {
	x.mu.Lock()
	defer x.mu.Unlock()
	applyWeightUpdates(updates)
	x.segments = segments
}

// findTerm returns the segment in which id is live and the term's ordinal in it.
// The segment is nil if id is not found.
func findTerm(segments []*segment, id string) (s *segment, ordinal uint32) {
	for _, s := range segments {
		if ordinal, ok := s.findOrdinal(id); ok {
			return s, ordinal
		}
	}
	return nil, 0
}

// clampWeight returns 0 if weight is negative or NaN, and otherwise weight.
func clampWeight(weight float64) float64 {
	if weight > 0 {
		return weight
	}
	return 0
}
