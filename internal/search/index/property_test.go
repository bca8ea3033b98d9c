package index

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/search/fold"
)

func TestSearch_AgreesWithOracleUnderRandomWrites(t *testing.T) {
	type class struct {
		tier Tier
		kind Kind
	}
	hitCounts := map[class]int{}
	for seed, size := range []int{5, 40, 300, 2000} {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		model := map[string]*oracleTerm{}
		generateTerms := func(count int) (terms []Term) {
			for range count {
				term := generateTerm(rng, size)
				terms, model[term.ID] = append(terms, term), newOracleTerm(term)
			}
			return terms
		}
		x := buildIndex(generateTerms(size)...)

		for range 40 {
			for range 5 {
				switch count := 1 + rng.IntN(1+rng.IntN(1+size/4)); rng.IntN(4) {
				case 0:
					x.Put(generateTerms(count)...)
				case 1:
					x.Put(generateTerms(1)...)
				case 2:
					for range count {
						id := fmt.Sprint(rng.IntN(size))
						x.Remove(id)
						delete(model, id)
					}
				default:
					for range count {
						id, weight := fmt.Sprint(rng.IntN(size)), float64(rng.IntN(50))
						if x.SetWeight(id, weight); model[id] != nil {
							model[id].Weight = weight
						}
					}
				}
			}
			require.Equal(t, len(model), x.Len())
			terms := slices.SortedFunc(maps.Values(model), func(a, b *oracleTerm) int { return strings.Compare(a.ID, b.ID) })
			for range min(25, 6000/size) {
				q := generateQuery(rng, pickRandom(rng, append(terms, &oracleTerm{})).Text)
				hits := x.Search(q)
				require.Equal(t, searchByOracle(terms, q), toResults(hits), "%d terms, %+v", size, q)
				for _, h := range hits {
					hitCounts[class{h.Tier, h.Kind}]++
					requireHighlightsWithinText(t, h)
				}
			}
		}

		waitForMerges(t, x)
		assert.LessOrEqual(t, len(x.segments), 7)
		for id, expected := range model {
			actual, _ := x.Get(id)
			require.Equal(t, expected.Term, actual)
		}
	}
	for tier, kinds := range map[Tier][]Kind{
		ExactTier: {Exact}, PrefixTier: {Prefix, Word, Alias, Pinyin}, FlexibleTier: {Word, Alias, Pinyin}, TypoTier: {Typo},
	} {
		for _, kind := range kinds {
			assert.Greater(t, hitCounts[class{tier, kind}], 25, "hits of tier %d and kind %d", tier, kind)
		}
	}
}

func TestListFilter_AgreesWithOracle(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	var terms []*oracleTerm
	for i := range 150 {
		terms = append(terms, newOracleTerm(Term{ID: fmt.Sprint(i), Text: generateTerm(rng, 1).Text}))
	}
	for range 300 {
		q := Query{Prefix: generateQuery(rng, pickRandom(rng, terms).Text).Prefix, Limit: len(terms), Fuzzy: true}
		var expected, actual []string
		for _, r := range searchByOracle(terms, q) {
			expected = append(expected, r.ID)
		}
		for _, i := range filterNewList(q.Prefix, len(terms), func(i int) []string { return []string{terms[i].Text} }) {
			actual = append(actual, terms[i].ID)
		}
		require.ElementsMatch(t, expected, actual, "%q", q.Prefix)
	}
}

func TestSearch_MatchesEveryPrefixOfText(t *testing.T) {
	edgeCaseFragments := append(strings.Split("ｶ|ﾞ|は|\u309a|и|\u0306|\u0301|Σ|İ|ﬃ|㍿|ﷺ|닭|ㄱ|ᅡ|क|ि|़|ো|乾|\u200d|\ufe0f|\x00|\xff|\t|\U0010FFFF", "|"), textFragments...)
	rng := rand.New(rand.NewPCG(3, 3))
	for range 1500 {
		text := generateText(rng, edgeCaseFragments)
		x := buildIndexFromTexts(text)
		for end := range text + "." {
			if prefix := text[:end]; fold.String(prefix) != "" {
				hits := x.Search(Query{Prefix: prefix, Limit: 1})
				require.Len(t, hits, 1, "%+q in %+q", prefix, text)
				require.LessOrEqual(t, hits[0].Kind, Prefix)
				requireHighlightsWithinText(t, hits[0])
				require.Len(t, filterNewList(prefix, 1, func(int) []string { return []string{text} }), 1)
			}
		}
	}
}

func TestSearch_MatchesEveryPinyinVariant(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for range 1000 {
		text := generateText(rng, strings.Fields("西 安 先 重 重慶 银行 行 绿 局 中 好 啊 乾 音乐 ok 3"))
		x, input := buildIndexFromTexts(text), []rune(simulateTyping(rng, text))
		for end := range input {
			if prefix := string(input[:end+1]); !strings.ContainsAny(prefix, "3k") {
				require.Len(t, x.Search(Query{Prefix: prefix, Limit: 1}), 1, "%q for %q", prefix, text)
			}
		}
	}
}

func TestSearch_ReturnsEachTermOnceDuringConcurrentWrites(t *testing.T) {
	const stableCount = 20
	var terms []Term
	for i := range stableCount {
		terms = append(terms, newTerm(fmt.Sprint("stable ", i), 0))
	}
	x := buildIndex(terms...)

	var workers sync.WaitGroup
	for seed := range uint64(2) {
		workers.Go(func() {
			rng := rand.New(rand.NewPCG(seed, 5))
			for range 30 {
				batch := []Term{pickRandom(rng, terms)}
				for range 100 {
					batch = append(batch, generateTerm(rng, 5000))
				}
				x.Put(batch...)
				x.SetWeight(pickRandom(rng, terms).ID, rng.Float64())
				x.Remove(fmt.Sprint(rng.IntN(5000)))
			}
		})
		workers.Go(func() {
			for range 2000 {
				assert.Len(t, x.Search(Query{Prefix: "stable", Limit: 50}), stableCount)
			}
		})
	}
	workers.Wait()
}
