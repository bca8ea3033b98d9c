package index

import (
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// This file has two summaries of a text, each of which gives a necessary condition for a match.
// They let a List run the scanner on few of its texts, and never change its result.

// A charClass is a letter, a hash of any other character, or endOfInput.
type charClass uint8

const (
	letterCount           = 26
	endOfInput  charClass = 31
)

func classifyChar(char rune) charClass {
	if 'a' <= char && char <= 'z' {
		return charClass(char - 'a')
	}
	return letterCount + charClass(char%rune(endOfInput-letterCount))
}

// A classSet is a bit set of charClass.
type classSet uint32

// A bigram is two consecutive characters of an input, spaces aside.
type bigram struct{ first, second charClass }

// listBigrams returns the bigrams of compact, in order. That of a single character ends with endOfInput.
func listBigrams(compact string) []bigram {
	chars := []rune(strings.TrimSuffix(compact, " "))
	if len(chars) == 1 {
		return []bigram{{classifyChar(chars[0]), endOfInput}}
	}
	bigrams := make([]bigram, len(chars)-1)
	for i := range bigrams {
		bigrams[i] = bigram{classifyChar(chars[i]), classifyChar(chars[i+1])}
	}
	return bigrams
}

// A bigramSet is indexed by bigram.first.
type bigramSet [endOfInput]classSet

func (s *bigramSet) contains(b bigram) bool { return s[b.first]&(1<<b.second) != 0 }

// textBigrams contains the bigrams of every input that [scanner.matchFrom] can match in a text.
type textBigrams struct {
	leading bigramSet // the first bigram of each input
	all     bigramSet
}

// mayMatch takes the result of listBigrams.
func (t *textBigrams) mayMatch(bigrams []bigram) bool {
	return t.leading.contains(bigrams[0]) && !slices.ContainsFunc(bigrams[1:], func(b bigram) bool { return !t.all.contains(b) })
}

// addForm adds the bigrams of a Spaced form.
func (t *textBigrams) addForm(text string) {
	lettersBySyllable := loadSyllableLetters()
	var next classSet // the first characters of the inputs that match the following character
	for text != "" {
		char, size := utf8.DecodeLastRuneInString(text)
		if text = text[:len(text)-size]; char == ' ' {
			continue
		}
		// An inner match covers two characters, and spells the first one in full.
		isWordStart, afterChar, afterInitial := text == "" || text[len(text)-1] == ' ', next, classSet(0)
		if isWordStart {
			afterChar |= 1 << endOfInput
			afterInitial = afterChar
		}
		class := classifyChar(char)
		if isWordStart || form.IsUnspaced(char) {
			t.leading[class] |= afterChar
		}
		t.all[class] |= afterChar
		if next = 1 << class; size == 1 {
			continue
		}
		for _, syllable := range pinyin.GetReadings(char) {
			for _, letter := range lettersBySyllable[syllable] {
				t.all[letter.class] |= letter.successors.replaceEnd(afterChar)
				if letter.leadingSuccessors != 0 {
					t.leading[letter.class] |= letter.leadingSuccessors.replaceEnd(afterChar) | afterInitial
					next |= 1 << letter.class
				}
			}
		}
	}
}

// replaceEnd returns s with next in place of endOfInput.
func (s classSet) replaceEnd(next classSet) classSet {
	if s&(1<<endOfInput) == 0 {
		return s
	}
	return s&^(1<<endOfInput) | next
}

// A syllableLetter is a letter of the spellings of one syllable. Its successor is endOfInput where it ends a spelling.
type syllableLetter struct {
	class             charClass
	successors        classSet
	leadingSuccessors classSet // where it starts a spelling that is not abbreviated
}

// loadSyllableLetters returns a table that is indexed by pinyin.Syllable.
var loadSyllableLetters = sync.OnceValue(func() [][]syllableLetter {
	syllables := pinyin.ListSyllables()
	table := make([][]syllableLetter, slices.Max(syllables)+1)
	for _, syllable := range syllables {
		var spelled textBigrams
		unabbreviated := syllable.Spellings(pinyin.Fuzzy) // which include those of pinyin.Full
		for i, spelling := range slices.Concat(unabbreviated, syllable.Spellings(pinyin.Abbreviated)) {
			bigrams := listBigrams(spelling)
			if i < len(unabbreviated) {
				spelled.leading[bigrams[0].first] |= 1 << bigrams[0].second
			}
			for _, b := range slices.Concat(bigrams, listBigrams(spelling[len(spelling)-1:])) {
				spelled.all[b.first] |= 1 << b.second
			}
		}
		for class, successors := range spelled.all {
			if successors != 0 {
				table[syllable] = append(table[syllable], syllableLetter{charClass(class), successors, spelled.leading[class]})
			}
		}
	}
	return table
})

// A wordPrefix is a hash of each of the first 8 characters of a text, spaces and markers aside, from
// the lowest byte up. The remaining bytes of a shorter text are zero.
type wordPrefix uint64

func newWordPrefix(text string) (h wordPrefix) {
	shift := 0
	for _, char := range text {
		switch {
		case char == 'v' || char == rune(form.UmlautMarker[0]):
			char = 'u' // ü is typed as either letter
		case char <= ' ':
			continue
		}
		h |= wordPrefix(1+char%255) << shift
		if shift += 8; shift == 64 {
			break
		}
	}
	return h
}

// appendWordPrefixes appends the wordPrefix at each word of the Spaced and Pinyin forms in forms.
func appendWordPrefixes(dst []wordPrefix, forms formList) []wordPrefix {
	for tag, terminated := range forms.iterateForms() {
		if kind := tag.kind(); kind == form.Spaced || kind == form.Pinyin {
			for start := range kind.IterateStarts(trimTerminator(terminated)) {
				dst = append(dst, newWordPrefix(terminated[start:]))
			}
		}
	}
	return dst
}

// isWithinOneEdit reports whether at most one edit makes the first 7 characters of typed a prefix of word.
func (typed wordPrefix) isWithinOneEdit(word wordPrefix) bool {
	typed &= 1<<56 - 1
	commonBits := bits.TrailingZeros64(uint64(typed^word)) &^ 7
	typed, word = typed>>commonBits, word>>commonBits
	return typed>>8 == 0 ||
		(typed >> 8).isPrefixOf(word>>8) || // substitution
		(typed >> 8).isPrefixOf(word) || // deletion
		typed.isPrefixOf(word>>8) || // insertion
		bits.ReverseBytes16(uint16(typed)) == uint16(word) && (typed>>16).isPrefixOf(word>>16) // transposition
}

func (typed wordPrefix) isPrefixOf(word wordPrefix) bool {
	return word&(1<<((bits.Len64(uint64(typed))+7)&^7)-1) == typed
}

// A prefilter selects the patterns and inputs of one prefix that may match a text. A result is valid until the next.
type prefilter struct {
	patterns         []filteredPattern
	inputs           []filteredInput
	selectedPatterns []pattern
	selectedInputs   []input
}

type filteredPattern struct {
	pattern
	bigrams    [][]bigram // of each of the words without a typo
	typoPrefix wordPrefix // of the word at typoIndex
}

type filteredInput struct {
	input
	wordPrefix wordPrefix
	lastHan    string // if pinyin follows it
}

func newPrefilter(p *prefix, patterns []pattern) *prefilter {
	f := &prefilter{patterns: make([]filteredPattern, len(patterns)), inputs: make([]filteredInput, len(p.inputs))}
	for i, pattern := range patterns {
		f.patterns[i].pattern = pattern
		for wordIndex, word := range pattern.words {
			if wordIndex == pattern.typoIndex {
				f.patterns[i].typoPrefix = newWordPrefix(word.compact)
			} else {
				f.patterns[i].bigrams = append(f.patterns[i].bigrams, listBigrams(word.compact))
			}
		}
	}
	for i, in := range p.inputs {
		f.inputs[i] = filteredInput{input: in, wordPrefix: newWordPrefix(in.compact)}
		if in.canMatch(form.PinyinWithHan) {
			char, _ := utf8.DecodeLastRuneInString(in.spaced[:len(in.spaced)-in.tailLen])
			f.inputs[i].lastHan = string(char)
		}
	}
	return f
}

// selectPatterns needs wordPrefixes only for patterns with a typo.
func (f *prefilter) selectPatterns(text *textBigrams, wordPrefixes []wordPrefix) []pattern {
	f.selectedPatterns = f.selectedPatterns[:0]
	for i := range f.patterns {
		p := &f.patterns[i]
		if !slices.ContainsFunc(p.bigrams, func(word []bigram) bool { return !text.mayMatch(word) }) &&
			(p.typoIndex == noTypo || slices.ContainsFunc(wordPrefixes, p.typoPrefix.isWithinOneEdit)) {
			f.selectedPatterns = append(f.selectedPatterns, p.pattern)
		}
	}
	return f.selectedPatterns
}

// selectInputs returns the inputs that may match contiguously with a typo. In a
// PinyinWithHan form, which has no wordPrefixes, the typo follows the last Han character.
func (f *prefilter) selectInputs(forms formList, wordPrefixes []wordPrefix) []input {
	f.selectedInputs = f.selectedInputs[:0]
	for i := range f.inputs {
		in := &f.inputs[i]
		if slices.ContainsFunc(wordPrefixes, in.wordPrefix.isWithinOneEdit) || in.lastHan != "" && strings.Contains(string(forms), in.lastHan) {
			f.selectedInputs = append(f.selectedInputs, in.input)
		}
	}
	return f.selectedInputs
}
