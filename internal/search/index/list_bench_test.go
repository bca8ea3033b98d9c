package index

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/bench/corpus"
)

// BenchmarkList measures the analysis of 10,000 titles, and filters of the analyzed list.
func BenchmarkList(b *testing.B) {
	generator, err := corpus.NewTitleGenerator()
	require.NoError(b, err)
	titles := generator.Generate(10_000, 24)
	getTexts := func(i int) []string { return []string{titles[i].Text} }
	b.Run("analyze", func(b *testing.B) {
		for b.Loop() {
			NewList(len(titles), getTexts)
		}
	})
	list := NewList(len(titles), getTexts)
	for _, prefix := range []string{"s", "quart", "the new", "中国", "zhongg", "qqqqq", "shanghzi", "annuql repprt", "中华人名"} {
		b.Run(prefix, func(b *testing.B) {
			indexes, _ := list.Filter(prefix, nil)
			for b.Loop() {
				list.Filter(prefix, nil)
			}
			b.ReportMetric(float64(len(indexes)), "matches")
		})
	}
}
