package index

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// textFragments is small, so that generated texts share prefixes, words and readings.
var textFragments = strings.Split("a|a|b|an|xi|ch|h|e|É|ế|ê|ü|ue|ß|restaurant|User|1|20|+|#| | | |-|.|'|(|🍕|ガ|ス|장|й|ال|قه|"+
	"西|安|先|重|庆|慶|银行|行|同行|曾|绿|路|中|上|好|啊|三", "|")

func pickRandom[T any](rng *rand.Rand, values []T) T { return values[rng.IntN(len(values))] }

func generateText(rng *rand.Rand, fragments []string) string {
	var text string
	for range 1 + rng.IntN(6) {
		text += pickRandom(rng, fragments)
	}
	return text
}

func generateTerm(rng *rand.Rand, idCount int) Term {
	t := Term{ID: fmt.Sprint(rng.IntN(idCount)), Text: strings.TrimSpace(generateText(rng, textFragments)), Weight: float64(rng.IntN(1 + rng.IntN(40)))}
	switch rng.IntN(8) {
	case 0:
		t.Aliases, t.Payload = []string{generateText(rng, textFragments), generateText(rng, textFragments)}, t.ID
	case 1:
		t.ID = fold.DeriveTermID(t.Text)
	}
	return t
}

// simulateTyping returns text as a user might enter it in PrefixTier: unchanged, as pinyin, or as Han
// characters followed by pinyin.
func simulateTyping(rng *rand.Rand, text string) string {
	if !strings.ContainsFunc(text, pinyin.HasReading) || rng.IntN(3) == 0 {
		return text
	}
	listSpellings := pickRandom(rng, []func(string) []string{listFullSpellings, listInitials})
	separator, leadingHanCount := pickRandom(rng, []string{"", "", "'", " "}), pickRandom(rng, []int{0, 0, 0, 1, 2})
	var input string
	for _, c := range newOracleText(text).spellings[0] {
		switch {
		case len(c.readings) == 0:
			input += string(c.char)
		case leadingHanCount > 0:
			input += string(c.char)
			leadingHanCount--
		default:
			input += pickRandom(rng, listSpellings(c.readings[0])) + separator
		}
	}
	return input
}

// simulateFlexibleTyping returns a part of text with each Han character spelled in its own way, and with
// separators added and omitted.
func simulateFlexibleTyping(rng *rand.Rand, text string) (input string) {
	chars := []rune(text)
	rule := pickRandom(rng, []oracleRule{anyLiteralRule, anyFullRule, abbreviatedRule, fuzzyRule})
	for _, char := range chars[rng.IntN(len(chars)+1)/2:] {
		if !form.IsSeparator(char) || rng.IntN(2) == 0 {
			input += pickRandom(rng, append(rule.listSpellings(oracleChar{char: char}), string(char)))
		}
		if rng.IntN(12) == 0 {
			input += pickRandom(rng, []string{" ", "-", "'"})
		}
	}
	return input
}

// applyRandomEdit deletes, inserts, substitutes or transposes one rune of input.
func applyRandomEdit(rng *rand.Rand, input []rune) []rune {
	i, letter := rng.IntN(len(input)), 'a'+rng.Int32N(26)
	switch rng.IntN(4) {
	case 0:
		return slices.Delete(input, i, i+1)
	case 1:
		return slices.Insert(input, i, letter)
	case 2:
		input[i] = letter
	default:
		slices.Reverse(input[i:min(i+2, len(input))])
	}
	return input
}

// generateQuery returns a query that is usually derived from text.
func generateQuery(rng *rand.Rand, text string) Query {
	if rng.IntN(5) == 0 {
		text = generateText(rng, textFragments)
	}
	var words []string
	for range pickRandom(rng, []int{1, 1, 1, 2, 2, 3}) {
		word := []rune(pickRandom(rng, []func(*rand.Rand, string) string{simulateTyping, simulateFlexibleTyping})(rng, text) + "a")
		words = append(words, string(word[:1+rng.IntN(len(word))]))
	}
	input := []rune(strings.Join(words, " "))
	if rng.IntN(4) == 0 {
		input = applyRandomEdit(rng, input)
	}
	return Query{Prefix: string(input), Limit: pickRandom(rng, []int{1, 3, 10, 50}), Alphabetical: rng.IntN(8) == 0, Fuzzy: rng.IntN(8) > 0}
}
