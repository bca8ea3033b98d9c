package termfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

const (
	textColumn = iota
	weightColumn
	idColumn
	aliasesColumn
	payloadColumn
	teamColumn
)

// columns has the headers of word lists and of keyword tools' exports as fallback names.
// A rank is not among them, because it orders terms the opposite way to a weight.
var columns = []tabular.Column{
	textColumn: {Names: []string{"text", "term"}, FallbackNames: []string{
		"word", "words", "terms", "keyword", "keywords", "query", "queries", "top queries", "search term", "search terms", "search query",
		"phrase", "lemma", "token", "ngram", "suggestion", "name", "title", "label", "tag",
		"词", "词语", "词汇", "词条", "单词", "关键词", "关键字", "搜索词", "名称", "詞", "詞語", "詞彙", "詞條", "關鍵詞", "關鍵字",
	}},
	weightColumn: {Names: []string{"weight"}, Nullable: true, FallbackNames: []string{
		"count", "counts", "frequency", "freq", "freqcount", "occurrences", "score", "popularity", "population", "hits", "searches",
		"volume", "search volume", "avg. monthly searches", "monthly searches", "total unique searches", "clicks", "impressions",
		"权重", "词频", "频率", "频次", "频数", "次数", "热度", "搜索量", "搜索次数", "搜索指数", "月均搜索量", "權重", "詞頻", "頻率", "次數", "搜尋量",
	}},
	idColumn:      {Names: []string{"id"}, Nullable: true},
	aliasesColumn: {Names: []string{"aliases", "alias"}, Nullable: true, AllowNested: true},
	payloadColumn: {Names: []string{"payload"}, AllowNested: true},
	teamColumn:    {Names: []string{"teamId", "team"}, Nullable: true},
}

// checkColumns returns an error if reading file ignored a column that evidently matters.
func checkColumns(file *tabular.File, options Options) error {
	if name, ok := file.FindUnknownTeamName(); ok && options.TeamID == "" && !file.HasColumn(teamColumn) {
		return tabular.FileErrorf(0, "unknown column %.40q appears to name a team: rename it to teamId, pass --team, or remove it if the terms are not private", name)
	}
	unknownNames := file.UnknownNames()
	numericIndex := -1 // in unknownNames, of a column that may be the weight
	if !file.HasColumn(weightColumn) && !file.IsExcluded(weightColumn) {
		numericIndex = slices.IndexFunc(unknownNames, file.IsNumeric)
	}
	// The suggested value of --columns extends the current one.
	mapping := slices.DeleteFunc(slices.Clone(options.Mapping), func(entry string) bool { return !strings.Contains(entry, "=") })
	if !file.HasColumn(textColumn) || len(mapping) < len(options.Mapping) {
		mapping = append(mapping, "text=NAME")
	}
	formatFlag := func(entries ...string) string {
		return fmt.Sprintf("--columns %q", strings.Join(slices.Concat(mapping, entries), ","))
	}
	switch {
	// A file of only IDs and weights updates stored terms.
	case len(file.ColumnNames()) > 0 && !file.HasColumn(textColumn) && !file.HasColumn(idColumn):
		if numericIndex >= 0 {
			mapping = append(mapping, "weight="+unknownNames[numericIndex])
		}
		return tabular.FileErrorf(0, "the file has no text column: name it with %s", formatFlag())
	case numericIndex >= 0 && file.HasColumn(textColumn):
		name := unknownNames[numericIndex]
		return tabular.FileErrorf(0, "the file has no weight column, and the unknown column %.40q is numeric: use it with %s, or import no weights with %s",
			name, formatFlag("weight="+name), formatFlag("weight=-"))
	}
	return nil
}
