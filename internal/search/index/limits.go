package index

// Limits on the work that one text or prefix can cause. Natural-language text reaches
// none of them. fold.MaxLen bounds the folded length, and form.MaxWords the word count.
const (
	// maxPrefixLen is the maximum length of a prefix, in runes. A longer prefix matches nothing.
	maxPrefixLen = 256
	// maxPatternWords is the maximum number of typed words that match in any order.
	maxPatternWords = 8
	// maxWalkSteps is the number of trie nodes that one stage of a search may visit in one
	// index. It then ranks the matches found so far.
	maxWalkSteps stepBudget = 50_000
	// maxVerifySteps is the number of scanner steps that a search may spend on the candidates
	// in one index. It then returns the matches found so far, which are the highest-ranked.
	maxVerifySteps stepBudget = 200_000
	// maxFilterSteps is the number of scanner steps for one filter of a List. The remaining items do not match.
	maxFilterSteps stepBudget = 16_000_000
	// maxExpandedBlocks bounds the top-k selection in one segment, whose cost grows with
	// the number of matching keys per top-ranked term.
	maxExpandedBlocks stepBudget = 10_000
)

// A stepBudget is the number of trie nodes, characters or max tree blocks that a search may still visit.
type stepBudget int

// newScanBudget returns the steps that a scanner may spend on a text of byteCount bytes. It keeps
// the scan of a repetitive text linear.
func newScanBudget(byteCount int) stepBudget { return stepBudget(1024 + 8*byteCount) }

// tryConsume decrements b, and reports whether it was positive.
func (b *stepBudget) tryConsume() bool {
	*b--
	return *b >= 0
}
