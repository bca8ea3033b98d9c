package tabular

import (
	"slices"
	"strings"
)

// A record is a row of the file, with its cells in file order and trailing empty cells removed.
type record struct {
	line                  int
	cells                 []cell
	keys                  []string // the key of each cell, if the record is JSON
	hasTrailingEmptyCells bool
	err                   error // why the record is malformed
}

// A recordReader returns the next non-blank record, whose slices are valid until the next call.
// Its error is io.EOF or a *FileError.
type recordReader func() (record, error)

type cell struct {
	text      string // trimmed
	untrimmed string
	kind      cellKind
}

type cellKind uint8

const (
	unquotedCell   cellKind = iota
	quotedCell              // including a JSON string
	nullCell                // a JSON null
	nestedCell              // a JSON array or object
	numberCell              // a number of JSON or of a workbook
	uncomputedCell          // a workbook's formula without a cached value
	errorCell               // a workbook's error value, such as #N/A
)

// newCell trims white space and a leading byte-order mark, which occurs in the middle of concatenated files.
func newCell(text string, kind cellKind) cell {
	return cell{text: strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")), untrimmed: text, kind: kind}
}

func (rec *record) removeTrailingEmptyCells() {
	isBlank := !slices.ContainsFunc(rec.cells, func(c cell) bool { return c.text != "" })
	for len(rec.cells) > 0 {
		if last := rec.cells[len(rec.cells)-1]; !isBlank && (last.text != "" || last.kind == quotedCell && last.untrimmed != "") {
			return
		}
		rec.cells, rec.hasTrailingEmptyCells = rec.cells[:len(rec.cells)-1], true
	}
}

func (rec record) listTexts() []string {
	texts := make([]string, len(rec.cells))
	for i, c := range rec.cells {
		texts[i] = c.text
	}
	return texts
}

// hasNumberAt reports whether the record has a cell at index, and that cell looks like a number.
func (rec record) hasNumberAt(index int) bool {
	return index >= 0 && index < len(rec.cells) && numberPattern.MatchString(rec.cells[index].text)
}

func hasMultipleCells(rec record) bool { return len(rec.cells) > 1 }

func hasNumericSecondCell(rec record) bool { return rec.hasNumberAt(1) }
