package index

import (
	"sync"

	"github.com/foyer/foyer/internal/search/form"
)

// An encodedTerm is the input of newSegment.
type encodedTerm struct {
	record string
	weight float64
}

// A termBatch is a sequence of encoded terms. Unlike a slice of them, it has no per-term
// pointers for the garbage collector to scan.
type termBatch struct {
	records    string
	endOffsets []int // in records
	weights    []float64
}

type termEncoder struct {
	analyzer form.Analyzer
	buf      []byte
}

var termEncoderPool = sync.Pool{New: func() any { return new(termEncoder) }}

func encodeTerms(terms []Term) termBatch {
	e := termEncoderPool.Get().(*termEncoder)
	defer termEncoderPool.Put(e)
	batch := termBatch{endOffsets: make([]int, len(terms)), weights: make([]float64, len(terms))}
	e.buf = e.buf[:0]
	for i, t := range terms {
		e.buf = appendRecord(e.buf, t, &e.analyzer)
		batch.endOffsets[i], batch.weights[i] = len(e.buf), clampWeight(t.Weight)
	}
	batch.records = string(e.buf)
	return batch
}

func concatBatches(batches ...termBatch) []encodedTerm {
	termCount := 0
	for _, batch := range batches {
		termCount += len(batch.weights)
	}
	terms := make([]encodedTerm, 0, termCount)
	for _, batch := range batches {
		start := 0
		for i, end := range batch.endOffsets {
			terms, start = append(terms, encodedTerm{batch.records[start:end], batch.weights[i]}), end
		}
	}
	return terms
}
