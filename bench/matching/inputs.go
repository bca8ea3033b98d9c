package main

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const (
	maxTypedRuneCount = 6
	minTypoRuneCount  = 5
)

// inputKind is a way to type a text.
type inputKind struct {
	name string
	// generateInput returns "" if the kind does not apply to text.
	generateInput func(rng *rand.Rand, text string) string
}

// asTypedKinds are the first keystrokes of a text or of one of its words.
var asTypedKinds = []inputKind{
	{"literal", func(rng *rand.Rand, text string) string { return truncateRandomly(rng, strings.ToLower(text)) }},
	{"later word", withWords(2, func(rng *rand.Rand, words []string) string { return truncateRandomly(rng, pickRandom(rng, words[1:])) })},
	{"accented", withWords(1, func(rng *rand.Rand, words []string) string {
		if prefix := truncateRandomly(rng, pickRandom(rng, words)); removeAccents(prefix) != prefix {
			return prefix
		}
		return ""
	})},
	{"trailing space", withWords(2, func(_ *rand.Rand, words []string) string { return words[0] + " " })},
	{"full pinyin", withHanRun(2, func(rng *rand.Rand, run hanRun) string { return truncateRandomly(rng, joinStrings(run.syllables)) })},
	{"initials", withHanRun(2, func(rng *rand.Rand, run hanRun) string { return truncateRandomly(rng, joinStrings(run.initials)) })},
	{"characters, then pinyin", withHanRun(2, func(rng *rand.Rand, run hanRun) string {
		return run.chars[0] + truncateRandomly(rng, joinStrings(run.syllables[1:]))
	})},
}

// latencyKinds adds the inputs that are meant to reach tiers 3 and 4.
var latencyKinds = slices.Concat(asTypedKinds, []inputKind{
	{"long prefix", func(rng *rand.Rand, text string) string { return truncateRunes(strings.ToLower(text), 7+rng.IntN(24)) }},
	{"reordered words", withWords(2, func(rng *rand.Rand, words []string) string {
		words = pickWindow(rng, words, 2+rng.IntN(3))
		return truncateLastWord(rng, rotateWords(rng, words))
	})},
	{"skipped words", withWords(3, func(rng *rand.Rand, words []string) string {
		words = pickWindow(rng, words, 3+rng.IntN(3))
		return truncateLastWord(rng, skipInnerWord(rng, words))
	})},
	{"abbreviated words", withWords(2, func(rng *rand.Rand, words []string) string {
		words = pickWindow(rng, words, 2+rng.IntN(2))
		for i, word := range words {
			words[i] = truncateRunes(word, 1+rng.IntN(3))
		}
		return joinWords(words)
	})},
	{"inner characters", withHanRun(3, func(rng *rand.Rand, run hanRun) string { return pickInnerPart(rng, run.chars) })},
	{"inner pinyin", withHanRun(3, func(rng *rand.Rand, run hanRun) string { return pickInnerPart(rng, run.syllables) })},
	{"mixed pinyin", withHanRun(2, mixPinyin)},
	{"typo", func(rng *rand.Rand, text string) string {
		return applyTypo(rng, truncateRunes(strings.ToLower(text), minTypoRuneCount+rng.IntN(12)))
	}},
	{"pinyin typo", withHanRun(2, func(rng *rand.Rand, run hanRun) string { return applyTypo(rng, joinStrings(run.syllables)) })},
	{"fuzzy pinyin", withHanRun(2, confusePinyin)},
	{"random letters", func(rng *rand.Rand, _ string) string {
		letters := make([]rune, 4+rng.IntN(12))
		for i := range letters {
			letters[i] = 'a' + rng.Int32N(26)
		}
		return string(letters)
	}},
})

func isAsTyped(kindName string) bool {
	return slices.ContainsFunc(asTypedKinds, func(kind inputKind) bool { return kind.name == kindName })
}

// withWords applies generateInput to the words of a text that has at least minCount of them.
func withWords(minCount int, generateInput func(*rand.Rand, []string) string) func(*rand.Rand, string) string {
	return func(rng *rand.Rand, text string) string {
		if words := splitWords(text); len(words) >= minCount {
			return generateInput(rng, words)
		}
		return ""
	}
}

// splitWords returns the runs of letters, marks, digits and apostrophes in text, in lower case.
func splitWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '\'' && r != '’'
	})
}

func joinWords(words []string) string   { return strings.Join(words, " ") }
func joinStrings(parts []string) string { return strings.Join(parts, "") }

// rotateWords returns words with a later one first.
func rotateWords(rng *rand.Rand, words []string) []string {
	first := 1 + rng.IntN(len(words)-1)
	return slices.Concat(words[first:], words[:first])
}

// skipInnerWord removes one of words that is neither the first nor the last.
func skipInnerWord(rng *rand.Rand, words []string) []string {
	i := 1 + rng.IntN(len(words)-2)
	return slices.Concat(words[:i], words[i+1:])
}

// truncateLastWord joins words, and keeps at least half of the last one. It drops at least one
// rune, unless that word has only one.
func truncateLastWord(rng *rand.Rand, words []string) string {
	last := len(words) - 1
	runeCount := utf8.RuneCountInString(words[last])
	keptCount := (runeCount+1)/2 + rng.IntN(max(1, runeCount/2))
	return joinWords(append(words[:last:last], truncateRunes(words[last], keptCount)))
}

// applyTypo inserts, deletes, replaces or transposes a letter after the first. A new letter is
// another of the text's, so it has the same script. It returns "" if text is too short, or if the
// random edit does not apply.
func applyTypo(rng *rand.Rand, text string) string {
	chars := []rune(text)
	if len(chars) < minTypoRuneCount {
		return ""
	}
	i, letter := 1+rng.IntN(len(chars)-2), pickRandom(rng, chars)
	if !unicode.IsLetter(letter) || !unicode.IsLetter(chars[i]) || !unicode.IsLetter(chars[i+1]) || chars[i] == letter || chars[i] == chars[i+1] {
		return ""
	}
	edits := [][]rune{{letter, chars[i], chars[i+1]}, {chars[i+1]}, {letter, chars[i+1]}, {chars[i+1], chars[i]}}
	return string(slices.Replace(chars, i, i+2, pickRandom(rng, edits)...))
}

// removeAccents removes the combining diacritical marks of Latin letters.
func removeAccents(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Latin, r) }) {
		return text
	}
	isAccent := runes.Predicate(func(r rune) bool { return '\u0300' <= r && r <= '\u036f' })
	unaccented, _, _ := transform.String(transform.Chain(norm.NFD, runes.Remove(isAccent), norm.NFC), text)
	return unaccented
}

func truncateRandomly(rng *rand.Rand, text string) string {
	return truncateRunes(text, 1+rng.IntN(maxTypedRuneCount))
}

func truncateRunes(text string, maxCount int) string {
	chars := []rune(text)
	return string(chars[:min(len(chars), maxCount)])
}

func pickRandom[T any](rng *rand.Rand, values []T) T { return values[rng.IntN(len(values))] }

// pickWindow returns up to maxCount consecutive elements of values.
func pickWindow(rng *rand.Rand, values []string, maxCount int) []string {
	count := min(len(values), maxCount)
	return values[rng.IntN(len(values)-count+1):][:count]
}
