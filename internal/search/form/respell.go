package form

import (
	"slices"
	"unicode"

	"github.com/foyer/foyer/internal/search/fold"
)

var arabicArticle = [...]rune{'ا', 'ل'}

// minStemLen is the number of letters that must follow arabicArticle. In a shorter word it is
// not an article.
const minStemLen = 2

// respell sets a.spellings[1] to the text's other conventional spelling, in which ä, ö and ü are
// ae, oe and ue, Arabic words have no article, and numbers have no # before them. If isUnfinished,
// more letters may follow the last word.
func (a *Analyzer) respell(isUnfinished bool) {
	if a.hasRespelling = false; !a.mayRespell {
		return
	}
	original, respelled := &a.spellings[0], &a.spellings[1]
	respelled.reset()
	for i := 0; i < len(original.chars); i++ {
		if (i == 0 || original.chars[i-1] == ' ') && startsWithArticle(original.chars[i:], isUnfinished) {
			i += len(arabicArticle)
			a.hasRespelling = true
		}
		if signLen := measureNumberSign(original.chars[i:]); signLen > 0 {
			i += signLen
			a.hasRespelling = true
		}
		char, offset := original.chars[i], original.offsets[i]
		respelled.append(char, offset)
		if (char == 'a' || char == 'o' || char == 'u') && a.sources[offset].accents&fold.Diaeresis != 0 {
			respelled.append('e', offset)
			a.hasRespelling = true
		}
	}
}

func startsWithArticle(chars []rune, isUnfinished bool) bool {
	if len(chars) <= len(arabicArticle) || [len(arabicArticle)]rune(chars) != arabicArticle {
		return false
	}
	stem := chars[len(arabicArticle):min(len(chars), len(arabicArticle)+minStemLen)]
	return !slices.Contains(stem, ' ') && (len(stem) == minStemLen || isUnfinished)
}

// measureNumberSign returns the index of the digit if chars starts with # and then a digit, in the
// same word or the next, and otherwise 0.
func measureNumberSign(chars []rune) int {
	if chars[0] != '#' {
		return 0
	}
	digitIndex := 1
	if len(chars) > 1 && chars[1] == ' ' {
		digitIndex++
	}
	if digitIndex < len(chars) && unicode.IsDigit(chars[digitIndex]) {
		return digitIndex
	}
	return 0
}

// listSpellings returns the one or two spellings of the text.
func (a *Analyzer) listSpellings() []spelling {
	if a.hasRespelling {
		return a.spellings[:]
	}
	return a.spellings[:1]
}
