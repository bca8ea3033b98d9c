package index

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/bench/corpus"
)

var loadCorpusOnce = sync.OnceValues(func() (terms []Term, err error) {
	corpusTerms, err := corpus.Load(200_000)
	for _, t := range corpusTerms {
		terms = append(terms, newTerm(t.Text, t.Weight))
	}
	rand.New(rand.NewPCG(2, 2)).Shuffle(len(terms), func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })
	return terms, err
})

func loadBenchTerms(b *testing.B) []Term {
	terms, err := loadCorpusOnce()
	require.NoError(b, err)
	require.NotEmpty(b, terms)
	return terms
}

// buildIndexConcurrently builds an index as the server does: in batches, on two goroutines.
func buildIndexConcurrently(terms []Term) *Index {
	builder := NewBuilder()
	var loaders sync.WaitGroup
	for half := range slices.Chunk(terms, (len(terms)+1)/2) {
		loaders.Go(func() {
			for batch := range slices.Chunk(half, 1000) {
				builder.Add(batch...)
			}
		})
	}
	loaders.Wait()
	return builder.Build()
}

func readMemStatsAfterGC() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

// generatePrefixes returns the first 1 to 6 runes of count random terms. Most Chinese terms
// are converted to pinyin.
func generatePrefixes(terms []Term, count int) (prefixes []string) {
	rng := rand.New(rand.NewPCG(3, 3))
	for range count {
		input := []rune(simulateTyping(rng, pickRandom(rng, terms).Text))
		prefixes = append(prefixes, string(input[:min(len(input), 1+rng.IntN(6))]))
	}
	return prefixes
}

// generateDistinctPrefixes returns every distinct prefix of the lower-cased terms, in random order.
func generateDistinctPrefixes(terms []Term) (prefixes []string) {
	texts := make([]string, len(terms))
	for i, t := range terms {
		texts[i] = strings.ToLower(t.Text)
	}
	slices.Sort(texts)
	previous := ""
	for _, text := range texts {
		for end := range text + " " {
			if !strings.HasPrefix(previous, text[:end]) {
				prefixes = append(prefixes, text[:end])
			}
		}
		previous = text
	}
	rand.New(rand.NewPCG(5, 5)).Shuffle(len(prefixes), func(i, j int) { prefixes[i], prefixes[j] = prefixes[j], prefixes[i] })
	return prefixes
}

// generateTypoPrefixes returns count prefixes that contain a typo and have no hits without Query.Fuzzy.
func generateTypoPrefixes(x *Index, terms []Term, count int) (prefixes []string) {
	rng := rand.New(rand.NewPCG(4, 4))
	for len(prefixes) < count {
		if input := []rune(pickRandom(rng, terms).Text); len(input) > minTypoPrefixLen {
			prefix := string(applyRandomEdit(rng, input[:min(len(input), 5+rng.IntN(8))]))
			if len(x.Search(Query{Prefix: prefix, Limit: 1})) == 0 {
				prefixes = append(prefixes, prefix)
			}
		}
	}
	return prefixes
}

// reportLatencies reports the median, p99 and maximum duration of op.
func reportLatencies(b *testing.B, op func(i int)) {
	b.ReportAllocs()
	var durations []time.Duration
	for i := 0; b.Loop(); i++ {
		start := time.Now()
		op(i)
		durations = append(durations, time.Since(start))
	}
	slices.Sort(durations)
	for unit, quantile := range map[string]float64{"median-µs": 0.5, "p99-µs": 0.99, "max-µs": 1} {
		b.ReportMetric(float64(durations[int(quantile*float64(len(durations)-1))])/1000, unit)
	}
}

func runSearchBenchmark(b *testing.B, name string, x *Index, prefixes ...string) {
	b.Run(name, func(b *testing.B) { reportLatencies(b, func(i int) { searchFuzzy(x, prefixes[i%len(prefixes)]) }) })
}

