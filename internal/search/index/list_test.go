package index

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// filterByOracle returns the included items that the oracle matches.
func filterByOracle(items [][]string, prefix string, include func(i int) bool) (expected []int) {
	var terms []*oracleTerm
	for i, texts := range items {
		for _, text := range texts {
			if include(i) {
				terms = append(terms, newOracleTerm(Term{Text: text, Weight: float64(i)}))
			}
		}
	}
	for _, r := range searchByOracle(terms, Query{Prefix: prefix, Limit: len(terms), Fuzzy: true}) {
		expected = append(expected, int(r.Weight))
	}
	slices.Sort(expected)
	return slices.Compact(expected)
}

func TestListFilter_AgreesWithOracleUnderConcurrentUse(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	items := make([][]string, 60)
	for i := range items {
		for range rng.IntN(3) {
			items[i] = append(items[i], generateTerm(rng, 1).Text)
		}
	}
	var sharedBuffer []string
	list := NewList(len(items), func(i int) []string {
		sharedBuffer = append(sharedBuffer[:0], items[i]...)
		return sharedBuffer
	})
	var workers sync.WaitGroup
	for seed := range uint64(3) {
		workers.Go(func() {
			rng := rand.New(rand.NewPCG(seed, 7))
			include := func(i int) bool { return i%int(seed+1) == 0 }
			for range 150 {
				prefix := generateQuery(rng, strings.Join(pickRandom(rng, items), " ")).Prefix
				assert.Equal(t, filterByOracle(items, prefix, include), filterList(list, prefix, include), "%q", prefix)
			}
		})
	}
	workers.Wait()
}

func TestListFilter_TriesTyposWhenOnlyExcludedItemsMatch(t *testing.T) {
	titles := []string{"annual", "annul"}
	list := NewList(len(titles), func(i int) []string { return titles[i : i+1] })
	assert.Equal(t, []int{0}, filterList(list, "annual", nil))
	assert.Equal(t, []int{1}, filterList(list, "annual", func(i int) bool { return i == 1 }))
}

func TestListFilter_ReportsItsCost(t *testing.T) {
	getCost := func(prefix, text string) int {
		_, cost := NewList(2, func(int) []string { return []string{text, ""} }).Filter(prefix, nil)
		return cost
	}
	assert.Equal(t, 2*len("strasse 0"), getCost("x", "Straße  0"))
	assert.Less(t, getCost("zzzz", repeatToLength("ﷺ", maxTitleLength)), 2*10*maxTitleLength)

	title := repeatToLength("a ", maxTitleLength)
	cost := getCost(repeatToLength("a ", 200)+"xx", title)
	assert.Greater(t, cost, 2*8*len(title), "partial matches are charged")
	assert.Less(t, cost, 2*40*len(title), "but stop at the budget")
}

// A list of one text reaches TypoTier for every prefix that needs it, so each one tests the prefilter.
func TestListFilter_PrefilterRejectsNoMatch(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	includeAll := func(int) bool { return true }
	for range 3000 {
		items := [][]string{{generateTerm(rng, 1).Text}}
		list, prefix := NewList(1, func(int) []string { return items[0] }), generateQuery(rng, items[0][0]).Prefix
		require.Equal(t, filterByOracle(items, prefix, includeAll), filterList(list, prefix, nil), "%q in %q", prefix, items[0][0])
	}
}

func TestListRebuild_FindsReorderedTexts(t *testing.T) {
	const itemCount = 500
	list := NewList(itemCount, func(i int) []string { return []string{fmt.Sprint("item ", i)} })
	rebuilt := list.Rebuild(itemCount, func(i int) []string { return []string{fmt.Sprint("item ", (i+300)%itemCount)} })
	assert.Same(t, list.texts[299].analyzedText, rebuilt.texts[itemCount-1].analyzedText)
	assert.Equal(t, []int{199}, filterList(rebuilt, "499", nil))
}

func TestListRebuild_SharesTheAnalysisOfUnchangedTexts(t *testing.T) {
	before, after := []string{"annual report", "北京", "plan"}, []string{"北京", "budget", "annual report"}
	list := NewList(len(before), func(i int) []string { return before[i : i+1] })
	rebuilt := list.Rebuild(len(after), func(i int) []string { return after[i : i+1] })
	assert.Same(t, list.texts[1].analyzedText, rebuilt.texts[0].analyzedText)
	for prefix, expected := range map[string][]int{"beijign": {0}, "bud": {1}, "rep": {2}, "plan": nil} {
		assert.Equal(t, expected, filterList(rebuilt, prefix, nil), prefix)
	}
	assert.Equal(t, []int{2}, filterList(list, "plan", nil))
}
