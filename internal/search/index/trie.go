package index

import (
	"bytes"
	"iter"
	"unicode/utf8"
)

// The methods in this file traverse a keyTable as a trie.

func (t *keyTable) root() trieNode {
	if t.branches == nil {
		return trieNode{hi: len(t.keys), branchIndex: noBranch}
	}
	return trieNode{hi: len(t.keys)}
}

// descend returns the descendant of node whose keys continue with path. The result is
// empty if no key does.
func (t *keyTable) descend(node trieNode, path string) trieNode {
	for ; path != "" && !node.isEmpty(); path = path[1:] {
		if !t.mayContinueWith(node, path[0]) {
			return emptyNode
		}
		childLo, childHi := t.getChildBranches(node)
		if childLo == childHi {
			return t.descendImplicit(node, path)
		}
		i := bytes.IndexByte(t.labels[childLo:childHi], path[0])
		if i < 0 {
			return emptyNode
		}
		node = t.getBranchNode(node, childLo+i, childHi)
	}
	return node
}

// getChildBranches returns the half-open range of t.branches that has the children of node.
// It is empty if they are not materialized.
func (t *keyTable) getChildBranches(node trieNode) (lo, hi int) {
	if node.branchIndex == noBranch {
		return 0, 0
	}
	return int(t.branches[node.branchIndex].firstChild), int(t.branches[node.branchIndex+1].firstChild)
}

// getBranchNode returns the node of t.branches[i], a child of parent. Its siblings end at childHi.
func (t *keyTable) getBranchNode(parent trieNode, i, childHi int) trieNode {
	node := trieNode{int(t.branches[i].firstKey), parent.hi, parent.depth + 1, i}
	if i+1 < childHi {
		node.hi = int(t.branches[i+1].firstKey)
	}
	return node
}

// descendImplicit is descend by binary search.
func (t *keyTable) descendImplicit(node trieNode, path string) trieNode {
	lo, hi := node.lo, node.hi
	for i := range len(path) {
		depth := node.depth + i
		if lo = t.searchLabel(lo, hi, depth, int(path[i])); lo == hi || t.getLabel(lo, depth) != path[i] {
			return emptyNode
		}
		hi = t.searchLabel(lo+1, hi, depth, int(path[i])+1)
	}
	return trieNode{lo, hi, node.depth + len(path), noBranch}
}

// getLabel returns the byte at depth in the text of t.keys[i].
func (t *keyTable) getLabel(i, depth int) byte { return t.records[t.keys[i].offset()+depth] }

// searchLabel returns the first index in [lo, hi) of a key whose byte at depth is at least
// minLabel, or hi. Those keys must share their first depth bytes.
func (t *keyTable) searchLabel(lo, hi, depth, minLabel int) int {
	for hi-lo > maxImplicitKeys {
		if middle := int(uint(lo+hi) / 2); int(t.getLabel(middle, depth)) < minLabel {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	// Unlike those of a binary search, these reads are independent, so their cache misses overlap.
	for _, k := range t.keys[lo:hi] {
		if int(t.records[k.offset()+depth]) < minLabel {
			lo++
		}
	}
	return lo
}

// mayContinueWith returns false only if no key of node continues with label.
func (t *keyTable) mayContinueWith(node trieNode, label byte) bool {
	return node.branchIndex == noBranch || t.branches[node.branchIndex].nextLabels&newLabelFilter(label) != 0
}

// mayContinueWithMarker returns false only if no key of node, which must not be empty, continues
// with a space or a marker. These sort before all characters.
func (t *keyTable) mayContinueWithMarker(node trieNode) bool {
	if node.branchIndex == noBranch {
		return t.getLabel(node.lo, node.depth) <= ' '
	}
	return t.mayContinueWith(node, ' ')
}

// iterateLabels yields each distinct byte with which a key of node continues, including
// a terminator, and the node for that byte.
func (t *keyTable) iterateLabels(node trieNode) iter.Seq2[byte, trieNode] {
	return func(yield func(byte, trieNode) bool) {
		childLo, childHi := t.getChildBranches(node)
		for i := childLo; i < childHi; i++ {
			if !yield(t.labels[i], t.getBranchNode(node, i, childHi)) {
				return
			}
		}
		for lo := node.lo; childLo == childHi && lo < node.hi; {
			label := t.getLabel(lo, node.depth)
			hi := t.searchLabel(lo+1, node.hi, node.depth, int(label)+1)
			if !yield(label, trieNode{lo, hi, node.depth + 1, noBranch}) {
				return
			}
			lo = hi
		}
	}
}

// iterateChildren yields each distinct rune with which a key of node continues, except a
// terminator, and the node for that rune. It stops when budget is exhausted.
func (t *keyTable) iterateChildren(node trieNode, budget *stepBudget) iter.Seq2[rune, trieNode] {
	return func(yield func(rune, trieNode) bool) { t.yieldChildren(node, [utf8.UTFMax]byte{}, 0, budget, yield) }
}

// yieldChildren is iterateChildren for a node that the first length bytes of encoded lead to.
func (t *keyTable) yieldChildren(node trieNode, encoded [utf8.UTFMax]byte, length int, budget *stepBudget, yield func(rune, trieNode) bool) bool {
	for label, child := range t.iterateLabels(node) {
		if encoded[length] = label; !utf8.FullRune(encoded[:length+1]) {
			if !t.yieldChildren(child, encoded, length+1, budget, yield) {
				return false
			}
		} else if r, _ := utf8.DecodeRune(encoded[:length+1]); label != terminator[0] && (!budget.tryConsume() || !yield(r, child)) {
			return false
		}
	}
	return true
}
