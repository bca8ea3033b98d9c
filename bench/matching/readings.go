package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/search/index"
)

// runReadings reports the share of the words of a file that their full pinyin finds, with typos off.
func runReadings(_ context.Context, flags *flag.FlagSet, args []string, _ string) error {
	path := flags.String("file", filepath.Join(os.Getenv("FOYER_BENCH_DATA"), "pinyin_cedict.tsv"), "file of word<TAB>pinyin lines")
	printsMisses := flags.Bool("misses", false, "print each line whose word is not found")
	if err := flags.Parse(args); err != nil {
		return err
	}
	content, err := os.ReadFile(*path)
	if err != nil {
		return err
	}
	var words, readings []string
	builder := index.NewBuilder()
	for line := range strings.Lines(string(content)) {
		word, reading, ok := strings.Cut(strings.TrimSpace(line), "\t")
		if !ok {
			return fmt.Errorf("%s:%d: expected word<TAB>pinyin", *path, len(words)+1)
		}
		words, readings = append(words, word), append(readings, reading)
		builder.Add(index.Term{ID: word, Text: word})
	}

	x, foundCount := builder.Build(), 0
	for i, word := range words {
		hits := x.Search(index.Query{Prefix: strings.ReplaceAll(readings[i], " ", ""), Limit: 10})
		if slices.ContainsFunc(hits, func(hit index.Hit) bool { return hit.ID == word }) {
			foundCount++
		} else if *printsMisses {
			fmt.Printf("%s\t%s\n", word, readings[i])
		}
	}
	fmt.Printf("%d of %d words (%s) are in the top ten for their full pinyin\n", foundCount, len(words), formatShare(foundCount, len(words)))
	return nil
}
