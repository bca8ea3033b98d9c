package autocomplete

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/search/index"
)

const (
	// digitPattern adds the Chinese and Korean digits, which are letters in Unicode.
	digitPattern = `[\pN零一二三四五六七八九幺两兩壹贰貳叁參肆伍陆陸柒捌玖공영일이삼사오육칠팔구]`
	// nonLetterPattern admits modifier letters, because Japanese input methods type a hyphen as ー.
	nonLetterPattern = `[^\p{Lu}\p{Ll}\p{Lt}\p{Lo}]`
	// atSignPattern includes the percent-encoded and the obfuscated forms.
	atSignPattern = `(?:[@＠﹫]|%(?:25)*40|[(\[][aA][tT][)\]])`
)

var privateTextRegexp = regexp.MustCompile(strings.Join([]string{
	`[^\s\pZ]` + atSignPattern,                                             // directly after a word
	atSignPattern + `[\s\pZ]*[\pL\pN-]+[.．。]`,                              // before a domain, unlike in "npm i @types/node"
	digitPattern + `(?:` + nonLetterPattern + `*?` + digitPattern + `){6}`, // the 7 digits of a local phone number
}, "|"))

// normalizeMiss normalizes the case and white space of prefix, but preserves a
// trailing space, which affects the results.
func normalizeMiss(prefix string) string {
	if strings.TrimRightFunc(prefix, unicode.IsSpace) != prefix {
		return fold.DeriveTermID(prefix) + " "
	}
	return fold.DeriveTermID(prefix)
}

// findPrivateText returns the beginning of text up to where it looks like an email address or a long number.
func findPrivateText(text string) (privateText string, isFound bool) {
	match := privateTextRegexp.FindStringIndex(text)
	if match == nil {
		return "", false
	}
	return text[:match[1]], true
}

// privateTextSet is a sorted list of normalized private texts.
type privateTextSet []string

func newPrivateTextSet(texts []string) privateTextSet {
	set := make(privateTextSet, len(texts))
	for i, text := range texts {
		set[i] = normalizeMiss(text)
	}
	slices.Sort(set)
	return set
}

// hasPrefix reports whether any text in s starts with prefix.
func (s privateTextSet) hasPrefix(prefix string) bool {
	i, _ := slices.BinarySearch(s, prefix)
	return i < len(s) && strings.HasPrefix(s[i], prefix)
}

// newConversionMatcher returns a function that reports whether a normalized prefix is
// pinyin that an input method replaced with the Chinese characters in one of misses.
func newConversionMatcher(misses []Miss) (isConverted func(prefix string) bool) {
	builder := index.NewBuilder()
	stems := map[string]bool{} // the texts that precede a Chinese character
	for _, miss := range misses {
		if !strings.ContainsFunc(miss.Prefix, isHan) {
			continue
		}
		text := normalizeMiss(miss.Prefix)
		builder.Add(index.Term{ID: text, Text: text})
		for offset, r := range text {
			if isHan(r) {
				stems[strings.TrimSpace(text[:offset])] = true
			}
		}
	}
	convertedTexts := builder.Build()
	return func(prefix string) bool {
		stem := strings.TrimRight(prefix, "abcdefghijklmnopqrstuvwxyz' ")
		if lastRune, _ := utf8.DecodeLastRuneInString(stem); isHan(lastRune) { // The earlier syllables are converted already.
			return stem != strings.TrimSpace(prefix) && stems[stem]
		}
		hits := convertedTexts.Search(index.Query{Prefix: prefix, Limit: 1})
		return len(hits) > 0 && hits[0].Kind == index.Pinyin
	}
}
