package tabular

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/xuri/excelize/v2"
)

// shortDateFormatID is the built-in number format that excelize.Options.ShortDatePattern defines.
const shortDateFormatID = 14

var (
	isoDatePattern = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	// formatLiteralPattern matches the parts of a number format that are not placeholders.
	formatLiteralPattern   = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)
	datePlaceholderPattern = regexp.MustCompile(`(?i)[ydh]`)
)

// A sheetReader reads the stored values of the first visible sheet of a workbook, so that a
// number format cannot round them. A date is stored as a number, and is converted to ISO 8601.
type sheetReader struct {
	workbook *excelize.File
	rows     *excelize.Rows
	types    *typeScanner
	// formattedRows reveals the dates, because excelize.Rows does not expose styles. It is nil if there are none.
	formattedRows *excelize.Rows
	isDate1904    bool
	line          int
	options       Options
	cellBytes     int // of the rows read so far
}

func openSheet(r io.Reader, options Options) (_ *sheetReader, err error) {
	content, parts, err := readWorkbook(r, cmp.Or(options.WorkbookLimits.MaxUnpackedBytes, maxUnpackedWorkbookBytes))
	if err != nil {
		return nil, err
	}
	s := &sheetReader{options: options}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	openOptions := excelize.Options{UnzipSizeLimit: maxUnpackedWorkbookBytes, UnzipXMLSizeLimit: maxInMemorySheetBytes, ShortDatePattern: "yyyy-mm-dd"}
	if s.workbook, err = excelize.OpenReader(bytes.NewReader(content), openOptions); err != nil {
		return nil, err
	}
	properties, err := s.workbook.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	s.isDate1904 = properties.Date1904 != nil && *properties.Date1904
	for _, sheet := range s.workbook.WorkBook.Sheets.Sheet {
		name := sheet.Name
		if isVisible, _ := s.workbook.GetSheetVisible(name); !isVisible {
			continue
		}
		if s.types, err = newTypeScanner(s.workbook, parts, sheet.ID); err != nil {
			return nil, err
		}
		if s.rows, err = s.workbook.Rows(name); err == nil && s.normalizeDateStyles() {
			s.formattedRows, err = s.workbook.Rows(name)
		}
		return s, err
	}
	return nil, errors.New("the workbook has no visible sheet")
}

// normalizeDateStyles gives every date style the short date format, and removes the other
// number formats. It reports whether there is a date style.
func (s *sheetReader) normalizeDateStyles() (hasDateStyle bool) {
	styles := s.workbook.Styles
	if styles == nil || styles.CellXfs == nil {
		return false
	}
	isDateByID := map[int]bool{}
	for _, ids := range [][2]int{{14, 22}, {27, 36}, {50, 58}} { // the built-in date formats of ECMA-376
		for id := ids[0]; id <= ids[1]; id++ {
			isDateByID[id] = true
		}
	}
	if styles.NumFmts != nil {
		for _, format := range styles.NumFmts.NumFmt {
			isDateByID[format.NumFmtID] = datePlaceholderPattern.MatchString(formatLiteralPattern.ReplaceAllString(format.FormatCode, ""))
		}
		styles.NumFmts = nil
	}
	for i := range styles.CellXfs.Xf {
		style := &styles.CellXfs.Xf[i]
		if style.NumFmtID != nil && isDateByID[*style.NumFmtID] {
			style.NumFmtID, hasDateStyle = new(shortDateFormatID), true
		} else {
			style.NumFmtID = nil
		}
	}
	return hasDateStyle
}

// readRecord is a recordReader.
func (s *sheetReader) readRecord() (record, error) {
	for !s.types.isDone {
		s.line++
		cells, err := s.readCells()
		if err != nil {
			return record{}, &FileError{Line: s.line, Err: err}
		}
		rec := record{line: s.line, cells: cells}
		if rec.removeTrailingEmptyCells(); len(rec.cells) > 0 {
			return rec, nil
		}
	}
	return record{}, io.EOF
}

func (s *sheetReader) readCells() ([]cell, error) {
	if err := s.options.checkCanceled(); err != nil { // File.Rows does not see blank rows.
		return nil, err
	}
	types, err := s.types.scanRow(s.line)
	if err != nil {
		return nil, err
	}
	if !s.rows.Next() {
		return nil, s.rows.Error()
	}
	values, err := s.rows.Columns(excelize.Options{RawCellValue: true})
	cells := make([]cell, min(len(values), len(types)))
	for i := range cells {
		cells[i] = types[i].newCell(values[i])
		s.cellBytes += len(values[i]) + 1
	}
	if limit := s.options.WorkbookLimits.MaxCellBytes; limit > 0 && s.cellBytes > limit {
		return nil, fmt.Errorf("the total size of the cells exceeds the limit of %d MiB", limit>>20)
	}
	if err != nil || s.formattedRows == nil || !s.formattedRows.Next() {
		return cells, err
	}
	formattedValues, err := s.formattedRows.Columns()
	for i := range min(len(cells), len(formattedValues)) {
		if !isoDatePattern.MatchString(formattedValues[i]) {
			continue
		}
		if date := s.formatDate(values[i]); date != "" {
			cells[i] = newCell(date, unquotedCell)
		}
	}
	return cells, err
}

// formatDate returns "" unless value is a serial date. A sheet has no time zone, so the result has none.
func (s *sheetReader) formatDate(value string) string {
	const millisPerDay = 24 * 60 * 60 * 1000
	serial, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return ""
	}
	// ExcelDateToTime rounds to seconds, so it converts only the day.
	day := float64(int64(serial))
	date, err := excelize.ExcelDateToTime(day, s.isDate1904)
	if err != nil {
		return ""
	}
	if serial == day {
		return date.Format(time.DateOnly)
	}
	return date.Add(time.Duration((serial-day)*millisPerDay+0.5) * time.Millisecond).Format("2006-01-02T15:04:05.999")
}

// close removes the workbook's temporary files.
func (s *sheetReader) close() {
	for _, rows := range []*excelize.Rows{s.rows, s.formattedRows} {
		if rows != nil {
			_ = rows.Close()
		}
	}
	if s.types != nil {
		_ = s.types.decoder.Close()
	}
	if s.workbook != nil {
		_ = s.workbook.Close()
	}
}
