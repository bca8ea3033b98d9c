// Package form derives from a text the normalized forms that input is matched against.
//
// The main form is the spaced one: the folded text with exactly one space before each word
// but the first, and no other separator. A text that starts with a separator gets a leading
// space. With | for [SyllableEnd] and ^ for [HanMarker], the forms of "(Café) 重庆" are:
//
//	Folded           "(cafe) 重庆"
//	Spaced           " cafe 重庆"
//	Accented         " café 重庆"
//	Pinyin           " cafe chong|qing|"
//	Initials         " cafe C|q|"
//	PinyinWithHan    " cafe chong^重|qing^庆|"
//	InitialsWithHan  " cafe C^重|q^庆|"
//
// A text can have several forms of one kind: a second spelling (see [Analyzer.IterateForms]),
// and one romanization for each of its readings. No form contains a zero byte.
package form

import (
	"iter"
	"strings"

	"github.com/foyer/foyer/internal/search/fold"
)

// A Kind identifies a form.
type Kind uint8

// The kinds. A text has a form only if it can match something that the earlier forms cannot.
const (
	Folded          Kind = iota // only if a word is preceded by a space and then another separator
	PartialInput                // see [Analyzer.iteratePartialInputs]
	Spaced                      // every text has this
	Sound                       // the [SoundCode] of each character of the preceding Spaced form, except spaces
	Accented                    // Spaced, with each letter followed by its accents
	Pinyin                      // Spaced, with each Han character replaced by its syllable
	Initials                    // as Pinyin, with the syllable's initial
	PinyinWithHan               // as Pinyin, and including the characters
	InitialsWithHan             // as Initials, and including the characters
	KindCount
)

// IsRomanized reports whether forms of kind k contain pinyin.
func (k Kind) IsRomanized() bool { return k >= Pinyin }

// IncludesHan reports whether forms of kind k have a [HanMarker] after each syllable.
func (k Kind) IncludesHan() bool { return k >= PinyinWithHan }

// A KindSet is a set of kinds.
type KindSet uint16

// AllKinds contains every kind.
const AllKinds KindSet = 1<<KindCount - 1

// Contains reports whether k is in s.
func (s KindSet) Contains(k Kind) bool { return s&(1<<k) != 0 }

// IterateStarts yields the offsets in form, which has kind k, at which a match can start.
// k must not be Sound; see [IterateSoundStarts].
func (k Kind) IterateStarts(form string) iter.Seq[int] {
	return func(yield func(int) bool) {
		// A word after the last accent or syllable is the same as in the Spaced form.
		lastStart := len(form) - 1
		switch {
		case k == PartialInput:
			lastStart = 0
		case k == Accented:
			lastStart = strings.LastIndex(form, fold.AccentLeadByte)
		case k.IsRomanized():
			lastStart = strings.LastIndex(form, SyllableEnd)
		}
		for start := 0; start <= lastStart; {
			wordLen := strings.IndexByte(form[start:], ' ')
			if wordLen != 0 && (k != Folded || startsWithSeparator(form[start:])) && !yield(start) || wordLen < 0 {
				return
			}
			start += wordLen + 1
		}
	}
}
