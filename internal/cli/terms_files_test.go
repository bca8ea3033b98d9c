package cli_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func buildWorkbook(t *testing.T, rows ...[]any) string {
	workbook := excelize.NewFile()
	for i, row := range rows {
		name, _ := excelize.CoordinatesToCellName(1, i+1)
		require.NoError(t, workbook.SetSheetRow("Sheet1", name, &row))
	}
	content, err := workbook.WriteToBuffer()
	require.NoError(t, err)
	return content.String()
}

func compressText(t *testing.T, text string) string {
	var content bytes.Buffer
	compressor := gzip.NewWriter(&content)
	_, _ = compressor.Write([]byte(text))
	require.NoError(t, compressor.Close())
	return content.String()
}

func TestTermsImport_ReadsCommonLayouts(t *testing.T) {
	t.Parallel()
	redisFlag := "--redis-url=" + foyertest.NewRedis(t).URL
	for name, tc := range map[string]struct{ content, flags, expected string }{
		"space.txt":        {"new york 9\nb 2\n", "--delimiter=space", "new york:9 b:2"},
		"uniq.txt":         {"     9 new york\n     2 b\n", "--columns=weight,text", "new york:9 b:2"},
		"jieba.txt":        {"南京 9 ns\n云 2\n", "--columns=text,weight,-", "南京:9 云:2"},
		"lines.txt":        {"a 1\n", "--format=lines", "a 1:0"},
		"list.txt":         {"# note\n#tag\niPhone 15\n", "", "#tag:0 iPhone 15:0"},
		"comments.tsv":     {"# Date: today\n# By: a, b\na\t9\n", "", "a:9"},
		"words.csv":        {"rank,word,count\n1,a,9\n", "", "a:9"},
		"chinese.csv":      {"词语,词频\n南京,9\n", "", "南京:9"},
		"exact.csv":        {"name,text,count,weight\nx,a,1,9\n", "", "a:9"},
		"ranked.tsv":       {"1\ta\t9\n", "--columns=-,text,weight", "a:9"},
		"console.csv":      {"Top queries,Clicks,Impressions\na,1,9\n", "--columns=weight=Impressions", "a:9"},
		"array.json":       {`[{"text":"a","weight":1.125},{"text":"b"}]`, "", "a:1.1250 b:0"},
		"indented.json":    {"[\n {\n  \"text\": \"a\"\n }\n]", "", "a:0"},
		"strings.json":     {`["a","NULL"]`, "", `"NULL":0 a:0`},
		"german.csv":       {"text;weight\na;1.200\nb;9,5\n", "--decimal-separator=comma", "a:1200 b:9.5"},
		"ranked.txt":       {"1 new york 9\n2 b 2\n", "--delimiter=space --columns=-,text,weight", "new york:9 b:2"},
		"share.txt":        {"a 9 0.5%\n", "--delimiter=space --columns=text,weight,-", "a:9"},
		"pipes.txt":        {"a b|9|fruits\n", "--delimiter=pipe --columns=text,weight,-", "a b:9"},
		"phones.txt":       {"iPhone 15 Pro\nPixel 8 Pro\ncase\n", "", "Pixel 8 Pro:0 case:0 iPhone 15 Pro:0"},
		"brackets.txt":     {"[[Home]]\n", "", "[[Home]]:0"},
		"streets.tsv":      {"text\n10 Elm Street\n", "", "10 Elm Street:0"},
		"streets.csv":      {"\"10 Elm Street, York\"\n", "--columns=text", "10 Elm Street, York:0"},
		"streets.xlsx":     {buildWorkbook(t, []any{"10 Elm Street"}), "--columns=text", "10 Elm Street:0"},
		"cities.json":      {`[{"city":"a","pop":9}]`, "--columns=text=city,weight=pop", "a:9"},
		"unweighted.json":  {`[{"city":"a","pop":9}]`, "--columns=text=city,weight=-", "a:0"},
		"unweighted.csv":   {"word,count\na,9\n", "--columns=weight=-", "a:0"},
		"german.json":      {`[{"text":"a","weight":"1.200"},{"text":"b","weight":2.500}]`, "--decimal-separator=comma", "a:1200 b:2.5"},
		"german.xlsx":      {buildWorkbook(t, []any{"a", "1.125"}, []any{"b", 1.125}), "--decimal-separator=comma", "a:1125 b:1.1250"},
		"export.tsv":       {"text\tweight\na\t1.1250\n", "", "a:1.1250"},
		"export-0.1.0.tsv": {"text\tweight\na\t9\nb\t1.125\n", "", "a:9 b:1.1250"},
		"export-0.1.0.csv": {"\ufefftext,weight,id,aliases,payload\na,1.125,,,\n", "", "a:1.1250"},
		"skipped.tsv":      {"a\t9\nb\t-1\n", "--skip-invalid", "a:9"},
		"book.xlsx":        {buildWorkbook(t, []any{"text", "weight"}, []any{time.Date(2024, 5, 17, 9, 30, 0, 0, time.UTC), 9.5}), "", "2024-05-17T09:30:00:9.5"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			foyertest.MustRunCommand(t, "", append(strings.Fields("terms import "+tc.flags), writeTempFile(t, name, tc.content), "--collection="+name, redisFlag)...)
			exported := foyertest.MustRunCommand(t, "", "terms", "export", "--collection="+name, redisFlag)
			assert.Equal(t, "text:weight "+tc.expected+" ", strings.NewReplacer("\t", ":", "\n", " ").Replace(exported))
		})
	}
}

