package autocomplete

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/foyer/foyer/internal/search/fold"
)

const (
	// maxRomajiConsonants is the most letters that precede the vowel of a kana, as in "xtsu".
	maxRomajiConsonants = 3
	// maxKanaPerCharacter bounds the length of a reading, relative to the text that it converts to.
	maxKanaPerCharacter = 4
)

// keystroke is the content of a search box after a key press. Input methods rewrite its last
// characters, but the folded form of Korean and Vietnamese text only grows.
type keystroke struct{ text, folded string }

func newKeystroke(text string) keystroke { return keystroke{text, fold.String(text)} }

// getParent returns the folded form of k without its last character. It is shorter than
// k.folded even if that character, such as a combining accent, folds to nothing.
func (k keystroke) getParent() string {
	if parent := fold.String(trimLastRune(k.text)); len(parent) < len(k.folded) {
		return parent
	}
	return trimLastRune(k.folded)
}

func (k keystroke) equals(other keystroke) bool { return k.text == other.text }

// extends reports whether k adds characters or accents to previous, or respells it, as in katakana.
func (k keystroke) extends(previous keystroke) bool {
	if k.folded != previous.folded {
		return strings.HasPrefix(k.folded, previous.folded)
	}
	return !strings.EqualFold(k.text, previous.text) && len(norm.NFD.String(k.text)) >= len(norm.NFD.String(previous.text))
}

// isConvertible reports whether k ends with a character that a Japanese input method can replace.
func (k keystroke) isConvertible() bool {
	last, _ := utf8.DecodeLastRuneInString(k.folded)
	return isReadingRune(last) || isConsonant(last)
}

// converts reports whether a Japanese input method can have replaced the end of previous to produce k.
func (k keystroke) converts(previous keystroke) bool {
	removed, inserted := trimCommonPrefix(previous.text, k.text)
	if first, _ := utf8.DecodeRuneInString(inserted); isKana(first) {
		removedCount := utf8.RuneCountInString(removed)
		return removedCount == 1 && len(removed) == len(inserted) && consistsOf(removed, isKana) || // か to が, on a kana keyboard
			removedCount <= maxRomajiConsonants && consistsOf(fold.String(removed), isConsonant) // とうky to とうきょ
	}
	// とうきょう to 東京, or にほn to 日本
	reading := strings.TrimSuffix(strings.TrimSuffix(removed, "n"), "ｎ")
	return consistsOf(reading, isReadingRune) && strings.IndexFunc(inserted, isHan) == 0 &&
		utf8.RuneCountInString(removed) <= maxKanaPerCharacter*utf8.RuneCountInString(inserted)
}

// consistsOf reports whether text is not empty, and isMember is true for all of its runes.
func consistsOf(text string, isMember func(rune) bool) bool {
	return text != "" && strings.TrimLeftFunc(text, isMember) == ""
}

func isHan(r rune) bool         { return unicode.Is(unicode.Han, r) }
func isKana(r rune) bool        { return 'ぁ' <= r && r <= 'ヺ' }
func isReadingRune(r rune) bool { return 'ぁ' <= r && r <= 'ゖ' || r == 'ー' }
func isConsonant(r rune) bool   { return strings.ContainsRune("bcdfghjklmnpqrstvwxyz", r) }

func trimCommonPrefix(a, b string) (restOfA, restOfB string) {
	for a != "" {
		_, size := utf8.DecodeRuneInString(a)
		if !strings.HasPrefix(b, a[:size]) {
			break
		}
		a, b = a[size:], b[size:]
	}
	return a, b
}

func trimLastRune(text string) string {
	_, size := utf8.DecodeLastRuneInString(text)
	return text[:len(text)-size]
}
