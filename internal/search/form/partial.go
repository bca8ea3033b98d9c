package form

import (
	"bytes"
	"iter"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/search/fold"
)

// maxPartialInputLen is the offset in a folded text, in bytes, after which combining marks
// produce no partial input. It is the size of 256 kana.
const maxPartialInputLen = 3 * 256

// iteratePartialInputs yields the folded form of each prefix of the text that is not a prefix of
// [Analyzer.TrimmedFolded], so that every prefix of a text matches it. One occurs at a trailing
// space, and one before each combining mark that changes its base letter: ｶﾞ folds to が, but
// its prefix ｶ folds to か.
func (a *Analyzer) iteratePartialInputs() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if bytes.HasSuffix(a.folded, []byte(" ")) && !yield(a.folded) || !fold.HasCombiningMark(a.text) {
			return
		}
		folded := make([]byte, 0, maxPartialInputLen)
		for _, r := range a.text {
			if len(folded) >= min(maxPartialInputLen, fold.MaxLen(a.text)) {
				return
			}
			base, size := utf8.DecodeLastRune(folded)
			stemLen := len(folded) - size
			if folded = fold.AppendRune(folded, r); size == 0 || !fold.IsCombiningMark(r) {
				continue
			}
			if composed, _ := utf8.DecodeRune(folded[stemLen:]); composed != base {
				if a.buf = utf8.AppendRune(append(a.buf[:0], folded[:stemLen]...), base); !yield(a.buf) {
					return
				}
			}
		}
	}
}
