package index

// A topK selects the k highest-ranked distinct terms in a set of key ranges of one
// segment, by branch and bound on the max tree.
//
// The maximum of a block that lies entirely within a range is itself a match, so it
// becomes a candidate immediately and raises the threshold. Only blocks that still
// reach the threshold are expanded, from the top level down: about k per level.
type topK struct {
	candidates    []candidate // in rank order
	k             int
	threshold     rank // the rank of the k-th candidate, or lowestLiveRank while there are fewer
	weights       []float64
	pendingBlocks [][]pendingBlock // by level
	// pendingKeys are read together at the end, so that their cache misses overlap.
	pendingKeys []pendingKeys
	leaves      []candidate // scratch buffer
}

type candidate struct {
	rank
	kind Kind
}

// A pendingBlock is a max tree block that may have to be expanded.
type pendingBlock struct {
	table *keyTable
	index int
	kind  Kind
}

// pendingKeys is a range of keys within one block.
type pendingKeys struct {
	keys     []key
	blockMax *rank // nil if the table has no blocks
	kind     Kind
}

func (top *topK) reset(weights []float64, k int) {
	top.candidates, top.k, top.threshold, top.weights = top.candidates[:0], k, lowestLiveRank, weights
}

// addRange adds the keys of node as matches of the given kind. Call selectCandidates
// after the last range.
func (top *topK) addRange(table *keyTable, node trieNode, kind Kind) {
	for len(top.pendingBlocks) < len(table.maxTree) {
		top.pendingBlocks = append(top.pendingBlocks, nil)
	}
	top.decomposeRange(table, leafLevel, node.lo, node.hi, kind)
}

// decomposeRange covers [lo, hi) at level with the largest blocks that fit in it, and scans them.
func (top *topK) decomposeRange(table *keyTable, level, lo, hi int, kind Kind) {
	parentLo, parentHi := (lo+blockSize-1)/blockSize, hi/blockSize
	if parentLo >= parentHi || level+1 == len(table.maxTree) {
		top.scanRange(table, level, lo, hi, kind)
		return
	}
	top.decomposeRange(table, level+1, parentLo, parentHi, kind)
	top.scanRange(table, level, lo, parentLo*blockSize, kind)
	top.scanRange(table, level, parentHi*blockSize, hi, kind)
}

// scanRange inserts the rank of each block in [lo, hi) that reaches the threshold, and queues
// those blocks for expansion. At leafLevel it only queues the keys.
func (top *topK) scanRange(table *keyTable, level, lo, hi int, kind Kind) {
	if level == leafLevel {
		for ; lo < hi; lo += blockSize - lo%blockSize {
			pending := pendingKeys{table.keys[lo:min(hi, lo+blockSize-lo%blockSize)], nil, kind}
			if len(table.maxTree) > 0 {
				pending.blockMax = &table.maxTree[0][lo/blockSize]
			}
			top.pendingKeys = append(top.pendingKeys, pending)
		}
		return
	}
	for i, r := range table.maxTree[level][lo:hi] {
		if !top.threshold.ranksBefore(r) {
			top.insertCandidate(r, kind)
			top.pendingBlocks[level] = append(top.pendingBlocks[level], pendingBlock{table, lo + i, kind})
		}
	}
}

// scanPendingKeys inserts the rank of each pending key that reaches the threshold.
func (top *topK) scanPendingKeys() {
	leaves := top.leaves[:0]
	for _, pending := range top.pendingKeys {
		if pending.blockMax != nil && top.threshold.ranksBefore(*pending.blockMax) {
			continue
		}
		for _, k := range pending.keys {
			leaves = append(leaves, candidate{rank{ordinal: k.ordinal()}, pending.kind})
		}
	}
	for i := range leaves {
		leaves[i].weight = top.weights[leaves[i].ordinal]
	}
	for _, leaf := range leaves {
		if !top.threshold.ranksBefore(leaf.rank) {
			top.insertCandidate(leaf.rank, leaf.kind)
		}
	}
	clear(top.pendingKeys) // a pooled topK must not retain a segment
	top.leaves, top.pendingKeys = leaves, top.pendingKeys[:0]
}

// selectCandidates expands up to maxExpandedBlocks pending blocks, and returns the top
// k candidates in rank order.
func (top *topK) selectCandidates() []candidate {
	budget := maxExpandedBlocks
	for level := len(top.pendingBlocks) - 1; level >= 0; level-- {
		for _, block := range top.pendingBlocks[level] {
			if !top.threshold.ranksBefore(block.table.maxTree[level][block.index]) && budget.tryConsume() {
				lo, hi := block.table.childRange(level, block.index)
				top.scanRange(block.table, level-1, lo, hi, block.kind)
			}
		}
		clear(top.pendingBlocks[level]) // a pooled topK must not retain a segment
		top.pendingBlocks[level] = top.pendingBlocks[level][:0]
	}
	top.scanPendingKeys()
	return top.candidates
}

// insertCandidate inserts r, which must not rank after the threshold. If the term is
// already a candidate, it keeps the lower Kind.
func (top *topK) insertCandidate(r rank, kind Kind) {
	i := len(top.candidates)
	for i > 0 && r.ranksBefore(top.candidates[i-1].rank) {
		i--
	}
	if i > 0 && top.candidates[i-1].ordinal == r.ordinal {
		top.candidates[i-1].kind = min(top.candidates[i-1].kind, kind)
		return
	}
	if len(top.candidates) < top.k {
		top.candidates = append(top.candidates, candidate{})
	}
	copy(top.candidates[i+1:], top.candidates[i:])
	top.candidates[i] = candidate{r, kind}
	if len(top.candidates) == top.k {
		top.threshold = top.candidates[top.k-1].rank
	}
}
