package index

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// An oracleText is a text or an alias, as the oracle reads it.
type oracleText struct {
	folded    string
	spellings [][]oracleChar // the text, and its respelling if it has one
}

type oracleChar struct {
	char       rune
	startsWord bool
	startsText bool     // no separator precedes it
	accents    string   // only in the first spelling
	readings   []string // one for each reading of the text; empty if char has none
}

func newOracleText(text string) oracleText {
	o := oracleText{folded: strings.TrimSuffix(fold.String(text), " ")}
	var analyzer form.Analyzer
	analyzer.SetText(text)
	for kind, rendered := range analyzer.IterateForms(1<<form.Spaced | 1<<form.Accented | 1<<form.Pinyin) {
		if kind == form.Spaced {
			o.spellings = append(o.spellings, parseOracleChars(string(rendered)))
			continue
		}
		chars := o.spellings[len(o.spellings)-1]
		if kind == form.Accented {
			copy(chars, parseOracleChars(string(rendered)))
			continue
		}
		rest := strings.ReplaceAll(string(rendered), " ", "")
		for i, c := range chars {
			if !pinyin.HasReading(c.char) {
				rest = rest[len(string(c.char)):]
				continue
			}
			var reading string
			reading, rest, _ = strings.Cut(rest, form.SyllableEnd)
			chars[i].readings = append(chars[i].readings, strings.ReplaceAll(reading, form.UmlautMarker, "v"))
		}
	}
	return o
}

func parseOracleChars(spaced string) (chars []oracleChar) {
	for i, r := range spaced {
		switch {
		case '\u0300' <= r && r < '\u0340':
			chars[len(chars)-1].accents += string(r)
		case r != ' ':
			chars = append(chars, oracleChar{char: r, startsWord: i == 0 || spaced[i-1] == ' ', startsText: i == 0})
		}
	}
	return chars
}

// An oracleRule is one way in which input can spell consecutive characters.
type oracleRule struct {
	// listSpellings returns the pinyin that may stand for a character. If it is nil, there is none.
	listSpellings func(c oracleChar) []string
	// isStrict requires each typed space to be at a boundary, and all pinyin to follow all Han characters.
	isStrict bool
	// endsAfterHan allows a trailing space after any Han character.
	endsAfterHan bool
	// next, if not nil, is the rule after the first two characters, which must both match.
	next *oracleRule
	// hasTrailingSpace is whether the input ended with a space before any edit.
	hasTrailingSpace bool
}

// anyChar, in an input, matches any one character or letter that is not a digit.
const anyChar = '\uffff'

func isOracleDigit(r rune) bool {
	return unicode.IsDigit(r) || strings.ContainsRune("〇零一二三四五六七八九十", r)
}

func matchesOracleRune(typed, r rune) bool {
	return typed == r || typed == anyChar && !isOracleDigit(r)
}

// matches reports whether input spells the start of chars, of which matchedCount precede.
func (rule oracleRule) matches(chars []oracleChar, input []rune, matchedCount int) bool {
	if len(input) == 0 {
		return rule.next == nil || matchedCount == 2
	}
	if rule.next != nil && matchedCount == 2 {
		rule = *rule.next
	}
	if len(chars) == 0 || input[0] == ' ' {
		return false
	}
	c := chars[0]
	isHan := pinyin.HasReading(c.char)
	rests := make([][]rune, 0, 4)
	if matchesOracleRune(input[0], c.char) && (!isHan || !rule.isStrict || input[0] != anyChar) {
		rests = append(rests, input[1:])
	}
	if isHan && rule.listSpellings != nil && (input[0] <= 'z' || input[0] == anyChar) && (!rule.isStrict || !slices.ContainsFunc(input, pinyin.HasReading)) {
		for _, spelling := range rule.listSpellings(c) {
			if length := min(len(spelling), len(input)); slices.EqualFunc(input[:length], []rune(spelling[:length]), matchesOracleRune) {
				rests = append(rests, input[length:])
			}
		}
	}

	boundaryCount := 0
	if len(chars) > 1 && chars[1].startsWord {
		boundaryCount++
	}
	if isHan && (rule.isStrict || rule.endsAfterHan) {
		boundaryCount++
	}
	return slices.ContainsFunc(rests, func(rest []rune) bool {
		spaceCount := 0
		for ; len(rest) > 0 && rest[0] == ' '; rest = rest[1:] {
			spaceCount++
		}
		if len(rest) == 0 && len(chars) == 1 && (rule.hasTrailingSpace || !rule.isStrict) {
			spaceCount-- // the end of the text is a boundary too
		}
		return (spaceCount <= boundaryCount || len(rest) > 0 && !rule.isStrict) && rule.matches(chars[1:], rest, matchedCount+1)
	})
}