func BenchmarkBuild(b *testing.B) {
	terms := loadBenchTerms(b)
	before := readMemStatsAfterGC()
	var x *Index
	for b.Loop() {
		x = buildIndexConcurrently(terms)
	}
	after, termCount := readMemStatsAfterGC(), float64(len(terms))
	b.ReportMetric(float64(x.Len()), "terms")
	b.ReportMetric(float64(after.HeapAlloc-before.HeapAlloc)/termCount, "retained-B/term")
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/termCount/float64(b.N), "allocated-B/term")
}

func BenchmarkSearch(b *testing.B) {
	terms := loadBenchTerms(b)
	x, prefixes := buildIndexConcurrently(terms), generatePrefixes(terms, 100_000)
	runSearchBenchmark(b, "typed", x, prefixes...)
	runSearchBenchmark(b, "distinct prefixes", x, generateDistinctPrefixes(terms)...)
	runSearchBenchmark(b, "warm CPU cache", x, prefixes[:200]...)
	runSearchBenchmark(b, "typo", x, generateTypoPrefixes(x, terms, 20_000)...)

	unweighted := slices.Clone(terms)
	for i := range unweighted {
		unweighted[i].Weight = 0
	}
	runSearchBenchmark(b, "equal weights", buildIndexConcurrently(unweighted), prefixes...)
}

// BenchmarkAgreement fails if a search of the corpus differs from the oracle.
func BenchmarkAgreement(b *testing.B) {
	terms := loadBenchTerms(b)
	x, byID := buildIndex(terms...), map[string]*oracleTerm{}
	for _, t := range terms {
		byID[t.ID] = newOracleTerm(t)
	}
	oracleTerms := slices.Collect(maps.Values(byID))
	prefixes := [][]string{generatePrefixes(terms, 1000), generatePrefixes(terms, 2000)[1000:], generateTypoPrefixes(x, terms, 1000)}
	for i := 0; b.Loop(); i++ {
		q := Query{Prefix: prefixes[i%3][i/3%1000], Limit: 10, Fuzzy: true}
		require.Equal(b, searchByOracle(oracleTerms, q), toResults(x.Search(q)), "%q", q.Prefix)
	}
	b.ReportMetric(float64(b.N), "queries")
}

func BenchmarkWrite(b *testing.B) {
	terms := loadBenchTerms(b)
	x, prefixes := buildIndexConcurrently(terms), generatePrefixes(terms, 100_000)
	batches := slices.Collect(slices.Chunk(terms, 10_000))
	b.Run("SetWeight", func(b *testing.B) {
		reportLatencies(b, func(i int) { x.SetWeight(terms[i%len(terms)].ID, float64(i)) })
	})
	b.Run("Put 1", func(b *testing.B) { reportLatencies(b, func(i int) { x.Put(terms[i%len(terms)]) }) })
	b.Run("Put 10000", func(b *testing.B) { reportLatencies(b, func(i int) { x.Put(batches[i%len(batches)]...) }) })
	waitForMerges(b, x)
	runSearchBenchmark(b, "search after writes", x, prefixes...)
	x.Put(terms[:len(terms)/2]...)
	runSearchBenchmark(b, "search during a merge", x, prefixes...)
	waitForMerges(b, x)
}

// worstCases maximize folded bytes, words, combining marks or partial matches. A text
// repeats unit, and a prefix repeats input.
var worstCases = []struct{ name, unit, input string }{
	{"words", "a ", "a "},
	{"hyphens", "-", "-"},
	{"ligatures", "ﷺ", "ﷺ"},
	{"ligatures and Han", "中ﷺﷺﷺﷺﷺﷺﷺ", "zhongﷺﷺﷺﷺﷺﷺﷺ"},
	{"Korean and Han", "中뷁뷁뷁뷁뷁뷁뷁", "zhong뷁뷁뷁뷁뷁뷁뷁"},
	{"marks", "ｶﾞ", "ｶﾞ"},
	{"marks and Han", "中и\u0301\u0306\u0301\u0306", "zhongй"},
	{"Han", "装", "zhuang"},
	{"Han words", "装 ", "zhuang'"},
	{"short Han words", "啊 ", "a'"},
	{"mixed", "装装装 ", "装"},
	{"polyphones", "重庆 银行 ", "chongqingyinhang"},
	{"punctuation", "啊、、、", "a、"},
}

