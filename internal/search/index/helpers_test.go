package index

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/search/fold"
)

func buildIndex(terms ...Term) *Index {
	b := NewBuilder()
	b.Add(terms...)
	return b.Build()
}

func newTerm(text string, weight float64) Term {
	return Term{ID: fold.DeriveTermID(text), Text: text, Weight: weight}
}

func buildIndexFromTexts(texts ...string) *Index {
	var terms []Term
	for _, text := range texts {
		terms = append(terms, newTerm(text, 0))
	}
	return buildIndex(terms...)
}

func searchFuzzy(x *Index, prefix string) []Hit {
	return x.Search(Query{Prefix: prefix, Limit: 10, Fuzzy: true})
}

func getHitTexts(hits []Hit) (texts []string) {
	for _, h := range hits {
		texts = append(texts, h.Text)
	}
	return texts
}

func filterNewList(prefix string, count int, texts func(i int) []string) []int {
	return filterList(NewList(count, texts), prefix, nil)
}

func filterList(list *List, prefix string, include func(i int) bool) []int {
	indexes, _ := list.Filter(prefix, include)
	return indexes
}

// The maximum lengths of a history title and a term, in runes.
const (
	maxTitleLength = 512
	maxTermLength  = 256
)

// repeatToLength repeats unit to exactly length runes.
func repeatToLength(unit string, length int) string {
	return string([]rune(strings.Repeat(unit, length))[:length])
}

func waitForMerges(t testing.TB, x *Index) {
	require.Eventually(t, func() bool {
		x.writeMu.Lock()
		defer x.writeMu.Unlock()
		return !slices.ContainsFunc(x.segments, func(s *segment) bool { return s.activeMerge != nil })
	}, 2*time.Minute, time.Millisecond)
}

func requireHighlightsWithinText(t *testing.T, h Hit) {
	highlights := h.Highlights()
	require.Equal(t, h.Kind == Alias, len(highlights) == 0, "%+v", h)
	previousEnd := 0
	for _, r := range highlights {
		require.True(t, r.Start >= previousEnd && r.Length > 0 && r.Start+r.Length <= len(utf16.Encode([]rune(h.Text))), "%+v: %v", h, r)
		previousEnd = r.Start + r.Length
	}
}
