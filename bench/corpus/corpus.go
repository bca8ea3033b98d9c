// Package corpus provides autocomplete terms for benchmarks.
package corpus

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Term is a text and its weight, with the JSON field names of TermInput.
type Term struct {
	Text   string  `json:"text"`
	Weight float64 `json:"weight"`
}

// termSet collects terms, deduplicated case-insensitively. The first occurrence wins.
type termSet struct {
	terms []Term
	seen  map[string]bool
}

func (s *termSet) add(text string, weight float64) {
	text = strings.Join(strings.Fields(text), " ")
	if key := strings.ToLower(text); key != "" && !s.seen[key] {
		s.seen[key] = true
		s.terms = append(s.terms, Term{text, weight})
	}
}

// Load returns the distinct terms of the lists in the directory FOYER_BENCH_DATA, if that is
// set, and adds synthetic terms until there are at least minCount.
func Load(minCount int) ([]Term, error) {
	lists, err := readLists()
	if err != nil {
		return nil, err
	}
	set := termSet{seen: map[string]bool{}}
	for _, row := range slices.Concat(lists...) {
		set.add(row.Text, row.Weight)
	}
	rng := rand.New(rand.NewPCG(4, 4))
	for len(set.terms) < minCount {
		set.add(generateText(rng), float64(1e9/(len(set.terms)+1))) // Zipf's law
	}
	return set.terms, nil
}

// readLists returns the term<TAB>weight rows of every .tsv and .tsv.gz file in the directory
// FOYER_BENCH_DATA, as one list per file, or nil if that variable is not set.
func readLists() (lists [][]Term, err error) {
	dir := os.Getenv("FOYER_BENCH_DATA")
	if dir == "" {
		return nil, nil
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.tsv*"))
	for _, path := range paths {
		rows, err := readList(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if rows != nil {
			lists = append(lists, rows)
		}
	}
	if lists == nil {
		return nil, fmt.Errorf("FOYER_BENCH_DATA: no .tsv or .tsv.gz terms found in %s", dir)
	}
	return lists, nil
}

func readList(path string) (rows []Term, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var reader io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if reader, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	scanner := bufio.NewScanner(reader)
	for scanner.Scan() {
		text, weightField, _ := strings.Cut(scanner.Text(), "\t")
		if weight, err := strconv.ParseFloat(weightField, 64); err == nil {
			rows = append(rows, Term{text, weight})
		}
	}
	return rows, scanner.Err()
}

// generateText returns 2 to 4 Han characters with probability 0.2, and otherwise one or two
// words of consonant-vowel syllables. Characters earlier in each alphabet are more frequent.
func generateText(rng *rand.Rand) string {
	drawSkewedIndex := func(n int) int { return min(rng.IntN(n), rng.IntN(n)) }
	var text strings.Builder
	if rng.IntN(5) == 0 {
		for range 2 + rng.IntN(3) {
			text.WriteRune('一' + rune(drawSkewedIndex(3000)))
		}
		return text.String()
	}
	const consonants, vowels = "strnlcmdpbhgfwvkjzqx", "eaiou"
	for range 1 + rng.IntN(2) {
		for range 2 + rng.IntN(3) {
			text.WriteByte(consonants[drawSkewedIndex(len(consonants))])
			text.WriteByte(vowels[drawSkewedIndex(len(vowels))])
		}
		text.WriteByte(' ')
	}
	return text.String()
}
