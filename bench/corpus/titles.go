package corpus

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	englishWordPattern = regexp.MustCompile(`^[a-z]+$`)
	chineseWordPattern = regexp.MustCompile(`^\p{Han}+$`)
	properNamePattern  = regexp.MustCompile(`^\p{Lu}[\p{Latin} -]+$`)

	// A segment of a title is formatted by a random element of these lists.
	englishFormats = []string{"%s ", "%s ", "%s ", "%s ", "%s: ", "%s, ", "%s - ", "(%s) ", "[%s] "}
	chineseFormats = []string{"%s", "%s", "%s", "%s ", "%s ", "%s：", "%s，", "《%s》", "【%s】", "（%s）"}
)

// TitleGenerator composes titles of English words, Chinese words, proper names and years.
type TitleGenerator struct {
	englishWords, chineseWords, properNames Sampler
}

// NewTitleGenerator takes its words from the lists in FOYER_BENCH_DATA, or from synthetic
// terms if that variable is not set.
func NewTitleGenerator() (*TitleGenerator, error) {
	lists, err := readLists()
	if err == nil && lists == nil {
		lists = make([][]Term, 1)
		lists[0], err = Load(100_000)
	}
	return &TitleGenerator{
		englishWords: selectVocabulary(lists, englishWordPattern),
		chineseWords: selectVocabulary(lists, chineseWordPattern),
		properNames:  selectVocabulary(lists, properNamePattern),
	}, err
}

// selectVocabulary returns the terms that match pattern in the list with the greatest share of
// them. It uses one list, because the weights of different lists are not comparable.
func selectVocabulary(lists [][]Term, pattern *regexp.Regexp) (selected Sampler) {
	maxShare := 0.0
	for _, list := range lists {
		var matches Sampler
		for _, t := range list {
			if pattern.MatchString(t.Text) {
				matches.Add(t)
			}
		}
		if share := float64(len(matches.texts)) / float64(len(list)); share > maxShare {
			selected, maxShare = matches, share
		}
	}
	return selected
}

// Generate returns count distinct titles with Zipf-distributed weights. Their lengths are
// uniform between 0.5 and 1.5 times meanRuneCount. Equal arguments give equal titles.
func (g *TitleGenerator) Generate(count, meanRuneCount int) []Term {
	rng := rand.New(rand.NewPCG(5, 5))
	set := termSet{seen: map[string]bool{}}
	for len(set.terms) < count {
		title, runeCount := "", meanRuneCount/2+rng.IntN(meanRuneCount+1)
		for utf8.RuneCountInString(title) < runeCount {
			title += g.generateSegment(rng)
		}
		set.add(string([]rune(title)[:runeCount]), float64(1e9/(len(set.terms)+1)))
	}
	return set.terms
}

// generateSegment returns a year, a name, or 1 to 4 words of one language. Chinese words are not spaced.
func (g *TitleGenerator) generateSegment(rng *rand.Rand) string {
	drawWords := func(sampler *Sampler, separator string) string {
		words := make([]string, 1+rng.IntN(4))
		for i := range words {
			words[i] = sampler.DrawText(rng)
		}
		return strings.Join(words, separator)
	}
	switch percentile := rng.IntN(100); {
	case percentile < 4:
		return fmt.Sprintf("%d ", 1990+rng.IntN(40))
	case percentile < 8:
		return fmt.Sprintf("%d年", 1990+rng.IntN(40))
	case percentile < 14:
		return g.properNames.DrawText(rng) + " "
	case percentile < 50:
		return fmt.Sprintf(englishFormats[rng.IntN(len(englishFormats))], drawWords(&g.englishWords, " "))
	default:
		return fmt.Sprintf(chineseFormats[rng.IntN(len(chineseFormats))], drawWords(&g.chineseWords, ""))
	}
}
