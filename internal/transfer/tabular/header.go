package tabular

import (
	"io"
	"slices"
)

// maxTitleRows is the maximum number of rows before the header that are skipped as a title.
const maxTitleRows = 5

// applyLayout sets the columns of a table, and advances f.readRecord to its first data row.
func (f *File) applyLayout(s sample) error {
	switch {
	case len(s.records) == 0 && s.err != io.EOF: //nolint:errorlint // A wrapped EOF is a failure.
		return s.err
	case s.headerIndex >= 0:
		return f.applyHeader(s)
	case f.positionalColumns != nil:
		f.setCellColumns(f.positionalColumns...)
	case len(s.records) == 0:
	case !f.options.AllowHeaderless || f.mappedColumns != nil:
		return FileErrorf(s.records[0].line, "missing header: the first row must name the columns (%s)", f.formatColumnNames())
	default:
		f.setCellColumns(0, 1)
		return f.checkAmbiguousTitle(s)
	}
	return nil
}

func (f *File) setCellColumns(columns ...int) {
	f.cellColumns = columns
	for _, column := range columns {
		if column != ignoredColumn {
			f.isColumnPresent[column] = true
		}
	}
}

// findHeader returns the index of the header in records, or -1. A record with two known column
// names is a header. A single name could be data, so it counts only if it names the first column
// and the record is not valid as a headerless row among value and number rows.
func (f *File) findHeader(records []record) int {
	hasNumericRows := f.options.AllowHeaderless && slices.ContainsFunc(records, hasNumericSecondCell)
	fallbackIndex := -1
	for i, rec := range records {
		knownNameCount, exactNameCount, namesFirstColumn := 0, 0, false
		for _, c := range rec.cells {
			if match := f.names.find(c.text); match.column != ignoredColumn {
				knownNameCount++
				namesFirstColumn = namesFirstColumn || match.column == 0
				if !match.isFallback {
					exactNameCount++
				}
			}
		}
		// Fallback names are common words, so further down they are more probably data.
		if exactNameCount > 1 || knownNameCount > 1 && i <= maxTitleRows {
			return i
		}
		isBelowTitle := i == 1 && rec.line > records[0].line+1
		isDataRow := hasNumericRows && (!hasMultipleCells(rec) || hasNumericSecondCell(rec) || i > 0 && !isBelowTitle)
		isNearStart := i == 0 || isBelowTitle || hasMultipleCells(rec) && exactNameCount > 0
		if fallbackIndex < 0 && namesFirstColumn && !isDataRow && isNearStart && !f.hasPositionalNumber(rec) {
			fallbackIndex = i
		}
	}
	// With --columns, a first row that has text where the next has the number is a header in any language.
	if fallbackIndex < 0 && len(records) > 1 && len(records[0].cells) == len(f.positionalColumns) &&
		!f.hasPositionalNumber(records[0]) && f.hasPositionalNumber(records[1]) && records[0].cells[slices.Index(f.positionalColumns, 1)].text != "" {
		return 0
	}
	return fallbackIndex
}

// hasPositionalNumber reports whether rec has a number at the position that Options.Mapping gives the numeric column.
func (f *File) hasPositionalNumber(rec record) bool {
	return f.options.AllowHeaderless && rec.hasNumberAt(slices.Index(f.positionalColumns, 1))
}

// applyHeader sets the columns from the header of s, and advances f.readRecord past the header.
func (f *File) applyHeader(s sample) (err error) {
	header := s.records[s.headerIndex]
	if s.headerIndex > maxTitleRows {
		return FileErrorf(header.line, "possible header is preceded by %d rows (maximum %d): remove them, or use --format lines to read each line as one value", s.headerIndex, maxTitleRows)
	}
	for _, rec := range s.records[:s.headerIndex] {
		if f.options.AllowHeaderless && hasNumericSecondCell(rec) || f.hasPositionalNumber(rec) {
			return FileErrorf(rec.line, "data row precedes the header on line %d: move it below the header, or remove it", header.line)
		}
		f.addWarning("skipped line %d, which precedes the header: %.40q", rec.line, rec.cells[0].text)
	}
	if !hasMultipleCells(header) || f.positionalColumns != nil {
		f.addWarning("line %d was read as the header: %.40q", header.line, header.cells[0].text)
	}
	f.cellNames = header.listTexts()
	if f.positionalColumns != nil {
		f.setCellColumns(slices.Concat(f.positionalColumns, slices.Repeat([]int{ignoredColumn}, max(0, len(f.cellNames)-len(f.positionalColumns))))...)
		for i, name := range f.cellNames {
			f.registerName(name, f.cellColumns[i], "column")
		}
	} else if f.cellColumns, err = f.resolveNames(f.cellNames, "column"); err != nil {
		return &FileError{Line: header.line, Err: err}
	}
	for range s.headerIndex + 1 {
		if _, err := f.readRecord(); err != nil {
			return err
		}
	}
	return f.checkMappedColumns()
}

// checkAmbiguousTitle handles a headerless file whose first record has one cell and whose second
// has a number. The first may be a title or data. It is an error if a blank line follows it, which
// suggests a title; otherwise it is read as data, with a warning.
func (f *File) checkAmbiguousTitle(s sample) error {
	if len(s.records) < 2 {
		return nil
	}
	first, second := s.records[0], s.records[1]
	if hasMultipleCells(first) || !hasNumericSecondCell(second) {
		return nil
	}
	if second.line == first.line+1 {
		f.addWarning("line %d has no number, and was read as a data row, not a title: %.40q", first.line, first.cells[0].text)
		return nil
	}
	return FileErrorf(first.line, "%.40q may be a title or a data row: remove it, add a header below it, or remove the blank line after it", first.cells[0].text)
}
