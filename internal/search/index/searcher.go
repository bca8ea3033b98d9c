package index

import (
	"slices"
	"sync"

	"github.com/foyer/foyer/internal/search/form"
)

// A searcher is the reusable state of one search.
type searcher struct {
	limit    int
	prefix   prefix
	analyzer form.Analyzer // has the prefix as its input
	results  []Hit
	// verifyBudgets is parallel to the indexes, and shared by the stages.
	verifyBudgets []stepBudget

	// The state of the current stage.
	patterns   []pattern // parsed on first use
	source     int
	segment    *segment
	walker     walker
	scanner    scanner
	record     record // the candidate that is being verified
	topK       topK
	postings   []*wordPostings // of the current segment
	prefetched byte            // the sink of reads whose only purpose is to overlap cache misses
	candidates candidateSet
	hits       []Hit // of all segments so far
	order      []*Hit
}

var searcherPool = sync.Pool{New: func() any { return new(searcher) }}

func acquireSearcher(q Query) *searcher {
	s := searcherPool.Get().(*searcher)
	s.limit = q.Limit
	s.prefix.parse(q.Prefix, &s.analyzer)
	return s
}

// release returns s to the pool, where it must not retain a segment.
func (s *searcher) release() {
	clear(s.results)
	s.results, s.verifyBudgets = s.results[:0], s.verifyBudgets[:0]
	s.segment, s.topK.weights, s.walker.table, s.scanner.singleKeyTable.records = nil, nil, nil, ""
	s.record = record{}
	searcherPool.Put(s)
}

// runStage fills the free slots of s.results. searchSegment must append to s.hits enough of the
// first matches of s.segment, in the order of compare, to fill them.
func (s *searcher) runStage(indexes []*Index, searchSegment func(*searcher), compare func(a, b *Hit) int) {
	if len(s.results) >= s.limit {
		return
	}
	s.patterns = nil
	for i, x := range indexes {
		if s.source, s.walker.budget = i, maxWalkSteps; i == len(s.verifyBudgets) {
			s.verifyBudgets = append(s.verifyBudgets, maxVerifySteps)
		}
		x.mu.RLock()
		for _, s.segment = range x.segments {
			s.topK.reset(s.segment.weights, s.limit)
			searchSegment(s)
		}
		x.mu.RUnlock()
	}

	s.order = s.order[:0]
	for i := range s.hits {
		s.order = append(s.order, &s.hits[i])
	}
	slices.SortFunc(s.order, compare)
	for _, hit := range s.order {
		if len(s.results) < s.limit && !s.hasResult(hit.ID) {
			s.results = append(s.results, *hit)
		}
	}
	clear(s.order)
	clear(s.hits)
	s.hits = s.hits[:0]
}

func (s *searcher) hasResult(id string) bool {
	for i := range s.results {
		if s.results[i].ID == id {
			return true
		}
	}
	return false
}

func (s *searcher) appendHit(r *record, weight float64, tier Tier, kind Kind) {
	s.hits = append(s.hits, Hit{r.id, r.text, r.payload, weight, tier, kind, s.source, r.folded, s.prefix.raw})
}
