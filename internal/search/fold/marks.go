package fold

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The combining kana sound marks: か + voicedMark is が, and は + semiVoicedMark is ぱ.
const (
	voicedMark     = '\u3099'
	semiVoicedMark = '\u309a'
)

// IsCombiningMark reports whether r is a mark that can compose with the preceding letter
// to form a distinct letter, as in и to й, or ｶ to ガ.
func IsCombiningMark(r rune) bool {
	return '\u0300' <= r && r <= '\u036f' || voicedMark <= r && r <= '゜' || r == 'ﾞ' || r == 'ﾟ'
}

// HasCombiningMark reports whether [IsCombiningMark] is true for any rune of s. It decodes
// only the runes whose UTF-8 lead byte is that of a mark.
func HasCombiningMark(s string) bool {
	for i := range len(s) {
		if !isMarkLeadByte[s[i]] {
			continue
		}
		if r, _ := utf8.DecodeRuneInString(s[i:]); IsCombiningMark(r) {
			return true
		}
	}
	return false
}

var isMarkLeadByte = [256]bool{0xcc: true, 0xcd: true, 0xe3: true, 0xef: true}

// appendMark replaces the last rune of folded with its composition with mark, if that is a
// distinct letter, which users do not type without the mark. Otherwise it appends a kana
// sound mark, and drops any other mark as an accent.
func appendMark(folded []byte, mark rune) []byte {
	switch mark {
	case '゛', 'ﾞ':
		mark = voicedMark
	case '゜', 'ﾟ':
		mark = semiVoicedMark
	case '\u0340', '\u0341': // canonically equivalent to U+0300 and U+0301
		mark -= '\u0340' - '\u0300'
	}
	if base, size := utf8.DecodeLastRune(folded); base < 'a' || base > 'z' {
		if composed, ok := loadCompositions()[[2]rune{base, mark}]; ok {
			return utf8.AppendRune(folded[:len(folded)-size], composed)
		}
	}
	if mark >= voicedMark {
		return utf8.AppendRune(folded, mark)
	}
	return folded
}

// loadCompositions returns a map from a base rune and a mark to their composed letter. It
// omits Latin, Greek, ё, ѐ and ѝ, whose marks are accents. A lookup costs a tenth of an
// NFC normalization.
var loadCompositions = sync.OnceValue(func() map[[2]rune]rune {
	const maxComposedRune = 0x1ffff // only Han variants decompose above plane 1
	compositions := map[[2]rune]rune{}
	var buf [utf8.UTFMax]byte
	for char := range rune(maxComposedRune + 1) {
		encoded := utf8.AppendRune(buf[:0], char)
		decomposed := norm.NFD.Properties(encoded).Decomposition()
		mark, size := utf8.DecodeLastRune(decomposed)
		if !IsCombiningMark(mark) || !norm.NFC.IsNormal(encoded) || strings.ContainsRune("ёѐѝ", char) {
			continue
		}
		base, _ := utf8.DecodeRune(norm.NFC.Bytes(decomposed[:len(decomposed)-size]))
		if !unicode.In(base, unicode.Latin, unicode.Greek) {
			compositions[[2]rune{base, mark}] = char
		}
	}
	return compositions
})

// ignorableRanges contains the characters that folding drops, because users omit them when
// typing. It excludes the vowel and tone signs of Indic scripts and Thai, which are part of
// a word's spelling.
var ignorableRanges = []*unicode.RangeTable{
	unicode.Cc,
	unicode.Cf,
	unicode.Variation_Selector,
	{R16: []unicode.Range16{
		{Lo: 0x0591, Hi: 0x05bd, Stride: 1}, // Hebrew points
		{Lo: 0x05bf, Hi: 0x05c1, Stride: 2},
		{Lo: 0x05c2, Hi: 0x05c4, Stride: 2},
		{Lo: 0x05c5, Hi: 0x05c7, Stride: 2},
		{Lo: 0x0640, Hi: 0x0640, Stride: 1}, // Arabic tatweel
		{Lo: 0x064b, Hi: 0x065f, Stride: 1}, // Arabic vowel signs and hamza
		{Lo: 0x0670, Hi: 0x0670, Stride: 1},
		{Lo: 0x1ab0, Hi: 0x1aff, Stride: 1}, // extended combining diacritical marks
		{Lo: 0x1dc0, Hi: 0x1dff, Stride: 1},
		{Lo: 0xfe20, Hi: 0xfe2f, Stride: 1},
	}},
}
