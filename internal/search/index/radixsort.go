package index

import (
	"encoding/binary"
	"slices"
)

const (
	// abbreviatedKeyLen is the number of leading bytes of a string in its abbreviated key.
	abbreviatedKeyLen = 8
	// maxAbbreviatedOffset is the length of a shared prefix from which whole strings are compared,
	// which is faster for a repetitive text.
	maxAbbreviatedOffset = 64
	// maxInsertionSortLen is the largest bucket for which radixSort uses an insertion sort.
	maxInsertionSortLen = 64
)

// A sortItem represents a string during a sort. Its abbreviated key decides most
// comparisons without reading the string, which would be a CPU cache miss.
type sortItem struct {
	abbreviatedKey uint64
	value          uint64 // identifies the string to the caller
}

// abbreviateKey returns the first abbreviatedKeyLen bytes of s, zero-padded, as an
// integer with the same ordering.
func abbreviateKey(s string) uint64 {
	if len(s) >= abbreviatedKeyLen {
		return binary.BigEndian.Uint64([]byte(s[:abbreviatedKeyLen]))
	}
	var buf [abbreviatedKeyLen]byte
	copy(buf[:], s)
	return binary.BigEndian.Uint64(buf[:])
}

// byteAt returns byte i of the item's string. i must be less than abbreviatedKeyLen.
func (s sortItem) byteAt(i int) byte {
	return byte(s.abbreviatedKey >> (8 * (abbreviatedKeyLen - 1 - i)))
}

// A sortOrder reads the strings of sortItems.
type sortOrder struct {
	// abbreviate returns the abbreviated key of a string from offset, which does not exceed its length.
	abbreviate func(value uint64, offset int) uint64
	// compare orders any strings, and compareTies those that are equal up to a zero byte or their end.
	compare, compareTies func(a, b uint64) int
}

// sortItemsConcurrently sorts items, which are abbreviated from offset 0, on up to workerCount goroutines.
func (o sortOrder) sortItemsConcurrently(items []sortItem, workerCount int) {
	if workerCount == 1 {
		o.sortItems(items, 0)
		return
	}
	var buckets [][]sortItem
	partitionItems(0, items, func(bucket []sortItem) { buckets = append(buckets, bucket) })
	runTasks(workerCount, len(buckets), func(_, i int) { o.sortItems(buckets[i], 0) })
}

// sortItems sorts items, whose strings share their first offset bytes and are abbreviated from there.
func (o sortOrder) sortItems(items []sortItem, offset int) {
	radixSort(0, items)
	for len(items) > 0 {
		shared, runLen := items[0].abbreviatedKey, 1
		for runLen < len(items) && items[runLen].abbreviatedKey == shared {
			runLen++
		}
		run := items[:runLen]
		switch items = items[runLen:]; {
		case runLen == 1:
		case run[0].byteAt(abbreviatedKeyLen-1) == 0:
			slices.SortFunc(run, func(a, b sortItem) int { return o.compareTies(a.value, b.value) })
		case offset >= maxAbbreviatedOffset:
			slices.SortFunc(run, func(a, b sortItem) int { return o.compare(a.value, b.value) })
		default:
			for i := range run {
				run[i].abbreviatedKey = o.abbreviate(run[i].value, offset+abbreviatedKeyLen)
			}
			o.sortItems(run, offset+abbreviatedKeyLen)
			for i := range run {
				run[i].abbreviatedKey = shared
			}
		}
	}
}

// radixSort sorts items by abbreviated key, of which the first depth bytes are equal. It is an
// in-place MSD radix sort (American flag sort), with an insertion sort for small buckets.
func radixSort(depth int, items []sortItem) {
	if depth == abbreviatedKeyLen {
		return
	}
	if len(items) <= maxInsertionSortLen {
		for i, item := range items {
			for ; i > 0 && items[i-1].abbreviatedKey > item.abbreviatedKey; i-- {
				items[i] = items[i-1]
			}
			items[i] = item
		}
		return
	}
	partitionItems(depth, items, func(bucket []sortItem) { radixSort(depth+1, bucket) })
}

// partitionItems orders items by their byte at depth, and calls visit for each bucket of several items.
func partitionItems(depth int, items []sortItem, visit func(bucket []sortItem)) {
	var nextIndexes, bucketEnds [256]int
	for _, item := range items {
		bucketEnds[item.byteAt(depth)]++
	}
	for bucket := 1; bucket < len(bucketEnds); bucket++ {
		nextIndexes[bucket] = bucketEnds[bucket-1]
		bucketEnds[bucket] += bucketEnds[bucket-1]
	}
	start := 0
	for bucket, end := range bucketEnds {
		for i := nextIndexes[bucket]; i < end; i++ {
			item := items[i]
			for target := item.byteAt(depth); int(target) != bucket; target = item.byteAt(depth) {
				item, items[nextIndexes[target]] = items[nextIndexes[target]], item
				nextIndexes[target]++
			}
			items[i] = item
		}
		if end-start > 1 {
			visit(items[start:end])
		}
		start = end
	}
}