func TestTermsImport_RejectsAmbiguousAndOversizedFiles(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ content, flags, expected string }{
		"space.txt":        {"a 9\nb 2\n", "", "--delimiter space.*--columns=text,weight,.*--format lines"},
		"uniq.txt":         {"   9 a\n   2 b\n", "", "--columns=weight,text"},
		"jieba.txt":        {"南京 9 ns\n", "", "--columns=text,weight,-"},
		"ranked.tsv":       {"1\ta\t9\n", "", "--columns=-,text,weight"},
		"german.csv":       {"text;weight\na;1.200\nb;9\n", "", `line 2: weight "1.200" is ambiguous`},
		"grouped.csv":      {"text,weight\na,\"1,200\"\n", "", "--decimal-separator"},
		"numeric.csv":      {"text,uses\na,9\n", "", "weight=uses"},
		"ranked.txt":       {"1 new york 9\n2 b 2\n", "", "--delimiter space --columns=-,text,weight, "},
		"ranked-split.txt": {"1 a 9\n2 b 2\n", "--delimiter=space", "--columns=-,text,weight, "},
		"ratio.txt":        {"a 100 0.53\n", "", "--columns=text,weight,-, "},
		"share.txt":        {"a   9  0.5%\n", "", "--columns=text,weight,-, "},
		"tagged.txt":       {"the 100 determiner\n", "", "--delimiter space --columns=text,weight,-, "},
		"pipes.txt":        {"a b|9|fruits\n", "", "--delimiter pipe --columns=text,weight,-, "},
		"percent.txt":      {"the 5.1%\n", "", "column of plain numbers, or use --format lines"},
		"streets.csv":      {"10 Elm Street\n", "", "use --columns=text to"},
		"streets.xlsx":     {buildWorkbook(t, []any{"10 Elm Street"}), "", "plain numbers, or use --columns=text to"},
		"cities.json":      {`[{"city":"a","pop":9}]`, "", `"text=NAME,weight=pop"`},
		"mapped.json":      {`[{"city":"a","pop":9}]`, "--columns=text=city", `"text=city,weight=pop".*"text=city,weight=-"`},
		"positions.csv":    {"word,uses\na,9\n", "--columns=text", `"text=NAME,weight=uses"`},
		"share.csv":        {"word,share\na,12%\n", "", "weight=share"},
		"volume.csv":       {"Keyword,Suchvolumen\na,1K\nb,1K – 10K\n", "", "weight=Suchvolumen"},
		"unit.csv":         {"text,weight\na,1K\n", "", "has a unit"},
		"german.json":      {`{"text":"a","weight":"1.200"}`, "", `"1.200" is ambiguous`},
		"german.xlsx":      {buildWorkbook(t, []any{"a", "1.125"}), "", `"1.125" is ambiguous`},
		"german.tsv":       {"text\tweight\na\t1.125\nb\t950\n", "", `"1.125" is ambiguous`},
		"pairs.txt":        {`[["a",3],["b",2]]`, "", "line 1: not a JSON object"},
		"indented.txt":     {"[\n [3, \"a\"]\n]", "", "line 2: not a JSON object"},
		"textless.json":    {`[{"wort":"a"}]`, "", "no text column"},
		"replace.tsv":      {"a\t9\nb\t-1\n", "--skip-invalid --replace", "--replace would remove"},
		"book.zip":         {buildWorkbook(t), "", "application/zip"},
		"gzip.csv":         {compressText(t, "a"), "", "application/x-gzip"},
		"bomb.gz":          {compressText(t, "a\n"+strings.Repeat(strings.Repeat(" ", 99_999)+"\n", 100)), "", "200 times"},
		"long.csv":         {strings.Repeat(",", 3<<20), "", "limit of 1 MiB"},
		"wide.csv":         {"text,weight\n" + strings.Repeat(",", 20_000), "", "line 2: .*16384 cells"},
		"quote.csv":        {"text,weight\n\"a,1\nb,2\n", "", "line 2: unterminated"},
		"long.json":        {`["` + strings.Repeat("a", 2<<20), "", "limit of 1 MiB"},
		"deep.json":        {strings.Repeat("[", 20_000), "", "depth"},
	} {
		status, _, stderr := foyertest.RunCommand(t, "", append(strings.Fields("terms import --dry-run "+tc.flags), writeTempFile(t, name, tc.content))...)
		assert.Equal(t, 1, status, name)
		assert.Regexp(t, tc.expected, stderr, name)
	}
}

func TestTermsFlag_RefusalAdvisesHeaderOrImportCommand(t *testing.T) {
	t.Parallel()
	redisFlag := "--redis-url=" + foyertest.NewRedis(t).URL
	for content, expected := range map[string]string{
		"10 Elm Street\n": `"10 Elm Street"; if each line is one term, add the header line "text".*foyer terms import`,
		"a\t1.200\n":      "only `foyer terms import` has these flags",
	} {
		status, _, stderr := foyertest.RunCommand(t, "", "serve", "--listen=127.0.0.1:0", "--data-dir="+t.TempDir(), redisFlag, "--terms="+writeTempFile(t, "terms.txt", content))
		assert.Equal(t, 1, status)
		assert.Regexp(t, expected, stderr)
	}
}
