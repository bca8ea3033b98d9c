package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/search/fold"
)

// characterReadings has the common syllables of each character, the default first.
type characterReadings map[rune][]string

func foldChar(char rune) rune { return []rune(fold.String(string(char)))[0] }

func (c characterReadings) add(char rune, syllable string) {
	if !slices.Contains(c[char], syllable) {
		c[char] = append(c[char], syllable)
	}
}

func (c characterReadings) setDefault(char rune, syllable string) {
	others := slices.DeleteFunc(slices.Clone(c[char]), func(other string) bool { return other == syllable })
	c[char] = append([]string{syllable}, others...)
}

// canSpell reports whether each syllable of r is a reading of its character.
func (c characterReadings) canSpell(chars []rune, r reading) bool {
	for i, char := range chars {
		if !slices.Contains(c[char], r[i]) {
			return false
		}
	}
	return true
}

// selectCommonReadings returns each character's first listed syllable, and those others that a
// word or a surname uses. A character that folds to another has the syllables of that one.
func selectCommonReadings(source *sourceData, l *lexicon) characterReadings {
	chars := slices.Sorted(maps.Keys(source.characters))
	listed := characterReadings{}
	for _, char := range chars {
		folded := foldChar(char)
		for _, syllable := range slices.Concat(source.characters[folded], source.characters[char]) {
			listed.add(folded, syllable)
		}
	}

	used, curated := collectUsedSyllables(l, listed), l.countCuratedSyllables()
	common := characterReadings{}
	for char, syllables := range listed {
		common[char] = []string{syllables[0]}
		for _, syllable := range used[char] {
			common.add(char, syllable)
		}
		// A first syllable that no word uses is a poor default: 簿 is bu rather than bo.
		i := slices.IndexFunc(syllables, func(syllable string) bool { return curated[char][syllable] > 0 })
		if i > 0 && !slices.Contains(used[char], syllables[0]) {
			common.setDefault(char, syllables[i])
		}
	}
	for surname, r := range source.surnames {
		for i, char := range []rune(surname) {
			common.add(foldChar(char), r[i])
		}
	}
	for char, syllable := range colloquialReadings {
		common.add(char, syllable)
	}
	for _, char := range charsWithUnfoldedReading {
		common.add(foldChar(char), source.characters[char][0])
	}
	for _, syllables := range common {
		slices.Sort(syllables[1:])
	}

	for _, char := range chars {
		common[char] = common[foldChar(char)]
	}
	for _, char := range charsWithUnfoldedReading {
		common.setDefault(char, source.characters[char][0])
	}
	return common
}

// collectUsedSyllables returns the syllables that each character has in words. Only a curated
// word can contribute one that is not listed for the character.
func collectUsedSyllables(l *lexicon, listed characterReadings) characterReadings {
	used := characterReadings{}
	for _, chars := range l.listByLength() {
		w := l.words[string(chars)]
		for i, char := range chars {
			if syllable := w.readings[0][i]; !w.isUnconfirmed && (w.isCurated || slices.Contains(listed[char], syllable)) {
				used.add(char, syllable)
			}
		}
	}
	return used
}

// renderCharacterTable returns one line per list of syllables, followed by the characters that have it.
func renderCharacterTable(d *dictionary) (lines []string) {
	charsBySyllables := map[string][]rune{}
	for _, char := range slices.Sorted(maps.Keys(d.characters)) {
		syllables := strings.Join(d.characters[char], " ")
		charsBySyllables[syllables] = append(charsBySyllables[syllables], char)
	}
	for syllables, chars := range charsBySyllables {
		lines = append(lines, syllables+"\t"+string(chars))
	}
	return lines
}
