package pinyin

import (
	"slices"
	"strings"
	"sync"
)

type phrase struct {
	chars         []rune // folded
	reading       []Syllable
	secondReading []Syllable // nil for most phrases
	parent        *phrase    // the longest phrase that is a proper prefix of this one, or nil
}

// A phraseIndex groups phrases by their first character. Each group is in lexicographic order.
type phraseIndex struct{ groups runeMap[phrase] }

var (
	loadPhrases  = sync.OnceValue(func() *phraseIndex { return parsePhraseIndex(phraseTable) })
	loadSurnames = sync.OnceValue(func() *phraseIndex { return parsePhraseIndex(surnameTable) })
)

// parsePhraseIndex requires the rows of table to be sorted.
func parsePhraseIndex(table string) *phraseIndex {
	characters := loadCharacters()
	phrases := make([]phrase, 0, strings.Count(table, "\n"))
	for text, readings := range iterateRows(table) {
		reading, secondReading, hasSecondReading := strings.Cut(readings, "\t")
		p := phrase{chars: []rune(text), reading: characters.parseSyllables(reading)}
		if hasSecondReading {
			p.secondReading = characters.parseSyllables(secondReading)
		}
		phrases = append(phrases, p)
	}

	index, groupStart := &phraseIndex{}, 0
	for i := range phrases {
		phrases[i].parent = findLongestPrefix(phrases[groupStart:i], phrases[i].chars)
		if first := phrases[i].chars[0]; i+1 == len(phrases) || phrases[i+1].chars[0] != first {
			index.groups.put(phrases[groupStart:i+1], first)
			groupStart = i + 1
		}
	}
	return index
}

// matchLongest returns the longest phrase that is a prefix of chars, or nil. chars must not be empty.
func (index *phraseIndex) matchLongest(chars []rune) *phrase {
	if group := index.groups.get(chars[0]); group != nil {
		return findLongestPrefix(group, chars)
	}
	return nil
}

// findLongestPrefix returns the longest of the sorted phrases that is a prefix of chars, or nil.
// Every such phrase is also a prefix of the last phrase that does not sort after chars.
func findLongestPrefix(phrases []phrase, chars []rune) *phrase {
	i, isFound := slices.BinarySearchFunc(phrases, chars, func(p phrase, chars []rune) int { return slices.Compare(p.chars, chars) })
	if isFound {
		return &phrases[i]
	}
	if i == 0 {
		return nil
	}
	p := &phrases[i-1]
	for p != nil && (len(p.chars) > len(chars) || !slices.Equal(p.chars, chars[:len(p.chars)])) {
		p = p.parent
	}
	return p
}
