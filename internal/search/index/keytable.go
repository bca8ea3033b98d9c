package index

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/search/form"
)

// A keyTable is an array of keys sorted by their text, which is traversed as a byte-wise
// trie. The upper levels of the trie are materialized as branches. Below them it is
// implicit, and a child is found by binary search.
type keyTable struct {
	records string // segment.records
	keys    []key

	// branches is in breadth-first order, starting with the root and ending with a sentinel. The
	// children of branches[i] are branches[branches[i].firstChild:branches[i+1].firstChild].
	branches []branch
	labels   []byte // labels[i] is the byte on the edge that leads to branches[i]

	maxTree        [][]rank         // see maxtree.go
	firstRuneIndex []firstRuneEntry // sorted; see typo.go

	// These are set only in a table of Sound forms.
	soundFilter soundFilter
	nextLetters []form.LetterSet // parallel to branches: the letters that can start the next code
}

// A branch is a materialized trie node. firstKey indexes keys, and firstChild indexes branches.
type branch struct {
	firstKey, firstChild uint32
	nextLabels           labelFilter // of its children, materialized or not
}

// A labelFilter is a Bloom filter of bytes, with one hash function. It rejects most failing
// steps of a walk without reading a key, which would be two CPU cache misses.
type labelFilter uint32

// newLabelFilter returns the filter of one byte. A terminator, a space and the markers have bits of their own.
func newLabelFilter(label byte) labelFilter {
	switch {
	case label == terminator[0]:
		return 1
	case label <= ' ':
		return 2
	}
	return 4 << (label % 30)
}

// maxImplicitKeys is the key count up to which a node's children are not materialized.
const maxImplicitKeys = 8

// A trieNode is the range keys[lo:hi], whose texts share their first depth bytes.
type trieNode struct {
	lo, hi, depth int
	branchIndex   int // noBranch if the node is not materialized
}

const noBranch = -1

var emptyNode = trieNode{branchIndex: noBranch}

func (n trieNode) isEmpty() bool { return n.lo == n.hi }

// buildIndexes sorts t.keys, and builds the max tree, the branches and, depending on id,
// the first-rune index or the sound filter. It overwrites scratch, which may be nil, and returns it or a larger buffer.
func (t *keyTable) buildIndexes(id tableID, weights []float64, scratch []sortItem) []sortItem {
	if len(t.keys) == 0 {
		return scratch
	}
	// Until they are sorted, the keys are in the order of the records, which is faster to read.
	if id == innerSoundTable {
		t.soundFilter = t.buildSoundFilter(minInnerMatchLen)
	} else if slices.Contains(soundTableIDs[:], id) {
		t.soundFilter = t.buildSoundFilter(0)
	}
	items := scratch[:0]
	if cap(items) < len(t.keys) {
		// slices.Grow would zero the memory without preemption points, so a concurrent
		// stop-the-world GC phase would stall every request until it finished.
		items = make([]sortItem, 0, len(t.keys))
	}
	for _, k := range t.keys {
		items = append(items, sortItem{t.abbreviateKeyText(uint64(k), 0), uint64(k)})
	}
	sortOrder{t.abbreviateKeyText, t.compareKeys, cmp.Compare[uint64]}.sortItems(items, 0)
	for i, item := range items {
		t.keys[i] = key(item.value)
	}
	t.buildMaxTree(weights)
	if len(t.keys) > maxImplicitKeys {
		bounds := t.buildBranches(items)
		if slices.Contains(soundTableIDs[:], id) {
			t.buildNextLetters(items, bounds)
		}
		if id == textTable || id == wordTable {
			t.buildFirstRuneIndex(items)
		}
	}
	return items
}

// branchBounds is the end of the keys of a branch, and its depth.
type branchBounds struct{ hi, depth uint32 }

// buildBranches materializes the trie from the sorted items, to a depth of at most abbreviatedKeyLen.
func (t *keyTable) buildBranches(items []sortItem) []branchBounds {
	branches, labels, bounds := []branch{{}}, []byte{0}, []branchBounds{{hi: uint32(len(items))}}
	for i := 0; i < len(branches); i++ {
		branches[i].firstChild = uint32(len(branches))
		lo, hi, depth := branches[i].firstKey, bounds[i].hi, bounds[i].depth
		if depth == abbreviatedKeyLen {
			branches[i].nextLabels = math.MaxUint32
			continue
		}
		for _, item := range items[lo:hi] {
			branches[i].nextLabels |= newLabelFilter(item.byteAt(int(depth)))
		}
		if hi-lo <= maxImplicitKeys || depth > 0 && labels[i] == terminator[0] {
			continue
		}
		for lo < hi {
			label, childHi := items[lo].byteAt(int(depth)), lo+1
			for childHi < hi && items[childHi].byteAt(int(depth)) == label {
				childHi++
			}
			branches = appendPreemptibly(branches, branch{firstKey: lo})
			labels = appendPreemptibly(labels, label)
			bounds = appendPreemptibly(bounds, branchBounds{childHi, depth + 1})
			lo = childHi
		}
	}
	t.branches = append(copyPreemptibly(branches, len(branches)+1), branch{firstChild: uint32(len(branches))})
	t.labels = copyPreemptibly(labels, len(labels))
	return bounds
}

// keyText returns the text of k, without its terminator.
func (t *keyTable) keyText(k key) string {
	s := t.records[k.offset():]
	return s[:strings.IndexByte(s, terminator[0])]
}

func (t *keyTable) compareKeys(a, b uint64) int {
	return cmp.Or(strings.Compare(t.keyText(key(a)), t.keyText(key(b))), cmp.Compare(a, b))
}

// abbreviateKeyText returns the abbreviated key of the text of k, from offset.
func (t *keyTable) abbreviateKeyText(k uint64, offset int) uint64 {
	abbreviated := abbreviateKey(t.records[key(k).offset()+offset:])
	// Clear the bytes from the first terminator on. isNonzero has the high bit of each nonzero byte.
	const lowBits = 0x7f7f7f7f7f7f7f7f
	isNonzero := abbreviated&lowBits + lowBits | abbreviated
	return abbreviated &^ (math.MaxUint64 >> bits.LeadingZeros64(^(isNonzero | lowBits)))
}

// findKeyIndex returns the index of k, which must be in t.keys.
func (t *keyTable) findKeyIndex(k key) int {
	textLen := len(t.keyText(k)) + len(terminator)
	node := t.descend(t.root(), t.records[k.offset():][:textLen])
	i, _ := slices.BinarySearch(t.keys[node.lo:node.hi], k)
	return node.lo + i
}
