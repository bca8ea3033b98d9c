package pinyin

import (
	"iter"
	"slices"
	"strings"
	"sync"
)

type characterIndex struct {
	spellings []string // indexed by Syllable
	syllables map[string]Syllable
	readings  runeMap[Syllable]
}

var loadCharacters = sync.OnceValue(func() *characterIndex {
	index := &characterIndex{spellings: []string{""}, syllables: map[string]Syllable{}}
	for spellings, chars := range iterateRows(characterTable) {
		for spelling := range strings.SplitSeq(spellings, " ") {
			if index.syllables[spelling] == 0 {
				index.syllables[spelling] = Syllable(len(index.spellings))
				index.spellings = append(index.spellings, spelling)
			}
		}
		index.readings.put(index.parseSyllables(spellings), []rune(chars)...)
	}
	return index
})

// parseSyllables converts space-separated spellings. The result has no spare capacity.
func (index *characterIndex) parseSyllables(spellings string) []Syllable {
	syllables := make([]Syllable, 0, strings.Count(spellings, " ")+1)
	for spelling := range strings.FieldsSeq(spellings) {
		syllables = append(syllables, index.syllables[spelling])
	}
	return syllables
}

// getDefaultReading returns the reading of char outside any phrase, or zero. The character that
// it was folded from decides if it has another default: 乾 is qian, but folds to 干, which is gan.
func (index *characterIndex) getDefaultReading(char, original rune) Syllable {
	readings := index.readings.get(char)
	if readings == nil {
		return 0
	}
	if original != char {
		if own := index.readings.get(original); own != nil && slices.Contains(readings, own[0]) {
			return own[0]
		}
	}
	return readings[0]
}

// HasReading reports whether r is a Han character with a known reading.
func HasReading(r rune) bool { return r >= '〇' && GetReadings(r) != nil }

// GetReadings returns the common readings of the folded character char, the default first, or
// nil if it has none. The caller must not modify the result.
func GetReadings(char rune) []Syllable { return loadCharacters().readings.get(char) }

// IterateCharacters yields every character that has a reading, folded or not, in ascending order.
func IterateCharacters() iter.Seq[rune] {
	return func(yield func(rune) bool) {
		for char, position := range loadCharacters().readings.positions {
			if position != 0 && !yield(rune(char)) {
				return
			}
		}
	}
}
