package index

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

func TestSoundFilter_RejectsOnlyWordsWithoutKeys(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	chars := strings.Split("重庆长行乐绿女安啊二西先装上 abc7の", "")
	var texts []string
	for range 300 {
		var text string
		for range 1 + rng.IntN(7) {
			text += pickRandom(rng, chars)
		}
		texts = append(texts, text)
	}
	fragments := strings.Split("zhong,chong,qing,chang,hang,xing,le,yue,lv,lu,nv,an,a,er,xi,xian,zhuang,shang,zh,z,c,q,l,x,s,b,7, ,重,の,i,on", ",")
	for _, id := range []tableID{formTag(form.Sound).tableID(), innerSoundTable} {
		table := buildIndexFromTexts(texts...).segments[0].tables[id]
		unfiltered := table
		unfiltered.soundFilter, unfiltered.nextLetters = nil, slices.Repeat([]form.LetterSet{^form.LetterSet(0)}, len(table.nextLetters))
		walk := func(table *keyTable, word string) []trieNode {
			return (&walker{budget: maxWalkSteps}).walkSounds(table, word, pinyin.Abbreviated, id == innerSoundTable)
		}
		matchedCount, rejectedCount := 0, 0
		for range 5000 {
			word := "z"[:rng.IntN(2)]
			for range 1 + rng.IntN(5) {
				word += pickRandom(rng, fragments)
			}
			if word = strings.Join(strings.Fields(word), " "); word == "" {
				continue
			}
			expected := walk(&unfiltered, word)
			require.Equal(t, expected, walk(&table, word), "%q", word)
			if len(expected) > 0 {
				matchedCount++
			} else if !table.soundFilter.mayMatch(word) {
				rejectedCount++
			}
		}
		require.Greater(t, matchedCount, 100)
		require.Greater(t, rejectedCount, 1000)
	}
}

// TestSearch_NarrowsFrequentWords has enough terms per word for every branch of [searcher.addCandidates].
func TestSearch_NarrowsFrequentWords(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	words := strings.Fields("san sanjiao 三角 山 de 德国 la villa village")
	var terms []Term
	var oracleTerms []*oracleTerm
	for i := range 600 {
		terms = append(terms, newTerm(fmt.Sprint(pickRandom(rng, words), " county ", pickRandom(rng, words), " ", i), float64(rng.IntN(50))))
		oracleTerms = append(oracleTerms, newOracleTerm(terms[i]))
	}
	x := buildIndex(terms...)
	for _, prefix := range []string{"sj county", "deguo shan county", "villa vill", "s san", "dg villa 1", "21 sanj", "角 c", "vilage dg", "conuty sj de"} {
		q := Query{Prefix: prefix, Limit: 10, Fuzzy: true}
		require.Equal(t, searchByOracle(oracleTerms, q), toResults(x.Search(q)), "%q", prefix)
	}
}