// listWordStarts returns the indexes of the words of chars from which input matches.
func (rule oracleRule) listWordStarts(chars []oracleChar, input []rune) (starts []int) {
	for i, c := range chars {
		if c.startsWord && rule.matches(chars[i:], input, 0) {
			starts = append(starts, i)
		}
	}
	return starts
}

var (
	umlautPattern    = regexp.MustCompile(`^([jqxy])u`)
	initialPattern   = regexp.MustCompile(`^[zcs]h|^.`)
	confusedPatterns = map[*regexp.Regexp]string{
		regexp.MustCompile(`^([zcs])h`): "$1", regexp.MustCompile(`^([zcs])([^h])`): "${1}h$2",
		regexp.MustCompile(`^n`): "l", regexp.MustCompile(`^l`): "n",
	}
)

var listFullSpellings = tabulateByReading(func(reading string) []string {
	withV := umlautPattern.ReplaceAllString(reading, "${1}v")
	return slices.Compact([]string{withV, strings.ReplaceAll(withV, "v", "u")})
})

var listInitials = tabulateByReading(func(reading string) []string {
	return slices.Compact([]string{initialPattern.FindString(reading), reading[:1]})
})

var listFuzzySpellings = tabulateByReading(func(reading string) (spellings []string) {
	for _, full := range listFullSpellings(reading) {
		for pattern, replacement := range confusedPatterns {
			spellings = append(spellings, pattern.ReplaceAllString(full, replacement))
		}
	}
	for _, spelling := range spellings {
		if stem, ok := strings.CutSuffix(spelling, "ng"); ok {
			spellings = append(spellings, stem+"n")
		} else if strings.HasSuffix(spelling, "n") {
			spellings = append(spellings, spelling+"g")
		}
	}
	slices.Sort(spellings)
	return slices.Compact(spellings)
})

// tabulateByReading returns a function with the precomputed results of listSpellings, for u and v alike.
func tabulateByReading(listSpellings func(reading string) []string) func(reading string) []string {
	table := map[string][]string{}
	for _, syllable := range pinyin.ListSyllables() {
		spellings := listSpellings(syllable.String())
		table[syllable.String()], table[umlautPattern.ReplaceAllString(syllable.String(), "${1}v")] = spellings, spellings
	}
	return func(reading string) []string { return table[reading] }
}

// newContextRules returns a strict rule for each reading that a text can have.
func newContextRules(listSpellings func(reading string) []string) (rules []oracleRule) {
	for i := range 3 {
		rules = append(rules, oracleRule{isStrict: true, listSpellings: func(c oracleChar) []string {
			return listSpellings(c.readings[min(i, len(c.readings)-1)])
		}})
	}
	return rules
}

// newAnyReadingRule returns a rule that accepts the given spellings of every common reading.
func newAnyReadingRule(listers ...func(reading string) []string) oracleRule {
	return oracleRule{endsAfterHan: true, listSpellings: func(c oracleChar) (spellings []string) {
		for _, reading := range pinyin.GetReadings(c.char) {
			for _, listSpellings := range listers {
				spellings = append(spellings, listSpellings(reading.String())...)
			}
		}
		return spellings
	}}
}
