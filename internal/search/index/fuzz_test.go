package index

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzSearch_AgreesWithListFilter(f *testing.F) {
	for _, seed := range [][2]string{
		{"2027年第一季度报告", "baogao 2027"}, {"(Müller) getUser", "(mü"}, {"القاهرة ٢٠", "قاه 2"},
		{"重庆iPhone", "重qign"}, {"ｶﾞｽ C#", "か"}, {"Harry's Goblet", "goblet hary "},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, text, prefix string) {
		indexes, cost := NewList(1, func(int) []string { return []string{text} }).Filter(prefix, nil)
		if cost >= int(newScanBudget(0)) {
			t.Skip("the scan may have exhausted its budget")
		}
		hits := searchFuzzy(buildIndex(Term{ID: "1", Text: text}), prefix)
		require.Len(t, hits, len(indexes))
		for _, hit := range hits {
			requireHighlightsWithinText(t, hit)
		}
	})
}
