package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/bench/corpus"
)

const (
	maxPrefixRuneCount = 256 // the server's limit
	tokensPerClass     = 30
	climbCount         = 5
	populationSize     = 100
	parentCount        = 10
	finalRoundCount    = 9
)

// measureWorstCase reports the slowest several-word prefix of each of climbCount independent hill climbs.
func (b *latencyBenchmark) measureWorstCase(terms []corpus.Term) error {
	rng := rand.New(rand.NewPCG(3, 3))
	tokens := findFrequentTokens(rng, terms)
	slowest := make([]*sample, climbCount)
	for i := range slowest {
		prefix, err := b.findSlowestPrefix(rng, tokens, terms)
		if err != nil {
			return err
		}
		slowest[i] = &sample{prefix: prefix}
	}
	if err := b.timeSamples(slowest, finalRoundCount, current, previous); err != nil {
		return err
	}
	sortSlowestFirst(slowest, computeMedian)
	rows := []string{"current\tprevious\tlast tier\tprefix"}
	for _, s := range slowest {
		rows = append(rows, fmt.Sprintf("%.2f\t%.2f\t%d\t%q", computeMedian(s.micros[current])/1000, computeMedian(s.micros[previous])/1000, s.lastTiers[current], s.prefix))
	}
	printTable("Slowest several-word prefixes found, ms", rows)
	return nil
}

// findSlowestPrefix hill-climbs in the current tree. Each generation adds new prefixes and
// mutations of the slowest ones so far.
func (b *latencyBenchmark) findSlowestPrefix(rng *rand.Rand, tokens []string, terms []corpus.Term) (string, error) {
	var parents []*sample
	isSeen := map[string]bool{}
	for deadline := time.Now().Add(b.worstCaseDuration / climbCount); parents == nil || time.Now().Before(deadline); {
		population := parents
		for len(population) < populationSize {
			words := generateSeedWords(rng, tokens, pickRandom(rng, terms).Text)
			if parents != nil && rng.IntN(3) > 0 {
				words = mutateWords(rng, tokens, strings.Split(pickRandom(rng, parents).prefix, " "))
			}
			if prefix := truncateRunes(joinWords(words), maxPrefixRuneCount); !isSeen[prefix] && len(strings.Fields(prefix)) > 1 {
				isSeen[prefix] = true
				population = append(population, &sample{prefix: prefix})
			}
		}
		if err := b.timeSamples(population, 1, current); err != nil {
			return "", err
		}
		// The slowest are timed again and ranked by their minimum, which excludes preempted searches.
		sortSlowestFirst(population, slices.Min)
		if err := b.timeSamples(population[:2*parentCount], 1, current); err != nil {
			return "", err
		}
		sortSlowestFirst(population[:2*parentCount], slices.Min)
		parents = population[:parentCount]
	}
	return parents[0].prefix, nil
}

func sortSlowestFirst(samples []*sample, summarizeMicros func([]float64) float64) {
	slices.SortFunc(samples, func(a, b *sample) int {
		return cmp.Compare(summarizeMicros(b.micros[current]), summarizeMicros(a.micros[current]))
	})
}

// findFrequentTokens returns the most frequent tokens of each class in a sample of terms.
func findFrequentTokens(rng *rand.Rand, terms []corpus.Term) (tokens []string) {
	countsByClass := map[string]map[string]int{}
	countToken := func(class, token string) {
		if countsByClass[class] == nil {
			countsByClass[class] = map[string]int{}
		}
		countsByClass[class][token]++
	}
	for range 20_000 {
		text := pickRandom(rng, terms).Text
		for _, word := range splitWords(text) {
			countToken("word", word)
			countToken("first letter", truncateRunes(word, 1))
			countToken("first two letters", truncateRunes(word, 2))
		}
		run := pickHanRun(rng, text)
		for i := 1; i < len(run.chars); i++ {
			countToken("two characters", joinStrings(run.chars[i-1:i+1]))
			countToken("syllable", run.syllables[i])
			countToken("two syllables", joinStrings(run.syllables[i-1:i+1]))
		}
	}
	for _, counts := range countsByClass {
		ranked := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
		tokens = append(tokens, ranked[:min(len(ranked), tokensPerClass)]...)
	}
	slices.Sort(tokens)
	return tokens
}

// generateSeedWords returns the words of a prefix with a random one of several expensive shapes.
func generateSeedWords(rng *rand.Rand, tokens []string, text string) (words []string) {
	wordCount := pickRandom(rng, []int{2, 2, 3, 3, 4, 5, 6, 8, 16, 64})
	switch token := pickRandom(rng, tokens); rng.IntN(5) {
	case 0: // one token, repeated
		return slices.Repeat([]string{token}, wordCount)
	case 1: // nested prefixes of one token
		for i := range wordCount {
			words = append(words, truncateRunes(token, 1+i))
		}
	case 2: // the initials of a text, reversed
		for _, word := range slices.Backward(splitWords(text)) {
			words = append(words, truncateRunes(word, 1))
		}
	default: // unrelated tokens, or their initials
		runeCount := pickRandom(rng, []int{1, maxPrefixRuneCount})
		for range wordCount {
			words = append(words, truncateRunes(pickRandom(rng, tokens), runeCount))
		}
	}
	return words
}

// mutateWords applies one random edit to words.
func mutateWords(rng *rand.Rand, tokens, words []string) []string {
	switch i := rng.IntN(len(words)); rng.IntN(7) {
	case 0:
		words[i] = pickRandom(rng, tokens)
	case 1:
		words[i] += pickRandom(rng, tokens)
	case 2:
		words[i] = truncateRunes(words[i], 1+rng.IntN(2))
	case 3:
		return slices.Insert(words, i, pickRandom(rng, tokens))
	case 4:
		return slices.Delete(words, i, i+1)
	case 5:
		return append(words, words[i:]...)
	default:
		return append(words, "") // a trailing space
	}
	return words
}
