package index

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

func TestEncodeTerms_BoundsRecordSizeAndKeyCount(t *testing.T) {
	for name, c := range map[string]struct {
		text     string
		maxBytes int
	}{
		"ligatures":           {repeatToLength("ﷺ", maxTermLength), 8 << 10},
		"ligatures and Han":   {"中中" + repeatToLength("ﷺ", maxTermLength-2), 32 << 10},
		"ligatures and marks": {repeatToLength("ﷺ", maxTermLength/2) + repeatToLength("ｶﾞ", maxTermLength/2), 8 << 10},
		"repeated marks":      {repeatToLength("я", maxTermLength/2) + "и" + repeatToLength("\u0301", maxTermLength/2-2) + "\u0306", 8 << 10},
	} {
		encoded := encodeTerms([]Term{{ID: "1", Text: c.text}}).records
		assert.LessOrEqual(t, len(encoded), c.maxBytes, name)
		var keyCounts [tableCount]int
		for id := range iterateKeyOffsets(encoded) {
			keyCounts[id]++
		}
		assert.LessOrEqual(t, slices.Max(keyCounts[:]), 2*form.MaxWords, name)
	}
}

func TestListFilter_MatchesLastWordOfLongestText(t *testing.T) {
	for _, c := range []struct{ unit, lastWord, prefix string }{
		{"a ", "z", "z"},
		{"в и с ", "я", "я"},
		{"Größenmaße ", "Straße", "strass"},
		{"관광객들은한국전통음식을정말좋았던것같았습니다 ", "괜찮습니다", "괜찮"},
		{"قال النبي ﷺ في الحديث ", "الأخير", "الاخ"},
		{"ｶﾞｲﾄﾞﾌﾞｯｸ ", "ﾀﾞﾒ", "だめ"},
		{"किताबें ", "अंतिम", "अंति"},
		{"装 ", "重庆", "chongq"},
		{"双窗装状", "银行", "银h"},
		{"a ", "restaurant", "retsaur"},
	} {
		buildText := func(length int) string {
			return repeatToLength(c.unit, length-1-len([]rune(c.lastWord))) + " " + c.lastWord
		}
		assert.Equal(t, []int{0}, filterNewList(c.prefix, 1, func(int) []string { return []string{buildText(maxTitleLength)} }), c)
		hits := searchFuzzy(buildIndexFromTexts(buildText(maxTermLength)), c.prefix)
		require.Len(t, hits, 1, c)
		assert.Equal(t, maxTermLength-len([]rune(c.lastWord)), hits[0].Highlights()[0].Start, c)
	}
}

// buildBranchingTerms returns terms that a repetitive prefix reaches by a
// different trie path from each word. formatWord returns one word of a term.
func buildBranchingTerms(count int, formatWord func(rng *rand.Rand, termIndex, wordIndex int) string) (terms []Term) {
	rng := rand.New(rand.NewPCG(5, 5))
	for i := range count {
		var text strings.Builder
		for wordIndex := range maxTermLength / 2 {
			text.WriteString(formatWord(rng, i, wordIndex))
		}
		terms = append(terms, Term{ID: fmt.Sprint(i), Text: repeatToLength(text.String(), maxTermLength)})
	}
	return terms
}

func formatPunctuatedWord(rng *rand.Rand, _, _ int) string {
	return pickRandom(rng, []string{"啊", "阿"}) + pickRandom(rng, []string{" ", "啊"})
}

func formatDistinctLastWord(_ *rand.Rand, termIndex, wordIndex int) string {
	if wordIndex == maxTermLength/2-1 {
		return string(rune(0xe000+termIndex)) + "+"
	}
	return "a "
}

func TestWalker_StopsWhenBudgetIsExhausted(t *testing.T) {
	for name, c := range map[string]struct {
		formatWord func(rng *rand.Rand, termIndex, wordIndex int) string
		walk       func(w *walker, s *segment) []trieNode
	}{
		"pinyin": {formatPunctuatedWord, func(w *walker, s *segment) []trieNode {
			return w.walk(&s.tables[formTag(form.Pinyin).tableID()], form.Pinyin, newInput("aaaaaaaa"), false)
		}},
		"sounds": {formatPunctuatedWord, func(w *walker, s *segment) []trieNode {
			return w.walkSounds(&s.tables[innerSoundTable], "aaaaaaaa", pinyin.Full, true)
		}},
		"typos": {formatDistinctLastWord, func(w *walker, s *segment) []trieNode {
			return w.walk(&s.tables[wordTable], form.Spaced, newInput("aaaaax+"), true)
		}},
	} {
		s := buildIndex(buildBranchingTerms(100, c.formatWord)...).segments[0]
		all, partial := c.walk(&walker{budget: maxWalkSteps}, s), c.walk(&walker{budget: 100}, s)
		assert.NotEmpty(t, partial, name)
		assert.Less(t, len(partial), len(all), name)
		assert.Subset(t, all, partial, name)
	}
}

func TestSearch_RanksTermsWithTheMostKeys(t *testing.T) {
	var terms []Term
	for i := range 60 {
		text := repeatToLength("a ", maxTermLength-2)
		terms = append(terms, Term{ID: fmt.Sprint(i), Text: fmt.Sprint(text, i), Weight: float64(i), Aliases: slices.Repeat([]string{text}, 32)})
	}
	hits := buildIndex(terms...).Search(Query{Prefix: "a", Limit: 50})
	require.Len(t, hits, 50)
	for i, hit := range hits {
		assert.Equal(t, result{ID: terms[59-i].ID, Text: terms[59-i].Text, Weight: terms[59-i].Weight, Tier: PrefixTier, Kind: Prefix}, toResults([]Hit{hit})[0])
	}
}
