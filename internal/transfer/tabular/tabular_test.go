package tabular_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

var columns = []tabular.Column{
	{Names: []string{"name", "full name"}},
	{Names: []string{"size"}},
	{Names: []string{"extra"}, AllowNested: true},
}

// readRows parses text and formats each row as "line:cell|cell|cell".
func readRows(text string, options tabular.Options) (rows, warnings []string, err error) {
	options.Columns = columns
	file, err := tabular.Read(strings.NewReader(text), options)
	if err != nil {
		return nil, nil, err
	}
	for row, err := range file.Rows() {
		if err != nil {
			return nil, nil, err
		}
		rows = append(rows, fmt.Sprintf("%d:%s", row.Line, strings.TrimRight(strings.Join(row.Cells, "|"), "|")))
	}
	return rows, file.Warnings(), nil
}

func encodeText(t *testing.T, enc encoding.Encoding, text string) string {
	encoded, err := enc.NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func TestRead_DetectsEncodingDelimiterAndHeader(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for _, tc := range []struct {
		name, text string
		format     tabular.Format
		encoding   string
		expected   string // rows, joined by spaces
		warning    string
	}{
		{name: "empty", text: "\n \n"},
		{name: "no header", text: "a\t1\nb\t\nc", format: tabular.TSV, expected: "1:a|1 2:b 3:c"},
		{name: "BOM, mixed newlines and blank rows", text: "\ufeffa,1\r\n\r\n,\rb,2\n", format: tabular.CSV, expected: "1:a|1 4:b|2"},
		{name: "UTF-16 with BOM", text: encodeText(t, utf16, "Name\tSize\r\n重庆\t1\r\n"), expected: "2:重庆|1"},
		{name: "explicit encoding", text: encodeText(t, simplifiedchinese.GB18030, "重庆\n"), encoding: "GB18030", expected: "1:重庆"},
		{name: "replacement character in UTF-8", text: "a\ufffd\n", expected: "1:a\ufffd"},
		{name: "header in any order and case", text: " SIZE , Full_Name \n1, a\n", format: tabular.CSV, expected: "2:a|1"},
		{name: "unknown column", text: "name,colour,size\na,red,1\n", format: tabular.CSV, expected: "2:a|1", warning: `"colour"`},
		{name: "title", text: "My list, 2nd try\n\nname;size\na, b;1\n", format: tabular.CSV, expected: "4:a, b|1", warning: "line 1"},
		{name: "sep= directive", text: "sep=|\nname|size\na|1\n", format: tabular.CSV, expected: "3:a|1"},
		{name: "semicolons, no header", text: "a;3,5\nb;\n", format: tabular.CSV, expected: "1:a|3,5 2:b"},
		{name: "semicolon in a value", text: "a;1,2\nb,3\n", format: tabular.CSV, expected: "1:a;1|2 2:b|3"},
		{name: "tabs in a CSV", text: "a, b\t1\n", format: tabular.CSV, expected: "1:a, b|1"},
		{name: "CSV detected from header", text: "name,size\na,1\n", expected: "2:a|1"},
		{name: "quoted cells", text: "\"a,\"\"b\"\"\" , \"1\"\n\"c\nd\",2\ne,3", format: tabular.CSV, expected: "1:a,\"b\"|1 2:c\nd|2 4:e|3"},
		{name: "quote in unquoted cell", text: "12\" pizza,1\n", format: tabular.CSV, expected: `1:12" pizza|1`},
		{name: "unpaired quotes in TSV", text: "\"Al\" Y\t1\n\"b\t2\nc\t3\n\"d\"\t4", format: tabular.TSV, expected: `1:"Al" Y|1 2:"b|2 3:c|3 4:d|4`},
		{name: "column names as data", text: "name\t1\nsize\t2\n", format: tabular.TSV, expected: "1:name|1 2:size|2"},
		{name: "column name with no number", text: "name\nb\t2\n", format: tabular.TSV, expected: "1:name 2:b|2", warning: "not a title"},
		{name: "title before single-column header", text: "My list\n\nname\na\n", format: tabular.CSV, expected: "4:a", warning: "line 1"},
		{name: "two unpaired quotes in TSV", text: "\"Al\t1\nb\t2\n12\"\t3", format: tabular.TSV, expected: `1:"Al|1 2:b|2 3:12"|3`},
		{name: "single-column header", text: "name\na\nname\n", format: tabular.CSV, expected: "2:a 3:name", warning: "read as the header"},
		{name: "line list has no header or quoting", text: "name\n\"a\"\nb, 1\n", expected: `1:name 2:"a" 3:b, 1`},
		{name: "explicit lines format", text: "name,size\na,1\n", format: tabular.Lines, expected: "1:name,size 2:a,1"},
		{name: "formula escape", text: "'=a,1\n's,2\n", format: tabular.CSV, expected: "1:=a|1 2:'s|2"},
		{
			name: "JSON Lines", text: `{"Name":"\u91cd","size":9007199254740993,"extra":{"a":[]},"x":1}` + "\n\n" + `{"name":"b","size":null}`,
			expected: `1:重|9007199254740993|{"a":[]} 3:b`, warning: `"x"`,
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			rows, warnings, err := readRows(tc.text, tabular.Options{Format: tc.format, Encoding: tc.encoding, AllowHeaderless: true})
			require.NoError(t, err)
			assert.Equal(t, tc.expected, strings.Join(rows, " "))
			if tc.warning == "" {
				assert.Empty(t, warnings)
			} else {
				assert.Contains(t, strings.Join(warnings, "\n"), tc.warning)
			}
		})
	}
}

