package index

import (
	"runtime"
	"sync"
)

// Builder bulk-loads a new [Index], which is faster than calling [Index.Put]
// repeatedly. It is safe for concurrent use.
type Builder struct {
	mu      sync.Mutex
	batches []termBatch
}

// NewBuilder returns an empty Builder.
func NewBuilder() *Builder { return &Builder{} }

// Add copies terms into b. If an ID occurs more than once, the last term wins.
func (b *Builder) Add(terms ...Term) {
	batch := encodeTerms(terms)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.batches = append(b.batches, batch)
}

// Build returns an Index of the added terms, and resets b. It uses every core.
func (b *Builder) Build() *Index { return b.BuildWithWorkers(runtime.GOMAXPROCS(0)) }

// BuildWithWorkers is [Builder.Build] on workerCount goroutines, which must be at least 1.
func (b *Builder) BuildWithWorkers(workerCount int) *Index {
	b.mu.Lock()
	terms := concatBatches(b.batches...)
	b.batches = nil
	b.mu.Unlock()
	return &Index{segments: []*segment{newSegment(terms, workerCount)}}
}
