package index

import (
	"iter"
	"math"
	"slices"
)

// A candidateSet is a union of intersections of posting lists, in one segment.
type candidateSet struct {
	ranks []rank // may have duplicates

	// The current intersection. marks[ordinal] is 0 for a term that is not in it, and
	// otherwise 1 plus the keys of the term that intersectIfCheaper has counted.
	ordinals []uint32
	marks    []uint8
}

func (c *candidateSet) addKeys(keys []key, weights []float64) {
	for _, k := range keys {
		c.addTerm(k.ordinal(), weights)
	}
}

func (c *candidateSet) addTerm(ordinal uint32, weights []float64) {
	if weights[ordinal] != tombstone {
		c.ranks = append(c.ranks, rank{weights[ordinal], ordinal})
	}
}

// startIntersection starts with the terms that have any key in r.
func (c *candidateSet) startIntersection(r requirement, termCount int) {
	if len(c.marks) < termCount {
		c.marks = make([]uint8, termCount)
	}
	for _, list := range r.lists {
		for _, keys := range list.ranges {
			for _, k := range keys {
				if c.marks[k.ordinal()] == 0 {
					c.marks[k.ordinal()], c.ordinals = 1, append(c.ordinals, k.ordinal())
				}
			}
		}
	}
}

// intersectIfCheaper removes the terms that do not satisfy r, unless its keys take longer to count than the terms to verify.
func (c *candidateSet) intersectIfCheaper(r requirement) {
	if r.countKeys() >= keysPerVerification*len(c.ordinals) {
		return
	}
	marks := c.marks
	for _, list := range r.lists {
		for _, keys := range list.ranges {
			for _, k := range keys {
				if mark := &marks[k.ordinal()]; *mark != 0 && *mark < math.MaxUint8 {
					*mark++
				}
			}
		}
	}
	c.ordinals = slices.DeleteFunc(c.ordinals, func(ordinal uint32) bool {
		isRemoved := int(c.marks[ordinal]) <= r.minCount
		if c.marks[ordinal] = 1; isRemoved {
			c.marks[ordinal] = 0
		}
		return isRemoved
	})
}

// finishIntersection adds the current intersection to the set.
func (c *candidateSet) finishIntersection(weights []float64) {
	for _, ordinal := range c.ordinals {
		c.marks[ordinal] = 0
		c.addTerm(ordinal, weights)
	}
	c.ordinals = c.ordinals[:0]
}

// drain empties the set, and yields its distinct terms in rank order. It uses a binary heap,
// because most callers stop after the first few.
func (c *candidateSet) drain() iter.Seq[rank] {
	return func(yield func(rank) bool) {
		heap := c.ranks
		c.ranks = c.ranks[:0]
		for i := len(heap)/2 - 1; i >= 0; i-- {
			siftDown(heap, i)
		}
		for previous := (rank{weight: tombstone}); len(heap) > 0; {
			if heap[0] != previous && !yield(heap[0]) {
				return
			}
			previous, heap[0] = heap[0], heap[len(heap)-1]
			heap = heap[:len(heap)-1]
			siftDown(heap, 0)
		}
	}
}

func siftDown(heap []rank, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].ranksBefore(heap[child]) {
			child++
		}
		if !heap[child].ranksBefore(heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}