func TestRead_ReportsLineAndCause(t *testing.T) {
	for _, tc := range []struct {
		text     string
		format   tabular.Format
		expected string
	}{
		{"a\nb\xff\n", "", "line 2: bytes that are not UTF-8"},
		{strings.Repeat("a\n", 40) + "name, size\nb\n", "", "line 41: possible header is preceded by 40 rows"},
		{"苹果，5\n", tabular.CSV, "line 1: the delimiter is a full-width comma"},
		{"a\x00\n\x00", "", "line 1: unexpected NUL"},
		{"```csv\na,1\n```\n", tabular.CSV, "line 1: unexpected Markdown code fence"},
		{"a,1\n\"b,2\nc,3\n", tabular.CSV, "line 2: unterminated quoted value"},
		{"a,1\nb, c,2\n", tabular.CSV, "line 2: row has 3 values"},
		{"name,size\na,1,2\n", tabular.CSV, "line 2: row has 3 values"},
		{"a,1\nname,size\nb,2\n", tabular.CSV, "line 1: data row precedes the header"},
		{"name,Full name\na,b\n", tabular.CSV, "line 1: duplicate column name"},
		{"My list\n\na\t1\n", tabular.TSV, `line 1: "My list" may be a title`},
		{"a,1\nb,2\n", tabular.TSV, "line 1: ambiguous format"},
		{"a 1,200\nb 1,100\n", "", "use --delimiter space --decimal-separator point"},
		{`[1]`, tabular.JSONL, "line 1: not a JSON object"},
		{"{\"name\":\"a\"}\n{\"name\":", tabular.JSONL, "line 2: invalid JSON object"},
		{`{"name":["a"]}`, tabular.JSONL, "line 1: name must not be an array"},
		{`{"name":"a","NAME":"b"}`, tabular.JSONL, "line 1: duplicate key name"},
	} {
		_, _, err := readRows(tc.text, tabular.Options{Format: tc.format, AllowHeaderless: true})
		assert.ErrorContains(t, err, tc.expected, "%q", tc.text)
	}

	_, _, err := readRows("a,1\n", tabular.Options{Format: tabular.CSV})
	assert.ErrorContains(t, err, "line 1: missing header")
	_, _, err = readRows("a\n", tabular.Options{Encoding: "klingon"})
	assert.ErrorContains(t, err, `unknown encoding "klingon"`)
	_, _, err = readRows("a\n\x81\n", tabular.Options{Encoding: "gb18030"})
	assert.ErrorContains(t, err, "line 2: bytes that are not gb18030")
}

func TestWrite_RoundTripsAndEscapesFormulas(t *testing.T) {
	cell := rapid.Map(rapid.StringOfN(rapid.RuneFrom([]rune("a1'\"=+-@,;\t\n 重")), 0, 6, -1), strings.TrimSpace)
	row := rapid.SliceOfN(cell, 3, 3).Filter(func(cells []string) bool { return cells[0] != "" })
	tabAndNewline := regexp.MustCompile(`(?s)\t.*\n|\n.*\t`)
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom([]tabular.Format{tabular.CSV, tabular.TSV}).Draw(t, "format")
		expected := rapid.SliceOfN(row, 1, 5).Draw(t, "rows")
		var output bytes.Buffer
		err := tabular.Write(&output, format, columns, tabular.IterateSlice(expected), slices.Clone)
		if format == tabular.TSV && slices.ContainsFunc(slices.Concat(expected...), tabAndNewline.MatchString) {
			require.ErrorContains(t, err, "TSV cannot represent")
			return
		}
		require.NoError(t, err)

		if format == tabular.CSV {
			records, err := csv.NewReader(bytes.NewReader(output.Bytes())).ReadAll()
			require.NoError(t, err)
			for _, record := range records {
				for _, cell := range record {
					assert.NotRegexp(t, `^[-=+@]`, cell)
				}
			}
		}
		file, err := tabular.Read(&output, tabular.Options{Format: format, Columns: columns})
		require.NoError(t, err)
		var actual [][]string
		for row, err := range file.Rows() {
			require.NoError(t, err)
			actual = append(actual, append([]string(nil), row.Cells...))
		}
		assert.Equal(t, expected, actual)
	})
}

func TestWrite_RejectsTSVCellWithTabAndNewline(t *testing.T) {
	err := tabular.Write(new(bytes.Buffer), tabular.TSV, columns, tabular.IterateSlice([][]string{{"a\n\tb", "", ""}}), slices.Clone)
	assert.ErrorContains(t, err, "use CSV or JSON Lines")
}

func FuzzRead_YieldsIncreasingLineNumbers(f *testing.F) {
	for _, seed := range []string{"a\t1\n", "name;size\n\"a\"\"\";1", "sep=\"\n\"", `{"name":"a","extra":[1]}`, "\xff\xfea\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []tabular.Format{"", tabular.Lines, tabular.TSV, tabular.CSV, tabular.JSONL} {
			file, err := tabular.Read(strings.NewReader(text), tabular.Options{Format: format, Columns: columns, AllowHeaderless: true})
			if err != nil {
				continue
			}
			previousLine := 0
			for row, err := range file.Rows() {
				if _, ok := errors.AsType[*tabular.FileError](err); ok {
					break
				}
				require.Greater(t, row.Line, previousLine, "line numbers must increase (row error: %v)", err)
				previousLine = row.Line
			}
		}
	})
}
