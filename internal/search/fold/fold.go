// Package fold normalizes text for matching. Folding removes differences of case, accents,
// width and whitespace, and maps katakana to hiragana, traditional to simplified Chinese, and
// the digits of every script to ASCII.
//
// Folding processes one rune at a time with no lookahead, so a prefix of a text folds to a
// prefix of the folded text, unless it ends just before a combining mark.
package fold

import (
	"unicode"
	"unicode/utf8"
)

// String returns the folded form of s. The result is valid UTF-8 with no control characters,
// upper-case ASCII, leading space or consecutive spaces. A trailing space is preserved,
// because in a prefix it marks the end of a word.
func String(s string) string {
	var buf [64]byte
	if folded := Append(buf[:0], s); string(folded) != s {
		return string(folded)
	}
	return s
}

// MaxLen returns the output length, in bytes, at which the folding of s is truncated. Korean,
// the script that expands most, stays below it. Runs of ligatures can reach it: U+FDFA
// folds to 11 times its size.
func MaxLen(s string) int { return 3*len(s) + 256 }

// Append appends the folded form of s to folded, which must be folded text. It ignores the
// rest of s once it has appended [MaxLen] bytes.
func Append(folded []byte, s string) []byte {
	limit := len(folded) + MaxLen(s)
	for _, r := range s {
		if len(folded) >= limit {
			break
		}
		switch {
		case 'a' <= r && r <= 'z':
			folded = append(folded, byte(r))
		case 'A' <= r && r <= 'Z':
			folded = append(folded, byte(r)-'A'+'a')
		default:
			folded = AppendRune(folded, r)
		}
	}
	return folded
}

// AppendRune appends the folded form of r, which is zero or more runes, to folded. If r is a
// combining mark (see [IsCombiningMark]), it may instead replace the last rune of folded.
func AppendRune(folded []byte, r rune) []byte {
	if IsCombiningMark(r) {
		return appendMark(folded, r)
	}
	if r > maxMappedRune {
		if !unicode.Is(unicode.Variation_Selector, r) {
			folded = utf8.AppendRune(folded, r)
		}
		return folded
	}
	form := getFoldedForm(r)
	switch len(form) { // fast paths for the common lengths, where a memmove call costs more than the copy
	case 1:
		if form[0] == ' ' && (len(folded) == 0 || folded[len(folded)-1] == ' ') {
			return folded
		}
		return append(folded, form[0])
	case 3:
		return append(folded, form[0], form[1], form[2])
	default:
		return append(folded, form...)
	}
}
