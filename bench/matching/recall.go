package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/bench/corpus"
	"github.com/foyer/foyer/bench/harness"
)

// meilisearchSettings appends the weight to Meilisearch's default ranking rules. Typo tolerance
// and the other settings keep their defaults.
const meilisearchSettings = `{
	"searchableAttributes": ["text"],
	"rankingRules": ["words", "typo", "proximity", "attribute", "sort", "exactness", "weight:desc"]
}`

// engine is a server that returns the top ten texts for an input.
type engine struct {
	harness.Server
	encodeRequest func(input string) []byte
	textsPath     string // the GJSON path of the texts in a response
}

// recallCount is a number of inputs, and how many of them found their term in each engine.
type recallCount struct {
	inputCount  int
	foundCounts [2]int
}

func runRecall(ctx context.Context, flags *flag.FlagSet, args []string, tempDir string) error {
	sampleCount := flags.Int("samples", 2000, "number of terms to type, per script")
	maxTermCount := flags.Int("terms", 0, "size of a random subset of the corpus to index; 0 indexes all of it")
	printsMisses := flags.Bool("misses", false, "print each input that finds its term in Meilisearch and not in Foyer")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *sampleCount < 1 || *maxTermCount < 0 {
		return errors.New("-samples must be at least 1, and -terms at least 0")
	}
	terms, err := corpus.Load(minTermCount)
	if err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(4, 4))
	rng.Shuffle(len(terms), func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })
	if *maxTermCount > 0 {
		terms = terms[:min(len(terms), *maxTermCount)]
	}

	foyer := &engine{Name: "foyer", Dir: tempDir, encodeRequest: encodeFoyerQuery, textsPath: "data.complete.#.text"}
	defer foyer.Stop()
	meilisearch := &engine{Name: "meilisearch", Dir: tempDir, encodeRequest: harness.EncodeMeilisearchQuery, textsPath: "hits.#.text"}
	defer meilisearch.Stop()
	if err := meilisearch.StartMeilisearch(ctx, meilisearchSettings, terms); err != nil {
		return err
	}
	if err := startFoyer(ctx, &foyer.Server, terms); err != nil {
		return err
	}

	rows := []string{"terms\tinput\tinputs\tFoyer\tMeilisearch"}
	var total, totalWithoutPinyin recallCount
	for _, group := range recallGroups {
		texts := sampleTexts(terms, group.includesText, *sampleCount)
		for _, kind := range group.kinds {
			count, err := measureRecall(ctx, [...]*engine{foyer, meilisearch}, kind, texts, *printsMisses)
			if err != nil {
				return err
			}
			rows = append(rows, group.name+"\t"+kind.name+"\t"+count.formatCells())
			total.add(count)
			if !group.isPinyin {
				totalWithoutPinyin.add(count)
			}
		}
	}
	printTable(fmt.Sprintf("Share of inputs whose term is in the top ten of %d terms", len(terms)),
		append(rows, "all\twithout pinyin\t"+totalWithoutPinyin.formatCells(), "all\tall\t"+total.formatCells()))
	return nil
}

func startFoyer(ctx context.Context, server *harness.Server, terms []corpus.Term) error {
	redisURL, err := server.StartRedis(ctx)
	if err != nil {
		return err
	}
	if err := server.StartFoyer(ctx, redisURL); err != nil {
		return err
	}
	return server.PutTerms(ctx, terms)
}

func encodeFoyerQuery(input string) []byte {
	return harness.EncodeQuery(`query($v: String!) { complete(prefix: $v, limit: 10) { text } }`, input)
}

// sampleTexts returns the first maxCount included texts of shuffledTerms.
func sampleTexts(shuffledTerms []corpus.Term, includesText func(string) bool, maxCount int) (texts []string) {
	for _, t := range shuffledTerms {
		if len(texts) < maxCount && includesText(t.Text) {
			texts = append(texts, t.Text)
		}
	}
	return texts
}

// measureRecall sends one input per text to both engines, if kind applies to that text.
func measureRecall(ctx context.Context, engines [2]*engine, kind inputKind, texts []string, printsMisses bool) (count recallCount, err error) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, text := range texts {
		input := kind.generateInput(rng, text)
		if input == "" {
			continue
		}
		result := recallCount{inputCount: 1}
		for i, e := range engines {
			body, err := e.SendRequest(ctx, http.MethodPost, e.Path, nil, e.encodeRequest(input))
			if err != nil {
				return count, fmt.Errorf("%s: input %q: %w", e.Name, input, err)
			}
			if slices.ContainsFunc(gjson.Get(body, e.textsPath).Array(), func(hit gjson.Result) bool { return hit.Str == text }) {
				result.foundCounts[i] = 1
			}
		}
		if printsMisses && result.foundCounts == [...]int{0, 1} {
			fmt.Printf("%s: %q does not find %q\n", kind.name, input, text)
		}
		count.add(result)
	}
	return count, nil
}

func (c *recallCount) add(other recallCount) {
	c.inputCount += other.inputCount
	for i, foundCount := range other.foundCounts {
		c.foundCounts[i] += foundCount
	}
}

func (c *recallCount) formatCells() string {
	return fmt.Sprintf("%d\t%s\t%s", c.inputCount, formatShare(c.foundCounts[0], c.inputCount), formatShare(c.foundCounts[1], c.inputCount))
}

func formatShare(count, total int) string {
	if total == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(count)/float64(total))
}
