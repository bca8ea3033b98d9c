package main

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

var (
	// isLatinPhrase reports whether a text has two or more words, all in the Latin script.
	isLatinPhrase = regexp.MustCompile(`^\p{Latin}[\p{Latin}\p{M}'’]*([ .,()/-]+[\p{Latin}\p{M}\d'’]+)+[.)]?$`).MatchString
	// isChinesePhrase reports whether a text is four or more Han characters. Most Chinese words have two.
	isChinesePhrase = regexp.MustCompile(`^\p{Han}{4,}$`).MatchString
)

// recallGroups are the terms that the recall benchmark samples, and the ways in which it types them.
var recallGroups = []struct {
	name         string
	includesText func(string) bool
	isPinyin     bool
	kinds        []inputKind
}{
	{"Latin", isLatinPhrase, false, []inputKind{
		{"as is", func(_ *rand.Rand, text string) string { return text }},
		{"last word truncated", withWords(2, truncateLastWord)},
		{"later word first", withWords(2, func(rng *rand.Rand, words []string) string { return joinWords(rotateWords(rng, words)) })},
		{"a word skipped", withWords(3, func(rng *rand.Rand, words []string) string { return joinWords(skipInnerWord(rng, words)) })},
		{"without separators", withWords(2, func(_ *rand.Rand, words []string) string { return joinStrings(words) })},
		{"without accents", func(_ *rand.Rand, text string) string {
			if unaccented := removeAccents(text); unaccented != text {
				return strings.ToLower(unaccented)
			}
			return ""
		}},
		{"one typo", func(rng *rand.Rand, text string) string { return applyTypo(rng, strings.ToLower(text)) }},
	}},
	{"Chinese", isChinesePhrase, false, []inputKind{
		{"as is", func(_ *rand.Rand, text string) string { return text }},
		{"last character omitted", withHanRun(2, func(_ *rand.Rand, run hanRun) string { return joinStrings(run.chars[:len(run.chars)-1]) })},
		{"inner characters", withHanRun(3, func(rng *rand.Rand, run hanRun) string { return pickInnerPart(rng, run.chars) })},
	}},
	{"Chinese", isChinesePhrase, true, []inputKind{
		{"full pinyin", withHanRun(2, func(_ *rand.Rand, run hanRun) string { return joinStrings(run.syllables) })},
		{"pinyin with spaces", withHanRun(2, func(_ *rand.Rand, run hanRun) string { return joinWords(run.syllables) })},
		{"initials", withHanRun(2, func(_ *rand.Rand, run hanRun) string { return joinStrings(run.initials) })},
	}},
}
