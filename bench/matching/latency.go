package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/foyer/foyer/bench/corpus"
	"github.com/foyer/foyer/internal/search/fold"
)

const (
	minTermCount       = 200_000
	titleCount         = 100_000
	meanTitleRuneCount = 60
)

// Indexes of the arrays that have one element per source tree.
const (
	current = iota
	previous
	treeCount
)

// latencyBenchmark compares the index of the working tree with that of a previous revision.
type latencyBenchmark struct {
	buildCount, roundCount, prefixCount int
	worstCaseDuration                   time.Duration
	termsPath                           string
	binaryPaths                         [treeCount]string
	workers                             [treeCount]*worker
}

func runLatency(ctx context.Context, flags *flag.FlagSet, args []string, tempDir string) error {
	b := latencyBenchmark{
		termsPath:   filepath.Join(tempDir, "terms.tsv"),
		binaryPaths: [...]string{filepath.Join(tempDir, "current"), filepath.Join(tempDir, "previous")},
	}
	defer b.stopWorkers()
	revision := flags.String("previous", "HEAD", "git revision to compare the working tree with")
	corpusNames := flags.String("corpora", "terms,titles,titles-half,titles-double", "comma-separated corpora; titles-half and titles-double are only built")
	isShort := flags.Bool("short", false, "same as -builds 1 -rounds 3 -prefixes 1000 -worst 5s")
	flags.IntVar(&b.buildCount, "builds", 5, "number of times that each index is built")
	flags.IntVar(&b.roundCount, "rounds", 5, "number of times that each prefix is timed")
	flags.IntVar(&b.prefixCount, "prefixes", 5000, "number of prefixes per kind of input")
	flags.DurationVar(&b.worstCaseDuration, "worst", 30*time.Second, "duration of the search for the slowest several-word prefix; 0 skips it")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *isShort {
		b.buildCount, b.roundCount, b.prefixCount, b.worstCaseDuration = 1, 3, 1000, 5*time.Second
		_ = flags.Parse(args) // Explicit flags override -short.
	}
	if min(b.buildCount, b.roundCount, b.prefixCount) < 1 {
		return errors.New("-builds, -rounds and -prefixes must be at least 1")
	}

	sourceDir := filepath.Join(tempDir, "source")
	if err := extractRevision(ctx, *revision, sourceDir); err != nil {
		return err
	}
	if err := errors.Join(compileWorker(ctx, ".", b.binaryPaths[current]), compileWorker(ctx, sourceDir, b.binaryPaths[previous])); err != nil {
		return err
	}
	for name := range strings.SplitSeq(*corpusNames, ",") {
		if err := b.measureCorpus(ctx, name); err != nil {
			return fmt.Errorf("corpus %q: %w", name, err)
		}
	}
	return nil
}

func (b *latencyBenchmark) measureCorpus(ctx context.Context, name string) error {
	terms, err := loadCorpus(name)
	if err != nil {
		return err
	}
	if err := b.measureBuilds(ctx, name, terms); err != nil || strings.HasPrefix(name, "titles-") {
		return err
	}
	if err := b.measureSearches(terms); err != nil || b.worstCaseDuration <= 0 {
		return err
	}
	return b.measureWorstCase(terms)
}

func loadCorpus(name string) ([]corpus.Term, error) {
	if name == "terms" {
		return corpus.Load(minTermCount)
	}
	meanRuneCount, ok := map[string]int{"titles": meanTitleRuneCount, "titles-half": meanTitleRuneCount / 2, "titles-double": meanTitleRuneCount * 2}[name]
	if !ok {
		return nil, errors.New("unknown name in -corpora")
	}
	generator, err := corpus.NewTitleGenerator()
	if err != nil {
		return nil, err
	}
	return generator.Generate(titleCount, meanRuneCount), nil
}

// measureBuilds indexes terms in a new process per tree, b.buildCount times. The last two stay in b.workers.
func (b *latencyBenchmark) measureBuilds(ctx context.Context, corpusName string, terms []corpus.Term) (err error) {
	var lines []byte
	textBytes := 0
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(terms)) { // HSCAN returns terms in no order
		lines = fmt.Appendf(lines, "%s\t%s\t%g\n", fold.DeriveTermID(terms[i].Text), terms[i].Text, terms[i].Weight)
		textBytes += len(terms[i].Text)
	}
	if err := os.WriteFile(b.termsPath, lines, 0o600); err != nil {
		return err
	}

	var seconds [treeCount][]float64
	var ratios []float64
	for round := range b.buildCount {
		b.stopWorkers()
		for _, tree := range orderTrees(round) {
			if b.workers[tree], err = startWorker(ctx, b.binaryPaths[tree], b.termsPath); err != nil {
				return err
			}
			seconds[tree] = append(seconds[tree], b.workers[tree].build.Duration.Seconds())
		}
		ratios = append(ratios, seconds[current][round]/seconds[previous][round])
	}

	formatHeapRow := func(label string, divisor int) string {
		divideHeap := func(tree int) float64 { return float64(b.workers[tree].build.HeapBytes) / float64(divisor) }
		return label + "\t" + formatComparison(divideHeap(current), divideHeap(previous))
	}
	printTable(fmt.Sprintf("== %s: %d texts of %.1f bytes on average", corpusName, len(terms), float64(textBytes)/float64(len(terms))), []string{
		"\tcurrent\tprevious\tratio",
		fmt.Sprintf("build seconds\t%.2f\t%.2f\t%.2f", computeMedian(seconds[current]), computeMedian(seconds[previous]), computeMedian(ratios)),
		formatHeapRow("heap bytes per term", len(terms)),
		formatHeapRow("heap bytes per text byte", textBytes),
	})
	return nil
}

func (b *latencyBenchmark) stopWorkers() {
	for tree, w := range b.workers {
		w.stop()
		b.workers[tree] = nil
	}
}

// orderTrees alternates the tree that runs first in consecutive turns.
func orderTrees(turn int) [treeCount]int {
	return [...]int{turn % treeCount, (turn + 1) % treeCount}
}

func formatComparison(currentValue, previousValue float64) string {
	return fmt.Sprintf("%.2f\t%.2f\t%.2f", currentValue, previousValue, currentValue/previousValue)
}
