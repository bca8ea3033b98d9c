package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/foyer/foyer/bench/corpus"
)

const (
	// batchSize is the number of searches that a worker runs before the other has its turn.
	batchSize = 500
	// minRowSize is the number of prefixes from which a kind of input has its own row in a table.
	minRowSize = 50
	// maxDrawsPerPrefix bounds the sampling for a kind of input that applies to few texts.
	maxDrawsPerPrefix = 50
)

// sample is a prefix and its measurements.
type sample struct {
	prefix, kindName string
	lastTiers        [treeCount]int
	micros           [treeCount][]float64 // one per round
}

// measureSearches times b.prefixCount prefixes of each kind, and reports them by the last tier that they evaluate.
func (b *latencyBenchmark) measureSearches(terms []corpus.Term) error {
	samples := generateSamples(terms, b.prefixCount)
	if err := b.timeSamples(samples, b.roundCount, current, previous); err != nil {
		return err
	}

	printSamples("Ten hits from tiers 1 and 2 in both trees, µs", "mean\tprevious\tratio\tp50\tprevious\tratio\tp99\tprevious\tratio",
		filterSamples(samples, func(s *sample) bool { return s.lastTiers == [...]int{2, 2} && isAsTyped(s.kindName) }),
		func(group []*sample) string {
			currentMicros, previousMicros := listMedians(group, current), listMedians(group, previous)
			return formatComparison(computeMean(currentMicros), computeMean(previousMicros)) + "\t" +
				formatComparison(computeMedian(currentMicros), computeMedian(previousMicros)) + "\t" +
				formatComparison(computeQuantile(currentMicros, 0.99), computeQuantile(previousMicros, 0.99))
		})
	for _, tier := range []int{3, 4} {
		printSamples(fmt.Sprintf("Searches that end in tier %d, µs", tier), "p50\tp99\tmax\tp99 of all timings\tprevious p99\tslowest prefix",
			filterSamples(samples, func(s *sample) bool { return s.lastTiers[current] == tier }), formatTailLatency)
	}
	return nil
}

// generateSamples returns up to countPerKind prefixes of each kind, of uniformly sampled terms, in random order.
func generateSamples(terms []corpus.Term, countPerKind int) (samples []*sample) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, kind := range latencyKinds {
		for drawCount, count := 0, 0; count < countPerKind && drawCount < maxDrawsPerPrefix*countPerKind; drawCount++ {
			if prefix := kind.generateInput(rng, pickRandom(rng, terms).Text); prefix != "" {
				samples = append(samples, &sample{prefix: prefix, kindName: kind.name})
				count++
			}
		}
	}
	rng.Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
	return samples
}

// timeSamples appends roundCount timings in each of trees to every sample. The trees take
// turns on each batch, so that drift in the machine's speed affects them equally.
func (b *latencyBenchmark) timeSamples(samples []*sample, roundCount int, trees ...int) error {
	for range roundCount {
		for batch := range slices.Chunk(samples, batchSize) {
			prefixes := make([]string, len(batch))
			for i, s := range batch {
				prefixes[i] = s.prefix
			}
			slices.Reverse(trees)
			for _, tree := range trees {
				searches, err := b.workers[tree].timeSearches(prefixes)
				if err != nil {
					return err
				}
				for i, s := range batch {
					s.lastTiers[tree] = searches[i].LastTier
					s.micros[tree] = append(s.micros[tree], searches[i].Duration.Seconds()*1e6)
				}
			}
		}
	}
	return nil
}

// printSamples prints a table with a row per kind of input, and one for all samples.
func printSamples(title, header string, samples []*sample, formatCells func([]*sample) string) {
	rows := []string{"input\tprefixes\t" + header}
	appendRow := func(name string, group []*sample, minSize int) {
		if len(group) >= minSize {
			rows = append(rows, fmt.Sprintf("%s\t%d\t%s", name, len(group), formatCells(group)))
		}
	}
	for _, kind := range latencyKinds {
		appendRow(kind.name, filterSamples(samples, func(s *sample) bool { return s.kindName == kind.name }), minRowSize)
	}
	appendRow("all", samples, 1)
	printTable(title, rows)
}

func formatTailLatency(group []*sample) string {
	var timings []float64
	for _, s := range group {
		timings = append(timings, s.micros[current]...)
	}
	medians := listMedians(group, current)
	maxMicros := slices.Max(medians)
	return fmt.Sprintf("%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%q", computeMedian(medians), computeQuantile(medians, 0.99), maxMicros,
		computeQuantile(timings, 0.99), computeQuantile(listMedians(group, previous), 0.99), group[slices.Index(medians, maxMicros)].prefix)
}

// listMedians returns the median of each sample's timings in tree.
func listMedians(samples []*sample, tree int) []float64 {
	medians := make([]float64, len(samples))
	for i, s := range samples {
		medians[i] = computeMedian(s.micros[tree])
	}
	return medians
}

func filterSamples(samples []*sample, isIncluded func(*sample) bool) []*sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s *sample) bool { return !isIncluded(s) })
}
