package index

// The max tree of a keyTable is an implicit segment tree, with fan-out blockSize, for
// range maximum queries. Its leaves are the keys. A block of level 0 covers blockSize
// keys, a block of level 1 covers blockSize blocks of level 0, and so on.
// keyTable.maxTree[level][i] is the highest rank under block i of that level.
const (
	blockSize = 8
	leafLevel = -1
)

// A rank orders the terms of a segment: by descending weight, then by ascending ordinal.
type rank struct {
	weight  float64
	ordinal uint32
}

func (r rank) ranksBefore(other rank) bool {
	return r.weight > other.weight || r.weight == other.weight && r.ordinal < other.ordinal
}

// lowestLiveRank ranks before tombstones only.
var lowestLiveRank = rank{weight: 0, ordinal: maxOrdinal}

// levelLen returns the number of keys or blocks at level.
func (t *keyTable) levelLen(level int) int {
	if level == leafLevel {
		return len(t.keys)
	}
	return len(t.maxTree[level])
}

// rankAt returns the rank of key or block i at level.
func (t *keyTable) rankAt(level, i int, weights []float64) rank {
	if level == leafLevel {
		ordinal := t.keys[i].ordinal()
		return rank{weights[ordinal], ordinal}
	}
	return t.maxTree[level][i]
}

// childRange returns the half-open range of a block's children at level-1.
func (t *keyTable) childRange(level, blockIndex int) (lo, hi int) {
	lo = blockIndex * blockSize
	return lo, min(lo+blockSize, t.levelLen(level-1))
}

// computeBlockMax returns the highest rank among a block's children.
func (t *keyTable) computeBlockMax(level, blockIndex int, weights []float64) rank {
	lo, hi := t.childRange(level, blockIndex)
	highest := t.rankAt(level-1, lo, weights)
	for i := lo + 1; i < hi; i++ {
		if r := t.rankAt(level-1, i, weights); r.ranksBefore(highest) {
			highest = r
		}
	}
	return highest
}

func (t *keyTable) buildMaxTree(weights []float64) {
	for level := 0; t.levelLen(level-1) > blockSize; level++ {
		blocks := make([]rank, (t.levelLen(level-1)+blockSize-1)/blockSize)
		for i := range blocks {
			blocks[i] = t.computeBlockMax(level, i, weights)
		}
		t.maxTree = append(t.maxTree, blocks)
	}
}

// updateMaxTree recomputes the ancestors of t.keys[keyIndex] after its term's weight has changed.
func (t *keyTable) updateMaxTree(keyIndex int, weights []float64) {
	updated := t.rankAt(leafLevel, keyIndex, weights)
	i := keyIndex
	for level, blocks := range t.maxTree {
		i /= blockSize
		if blocks[i].ordinal != updated.ordinal && !updated.ranksBefore(blocks[i]) {
			return
		}
		blocks[i] = t.computeBlockMax(level, i, weights)
	}
}

// findNextLiveKey returns the index of the first key at or after i whose term is not a
// tombstone, or an index >= len(t.keys). It skips a block of tombstones in one step.
func (t *keyTable) findNextLiveKey(i int, weights []float64) int {
	for i < len(t.keys) && weights[t.keys[i].ordinal()] == tombstone {
		step := 1
		for _, blocks := range t.maxTree {
			keysPerBlock := step * blockSize
			if i%keysPerBlock != 0 || blocks[i/keysPerBlock].weight != tombstone {
				break
			}
			step = keysPerBlock
		}
		i += step
	}
	return i
}
