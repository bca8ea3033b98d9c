package main

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/search/pinyin"
)

var (
	hanRunPattern = regexp.MustCompile(`\p{Han}+`)
	// fuzzyPinyinReplacer swaps the sounds that fuzzy pinyin equates. ^ and $ delimit a syllable.
	fuzzyPinyinReplacer = strings.NewReplacer("^zh", "z", "^ch", "c", "^sh", "s", "^z", "zh", "^c", "ch", "^s", "sh",
		"^n", "l", "^l", "n", "ng$", "n", "n$", "ng", "^", "", "$", "")
)

// hanRun is a sequence of Han characters. Its fields are parallel.
type hanRun struct {
	chars, syllables, initials []string
}

// pickHanRun returns a random run of text. It is empty if text has none, or a character has no reading.
func pickHanRun(rng *rand.Rand, text string) (run hanRun) {
	matches := hanRunPattern.FindAllString(text, -1)
	if matches == nil {
		return hanRun{}
	}
	match := pickRandom(rng, matches)
	originals, folded := []rune(match), []rune(fold.String(match))
	if len(folded) != len(originals) {
		return hanRun{}
	}
	for i, syllable := range new(pinyin.Reader).Read(folded, originals)[0] {
		if syllable == 0 {
			return hanRun{}
		}
		run.chars = append(run.chars, string(originals[i]))
		run.syllables = append(run.syllables, syllable.String())
		run.initials = append(run.initials, truncateRunes(syllable.String(), 1))
	}
	return run
}

// withHanRun applies generateInput to a random run of a text, if that has at least minLength characters.
func withHanRun(minLength int, generateInput func(*rand.Rand, hanRun) string) func(*rand.Rand, string) string {
	return func(rng *rand.Rand, text string) string {
		if run := pickHanRun(rng, text); len(run.chars) >= minLength {
			return generateInput(rng, run)
		}
		return ""
	}
}

// pickInnerPart joins 2 to 4 consecutive parts, excluding the first.
func pickInnerPart(rng *rand.Rand, parts []string) string {
	return joinStrings(pickWindow(rng, parts[1:], 2+rng.IntN(3)))
}

// mixPinyin types each of the first characters as itself, its syllable or its initial.
func mixPinyin(rng *rand.Rand, run hanRun) string {
	parts := make([]string, min(len(run.chars), 2+rng.IntN(5)))
	for i := range parts {
		parts[i] = pickRandom(rng, [][]string{run.chars, run.syllables, run.syllables, run.initials, run.initials})[i]
	}
	return joinStrings(parts)
}

// confusePinyin misspells a random subset of the syllables. It returns "" if none changes.
func confusePinyin(rng *rand.Rand, run hanRun) string {
	syllables := slices.Clone(run.syllables)
	for i, syllable := range syllables {
		if rng.IntN(2) == 0 {
			syllables[i] = fuzzyPinyinReplacer.Replace("^" + syllable + "$")
		}
	}
	if slices.Equal(syllables, run.syllables) {
		return ""
	}
	return joinStrings(syllables)
}
