package main

import (
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/search/fold"
)

// minBoundaryWordFrequency is the frequency above which a two-character word is in the phrase
// table even if it has only default readings.
const minBoundaryWordFrequency = 1e-9

var ambiguousFoldedChars = fold.String(charsWithUnfoldedReading)

// renderPhraseTable returns one line per folded phrase, with one or two readings. It omits the
// words that forward maximum matching reads correctly without an entry.
func renderPhraseTable(d *dictionary) (lines []string) {
	phrases := map[string]reading{}
	for _, chars := range d.lexicon.listByLength() {
		text := string(chars)
		readings := d.selectWordReadings(chars)
		if len(readings) == 0 {
			continue
		}
		// Frequent words are included so that no other phrase matches from inside them, as 分行
		// would in 十分行运.
		isFrequent := len(chars) == 2 && d.lexicon.words[text].frequency > minBoundaryWordFrequency
		if isFrequent || len(readings) > 1 || !slices.Equal(readings[0], d.assignReadings(chars, phrases)) {
			phrases[text] = readings[0]
			lines = append(lines, formatPhrase(text, readings...))
		}
	}
	return lines
}

// renderSurnameTable returns one line per folded surname that has a polyphonic character.
func renderSurnameTable(d *dictionary) (lines []string) {
	for surname, r := range d.surnames {
		if folded := fold.String(surname); strings.ContainsFunc(folded, func(char rune) bool { return len(d.characters[char]) > 1 }) {
			lines = append(lines, formatPhrase(folded, r))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines) // 於 and 于 fold to one line
}

func formatPhrase(text string, readings ...reading) string {
	for _, r := range readings {
		text += "\t" + strings.Join(r, " ")
	}
	return text
}

// selectWordReadings returns up to two readings of a word that consist of common syllables.
func (d *dictionary) selectWordReadings(chars []rune) []reading {
	if slices.ContainsFunc(chars, func(char rune) bool { return d.characters[char] == nil }) {
		return nil
	}
	var selected word
	for _, r := range d.lexicon.words[string(chars)].readings {
		if d.characters.canSpell(chars, r) {
			selected.addReading(replaceRareSyllables(chars, r, d.characters))
			selected.addReading(r)
		}
	}
	return selected.readings[:min(2, len(selected.readings))]
}

// replaceRareSyllables returns r with the default syllables wherever defaultFirstPattern matches chars.
func replaceRareSyllables(chars []rune, r reading, characters characterReadings) reading {
	text, replaced := string(chars), slices.Clone(r)
	for _, match := range defaultFirstPattern.FindAllStringIndex(text, -1) {
		start := len([]rune(text[:match[0]]))
		for i, char := range []rune(text[match[0]:match[1]]) {
			replaced[start+i] = characters[char][0]
		}
	}
	return replaced
}

// assignReadings returns the reading of chars by forward maximum matching, as package pinyin does.
// Outside a phrase, it assigns "" to a character whose reading depends on its unfolded form.
func (d *dictionary) assignReadings(chars []rune, phrases map[string]reading) (syllables reading) {
	for len(chars) > 0 {
		next := d.characters[chars[0]][:1]
		if strings.ContainsRune(ambiguousFoldedChars, chars[0]) {
			next = reading{""}
		}
		for length := 2; length <= len(chars); length++ {
			if phrase := phrases[string(chars[:length])]; phrase != nil {
				next = phrase
			}
		}
		syllables, chars = append(syllables, next...), chars[len(next):]
	}
	return syllables
}
