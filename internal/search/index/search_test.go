//nolint:misspell // the test inputs contain intentional typos
package index

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSearch_MatchesAliases(t *testing.T) {
	x := buildIndex(Term{ID: "nyc", Text: "New York", Aliases: []string{"Big Apple", "纽约", "York City"}})
	for _, prefix := range []string{"big", "app", "紐", "niuy", "纽y", "york c"} {
		hits := x.Search(Query{Prefix: prefix, Limit: 10})
		require.Equal(t, []result{{ID: "nyc", Text: "New York", Tier: PrefixTier, Kind: Alias}}, toResults(hits), prefix)
		assert.Empty(t, hits[0].Highlights())
	}
	assert.Equal(t, []result{{ID: "nyc", Text: "New York", Tier: PrefixTier, Kind: Word}}, toResults(searchFuzzy(x, "york")))
}

func TestSearch_RanksByTierAndThenByWeight(t *testing.T) {
	// Each value is the expected texts in order, with their weights.
	for prefix, expected := range map[string]string{
		"red sho": "Red Sho=1|Redshore=3|Big Red Shoes=2|Shoes, red=9|Red Running Shoes=8",
		"大学":      "大学=1|大学生=3|北京 大学=2|清华大学=9|北京大学=8",
		"zhongq":  "中秋=1|重庆=9",
		".net":    ".NET=1|.NET Core=2|network=9",
		"résumé":  "résumé=1|Résumés=3|My résumé=2|resume=4|resumes=9",
		"đương":   "Đường Láng=1|Dương Đông=9",
		"dương":   "Dương Đông=1|Đường Láng=8|Duong=9",
		"müller":  "Müller AG=1|Muller=2|Mueller Logistics=9",
	} {
		var terms []Term
		var texts []string
		for entry := range strings.SplitSeq(expected, "|") {
			text, weight, _ := strings.Cut(entry, "=")
			terms, texts = append(terms, newTerm(text, float64(weight[0]-'0'))), append(texts, text)
		}
		assert.Equal(t, texts, getHitTexts(searchFuzzy(buildIndex(terms...), prefix)))
	}
}

func TestSearchAll_AppliesTiersAcrossIndexes(t *testing.T) {
	indexes := []*Index{
		buildIndex(newTerm("plan b", 1), newTerm("plant", 5), newTerm("plain", 9)),
		buildIndex(newTerm("plan b", 7), newTerm("plan", 0)),
		{},
	}
	hits := SearchAll(indexes, Query{Prefix: "plan", Limit: 5, Fuzzy: true})
	assert.Equal(t, []string{"plan", "plan b", "plant"}, getHitTexts(hits), "one hit per ID")
	assert.Equal(t, []int{1, 1, 0}, []int{hits[0].Source, hits[1].Source, hits[2].Source})
	assert.Equal(t, []string{"plain"}, getHitTexts(SearchAll(indexes, Query{Prefix: "plain", Limit: 5, Fuzzy: true})), "no typo match from the other index")
	assert.Equal(t, []string{"plain", "plan b", "plant"}, getHitTexts(ListTopOfAll(indexes, 3)))
}

func TestSearch_RanksExactMatchFirst(t *testing.T) {
	terms := []Term{newTerm("loo", 1)}
	for i := range 10 {
		terms = append(terms, newTerm(fmt.Sprint("loo", i), float64(100+i)))
	}
	assert.Equal(t, strings.Fields("loo loo9 loo8 loo7 loo6 loo5 loo4 loo3 loo2 loo1"), getHitTexts(searchFuzzy(buildIndex(terms...), "loo")))
}

func TestSearch_FindsHighestWeightInLargeRange(t *testing.T) {
	terms := []Term{newTerm("review", 9000)}
	for i := range 2807 {
		terms = append(terms, newTerm(fmt.Sprintf("re%c%d", 'a'+i%23, i), float64(i)))
	}
	assert.Equal(t, "review", searchFuzzy(buildIndex(terms...), "re")[0].Text)
}

func TestSearch_AlphabeticalReturnsOnlyPrefixMatches(t *testing.T) {
	x := buildIndex(newTerm("Éclair", 1), newTerm("eclipse", 9), newTerm("Echo", 2), newTerm("solar eclipse", 99), newTerm("恶臭", 99))
	assert.Equal(t, []string{"Echo", "Éclair", "eclipse"}, getHitTexts(x.Search(Query{Prefix: "ec", Limit: 9, Alphabetical: true})))
	assert.Empty(t, x.Search(Query{Prefix: "eclpise", Limit: 9, Alphabetical: true, Fuzzy: true}))
}

func TestSearch_MatchesTyposOnlyIfFuzzy(t *testing.T) {
	assert.Empty(t, buildIndexFromTexts("restaurant").Search(Query{Prefix: "resturant", Limit: 10}))
}

func TestSearch_EnforcesMaxPrefixLen(t *testing.T) {
	longestPrefix := strings.Repeat("长", maxPrefixLen)
	x := buildIndexFromTexts(longestPrefix)
	assert.Len(t, searchFuzzy(x, longestPrefix), 1)
	assert.Empty(t, searchFuzzy(x, longestPrefix+"长"))
}

func TestIndex_AppliesPutRemoveAndSetWeight(t *testing.T) {
	termWithAllFields := Term{ID: "7", Text: "Seven\x00", Weight: 2, Aliases: []string{"VII", "", "七"}, Payload: strings.Repeat("x", 4096)}
	x := buildIndex(newTerm("six", 1), Term{ID: "7", Text: "old"}, termWithAllFields)
	actual, ok := x.Get("7")
	require.True(t, ok)
	assert.Equal(t, termWithAllFields, actual)
	assert.Empty(t, searchFuzzy(x, "old"))

	x.SetWeight("six", 3)
	x.SetWeight("unknown", 9)
	x.Put(newTerm("sixty", math.NaN()), newTerm("sixteen", -1))
	x.Remove("7", "7", "unknown")
	x.SetWeight("7", 9)
	assert.Equal(t, []string{"six", "sixteen", "sixty"}, getHitTexts(x.ListTopByWeight(9)))
	assert.Equal(t, 3, x.Len())
	_, ok = x.Get("7")
	assert.False(t, ok)
}

func TestListFilter_PreservesOrderAndFallsBackToTypos(t *testing.T) {
	items := [][]string{{"zed", "Annual report"}, {"manual"}, {}, {"安妮"}, {"ann"}}
	filterItems := func(prefix string) []int {
		return filterNewList(prefix, len(items), func(i int) []string { return items[i] })
	}
	assert.Equal(t, []int{0, 3, 4}, filterItems("ann"))
	assert.Equal(t, []int{0}, filterItems("annual"))
	assert.Equal(t, []int{0, 1}, filterItems("anual"))
}
