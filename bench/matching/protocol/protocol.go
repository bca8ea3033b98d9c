// Package protocol defines the gob messages between bench/matching and its workers.
//
// A worker writes one [Build] to its standard output. It then answers each []string of
// prefixes on its standard input with a parallel []Search.
package protocol

import "time"

// Limit is the number of hits that each search requests.
const Limit = 10

// Build contains the measurements of building an index.
type Build struct {
	Duration  time.Duration
	HeapBytes uint64 // the growth of the live heap
}

// Search contains the measurements of one search.
type Search struct {
	Duration time.Duration
	// LastTier is the last tier that the search evaluated: 2 if tiers 1 and 2 returned Limit
	// hits, 4 if tiers 1 to 3 returned none, and otherwise 3.
	LastTier int
}