func buildWorstCasePrefixes(input string) []string {
	prefixes := []string{"zzzz", input}
	for _, length := range []int{10, 120, 180, maxPrefixLen - 4} {
		stem := repeatToLength(input, length)
		prefixes = append(prefixes, stem, stem+"x", stem+"xx", stem+"z")
	}
	return prefixes
}

// reportSlowest reports the longest duration of run over all prefixes, divided by divisor.
// The duration for a prefix is its minimum over the iterations.
func reportSlowest(b *testing.B, unit string, divisor int, prefixes []string, run func(prefix string)) {
	durations := slices.Repeat([]time.Duration{time.Hour}, len(prefixes))
	for b.Loop() {
		for i, prefix := range prefixes {
			start := time.Now()
			run(prefix)
			durations[i] = min(durations[i], time.Since(start))
		}
	}
	b.ReportMetric(float64(slices.Max(durations))/float64(divisor), unit)
}

func BenchmarkWorstCaseFilter(b *testing.B) {
	for _, c := range worstCases {
		title, prefixes := []string{repeatToLength(c.unit, maxTitleLength)}, buildWorstCasePrefixes(c.input)
		getTexts := func(int) []string { return title }
		b.Run(c.name+"/new list", func(b *testing.B) {
			reportSlowest(b, "worst-µs", 1000, prefixes, func(prefix string) { filterNewList(prefix, 100, getTexts) })
		})
		b.Run(c.name+"/shared list", func(b *testing.B) {
			list := NewList(100, getTexts)
			maxCost := 0
			for _, prefix := range prefixes {
				_, cost := list.Filter(prefix, nil)
				maxCost = max(maxCost, cost)
			}
			reportSlowest(b, "worst-ns/cost", maxCost, prefixes, func(prefix string) { list.Filter(prefix, nil) })
		})
	}
}

func BenchmarkWorstCaseSearch(b *testing.B) {
	runCase := func(name, input string, buildTerms func() []Term) {
		b.Run(name, func(b *testing.B) {
			x := buildIndex(buildTerms()...)
			reportSlowest(b, "worst-µs", 1000, buildWorstCasePrefixes(input), func(prefix string) {
				for _, hit := range x.Search(Query{Prefix: prefix, Limit: 50, Fuzzy: true}) {
					hit.Highlights()
				}
			})
		})
	}
	for _, c := range worstCases {
		runCase(c.name, c.input, func() (terms []Term) {
			for i := range 50 {
				text := repeatToLength(c.unit, maxTermLength-2)
				terms = append(terms, Term{ID: fmt.Sprint(i), Text: fmt.Sprint(text, i), Aliases: slices.Repeat([]string{text}, 32)})
			}
			return terms
		})
	}
	runCase("branching pinyin", "a", func() []Term { return buildBranchingTerms(2000, formatPunctuatedWord) })
	runCase("branching typos", "a ", func() []Term { return buildBranchingTerms(2000, formatDistinctLastWord) })
}

func BenchmarkFilter(b *testing.B) {
	terms := loadBenchTerms(b)
	titles := make([]string, 10_000)
	for i := range titles {
		titles[i] = terms[3*i].Text + " " + terms[3*i+1].Text + " " + terms[3*i+2].Text
	}
	for _, prefix := range []string{"san", "中国", "qqqqq"} {
		b.Run(prefix, func(b *testing.B) {
			reportLatencies(b, func(int) { filterNewList(prefix, len(titles), func(i int) []string { return titles[i : i+1] }) })
		})
	}
}
