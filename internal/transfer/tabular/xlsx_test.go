package tabular_test

import (
	"archive/zip"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

// buildWorkbook returns a workbook with the given XML of its rows, and one shared string.
func buildWorkbook(t *testing.T, rowsXML, sharedString string) string {
	const (
		namespace     = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		types         = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		relationships = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r1" Type="` + types
	)
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for name, text := range map[string]string{
		"_rels/.rels":                relationships + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/_rels/workbook.xml.rels": relationships + `/worksheet" Target="/xl/worksheets/sheet1.xml"/></Relationships>`,
		"xl/workbook.xml":            `<workbook` + namespace + ` xmlns:r="` + types + `"><sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets></workbook>`,
		"xl/worksheets/sheet1.xml":   `<worksheet` + namespace + `><sheetData>` + rowsXML + `</sheetData></worksheet>`,
		"xl/sharedStrings.xml":       `<sst` + namespace + `><si><t>` + sharedString + `</t></si></sst>`,
	} {
		part, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(part, text)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return content.String()
}

func readSheet(t *testing.T, rowsXML, sharedString string) ([]string, error) {
	rows, _, err := readRows(buildWorkbook(t, rowsXML, sharedString), tabular.Options{Format: tabular.XLSX, AllowHeaderless: true})
	return rows, err
}

const sharedStringCell = `<c t="s"><v>0</v></c>`

func TestRead_ConvertsWorkbookCellsByType(t *testing.T) {
	rows, err := readSheet(t, `<row r="2"><c t="b"><v>1</v></c><c><f>1+2</f><v>3</v></c></row>`+
		`<row>`+sharedStringCell+`<c t="str"><f>""</f><v></v></c></row>`+
		`<row r="6"><c r="B6" t="b"><v>0</v></c></row><row r="7"/>`, "a")
	require.NoError(t, err)
	assert.Equal(t, []string{"2:TRUE|3", "3:a", "6:|FALSE"}, rows)

	rows, err = readSheet(t, `<row>`+sharedStringCell+`<c t="inlineStr"><is><t>note</t></is></c></row><row><c><v>1</v></c><c><f>1+2</f></c></row>`, "name")
	require.NoError(t, err, "a formula in an ignored column")
	assert.Equal(t, []string{"2:1"}, rows)
}

func TestRead_RejectsOversizedAndInvalidWorkbookRows(t *testing.T) {
	const tooLong = "row is longer than the limit of 1 MiB"
	for name, tc := range map[string]struct{ rowsXML, sharedString, expected string }{
		"shared strings":      {`<row>` + strings.Repeat(sharedStringCell, 600) + `</row>`, strings.Repeat("a", 900_000), "line 1: " + tooLong},
		"repeated row number": {strings.Repeat(`<row r="1">`+sharedStringCell+`</row>`, 600), strings.Repeat("a", 900_000), "row 1 is out of order"},
		"inline string":       {`<row><c t="str"><v>` + strings.Repeat("row", 400_000) + `</v></c></row>`, "", tooLong},
		"long shared string":  {``, strings.Repeat("si>", 400_000), tooLong},
		"missing string":      {`<row><c t="s"><v>1</v></c></row>`, "a", `shared string "1" does not exist`},
		"formula":             {`<row>` + sharedStringCell + `<c><f>1+2</f><v></v></c></row>`, "a", "line 1: size is a formula without a stored result"},
		"text formula":        {`<row><c t="str"><f>B1</f></c></row>`, "", "line 1: name is a formula"},
		"error value":         {`<row><c t="e"><v>#N/A</v></c></row>`, "", "line 1: name is the spreadsheet error #N/A"},
	} {
		_, err := readSheet(t, tc.rowsXML, tc.sharedString)
		assert.ErrorContains(t, err, tc.expected, name)
	}
}

func TestRead_AppliesWorkbookLimits(t *testing.T) {
	const row = `<row>` + sharedStringCell + `</row>`
	options := tabular.Options{Format: tabular.XLSX, AllowHeaderless: true, WorkbookLimits: tabular.WorkbookLimits{MaxUnpackedBytes: 1 << 20, MaxCellBytes: 1 << 20}}
	sharedString := strings.Repeat("a", 100_000)

	rows, _, err := readRows(buildWorkbook(t, strings.Repeat(row, 10), sharedString), options)
	require.NoError(t, err)
	assert.Len(t, rows, 10)
	_, _, err = readRows(buildWorkbook(t, strings.Repeat(row, 11), sharedString), options)
	assert.ErrorContains(t, err, "line 11: the total size of the cells exceeds the limit of 1 MiB")
	_, _, err = readRows(buildWorkbook(t, strings.Repeat(row, 40_000), "a"), options)
	assert.ErrorContains(t, err, "unpacked size exceeds the limit of 1 MiB")
}

func TestRead_StopsWhenCanceled(t *testing.T) {
	for format, content := range map[tabular.Format]string{
		tabular.Lines: strings.Repeat("a\n", 100),
		tabular.XLSX:  buildWorkbook(t, strings.Repeat(`<row/>`, 100), ""),
	} {
		callCount := 0
		_, _, err := readRows(content, tabular.Options{Format: format, AllowHeaderless: true, CheckCanceled: func() error {
			if callCount++; callCount > 50 {
				return context.Canceled
			}
			return nil
		}})
		assert.ErrorIs(t, err, context.Canceled, format)
	}
}
