package tabular

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

// Options configures [Read].
type Options struct {
	Format Format
	// Encoding is the name of the text encoding, such as GB18030. The default is UTF-8.
	// A byte-order mark takes precedence.
	Encoding string
	// Delimiter separates the cells of a table; 0 detects it. A space stands for any run of spaces
	// and tabs, and Columns[0] then takes the words that the other columns leave.
	Delimiter byte
	// Columns are the columns to read. A line list supplies only the first.
	Columns []Column
	// Mapping is the value of --columns. It is either a column's name, or "-" to ignore it, for each
	// position; or entries of the form COLUMN=NAME, where NAME is a name in the header, a JSON key, or "-" for none.
	Mapping []string
	// AllowHeaderless accepts line lists, JSON strings, and tables without a header whose rows
	// contain Columns[0] and, optionally, a numeric Columns[1].
	AllowHeaderless bool
	// OmitUnknownNameWarnings is for a caller that reports [File.UnknownNames] itself.
	OmitUnknownNameWarnings bool
	// WorkbookLimits lowers the limits on an .xlsx file.
	WorkbookLimits WorkbookLimits
	// CheckCanceled, if not nil, is called before each row. Its error, such as that of Context.Err, ends the read.
	CheckCanceled func() error
}

func (o Options) checkCanceled() error {
	if o.CheckCanceled == nil {
		return nil
	}
	return o.CheckCanceled()
}

// CellState distinguishes the reasons why a cell can be empty.
type CellState uint8

// The states of a cell.
const (
	Absent  CellState = iota // The table has no such column, or the object no such key.
	Null                     // a JSON null, or a null marker in a Nullable column
	Present                  // a value, which may be empty
)

// Row is a non-blank data record. Its slices are reused for the next row; their strings may be retained.
type Row struct {
	// Line is the 1-based number of the line on which the record starts. It always increases,
	// so in a JSON array on one line it is the number of the element.
	Line int
	// Cells has one trimmed value per element of Options.Columns, empty unless its state is Present.
	Cells  []string
	States []CellState
	// IsNumber reports for each cell whether JSON or a workbook stores it as a number, whose syntax has no locale.
	IsNumber []bool
}

// File is an input file whose rows can be read once, in bounded memory.
type File struct {
	options    Options
	readRecord recordReader // positioned at the first data row
	delimiter  byte
	sheet      *sheetReader // nil unless the format is XLSX
	warnings   []string

	names             nameIndex
	positionalColumns []int // from Options.Mapping, if it is by position
	mappedColumns     []int // from Options.Mapping, if it is by name
	excludedColumns   []int // those of mappedColumns whose NAME is "-"

	// For each cell of a record: its name, if it has one, and its index in options.Columns.
	cellNames   []string
	cellColumns []int

	columnNames     []string
	usageByName     map[string]*nameUsage
	isColumnPresent []bool
	rowCount        int
}

// Read detects the format, the delimiter and the header of r, which may be a [*Text].
// The caller must iterate over [File.Rows] or call [File.Close].
func Read(r io.Reader, options Options) (*File, error) {
	f := &File{
		options: options, names: newNameIndex(options.Columns),
		usageByName: map[string]*nameUsage{}, isColumnPresent: make([]bool, len(options.Columns)),
	}
	if err := f.applyMapping(); err != nil {
		return nil, err
	}
	open := f.openText
	if options.Format == XLSX {
		open = f.openWorkbook
	}
	if err := open(r); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close removes the temporary files of a workbook. It is idempotent.
func (f *File) Close() {
	if f.sheet != nil {
		f.sheet.close()
		f.sheet = nil
	}
}

// Format returns the specified or detected format. It may be "" for a line list or TSV.
func (f *File) Format() Format { return f.options.Format }

// Delimiter returns the specified or detected delimiter, or 0 if the format has none.
func (f *File) Delimiter() byte { return f.delimiter }

// Warnings returns messages about the parts of the file that were skipped or ambiguous, such
// as titles and unknown columns. It is complete only after iterating over [File.Rows].
func (f *File) Warnings() []string { return f.warnings }

// Rows yields each data row, and then closes the file. For a malformed row it yields an [*Error], and
// continues. If the rest of the file cannot be read, it yields a [*FileError], and stops.
func (f *File) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		defer f.Close()
		columnCount := len(f.options.Columns)
		row := Row{Cells: make([]string, columnCount), States: make([]CellState, columnCount), IsNumber: make([]bool, columnCount)}
		for {
			clear(row.Cells)
			clear(row.States)
			clear(row.IsNumber)
			if err := f.options.checkCanceled(); err != nil {
				yield(row, &FileError{Err: err})
				return
			}
			rec, err := f.readRecord()
			if err != nil {
				if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
					err = f.checkMappedColumns()
				}
				if err != nil {
					yield(row, err)
				}
				return
			}
			if row.Line, err = rec.line, rec.err; err == nil {
				err = f.assignCells(row, rec)
			}
			if err != nil {
				err = &Error{Line: rec.line, Err: err}
			}
			if f.rowCount++; !yield(row, err) {
				return
			}
		}
	}
}

// assignCells stores the cells of rec, which are in file order, in row, which is in Options.Columns order.
func (f *File) assignCells(row Row, rec record) error {
	isJSON := f.options.Format == JSONL
	if isJSON && !slices.Equal(rec.keys, f.cellNames) {
		columns, err := f.resolveNames(rec.keys, "key")
		if err != nil {
			return err
		}
		f.cellNames, f.cellColumns = slices.Clone(rec.keys), columns
	}
	if f.delimiter == ' ' {
		rec.cells = joinSurplusWords(rec, f.cellColumns)
	}
	if len(rec.cells) > len(f.cellColumns) {
		return f.newSurplusCellsError(len(rec.cells))
	}
	for i, index := range f.cellColumns {
		var c cell
		if i < len(rec.cells) {
			c = rec.cells[i]
		}
		if index == ignoredColumn {
			f.sampleIgnoredCell(i, c)
			continue
		}
		switch column := &f.options.Columns[index]; {
		case c.kind == nullCell, c.kind == unquotedCell && column.Nullable && isNullMarker(c.text):
			row.States[index] = Null
		case c.kind == nestedCell && !column.AllowNested:
			return fmt.Errorf("%.40s must not be an array or an object", rec.keys[i])
		case c.kind == uncomputedCell:
			return fmt.Errorf("%s is a formula without a stored result: open the workbook in a spreadsheet application, and save it", column.Names[0])
		case c.kind == errorCell:
			return fmt.Errorf("%s is the spreadsheet error %.20s", column.Names[0], c.text)
		default:
			if column.PreserveSpace && c.kind == quotedCell {
				c.text = c.untrimmed
			}
			if f.options.Format == CSV && strings.HasPrefix(c.text, "'") && isFormula(c.text) {
				c.text = c.text[1:] // remove the formula escape that Write adds
			}
			if !isJSON {
				c.text = strings.Clone(c.text) // A substring would retain the scanner's window.
			}
			row.Cells[index], row.States[index], row.IsNumber[index] = c.text, Present, c.kind == numberCell
		}
	}
	return nil
}

func (f *File) newSurplusCellsError(cellCount int) error {
	advice := fmt.Sprintf("name every column in a header (%s)", f.formatColumnNames())
	if f.options.AllowHeaderless {
		advice += " or with a flag such as --columns=-," + strings.Join(listPrimaryNames(f.options.Columns[:2]), ",")
	}
	if f.delimiter != 0 {
		advice = fmt.Sprintf("quote any value that contains %q, or %s", f.delimiter, advice)
	}
	return fmt.Errorf("row has %d values, expected at most %d: %s", cellCount, len(f.cellColumns), advice)
}

// joinSurplusWords returns the cells of a space-delimited record, with the surplus ones joined to that of column 0.
func joinSurplusWords(rec record, cellColumns []int) []cell {
	start := slices.Index(cellColumns, 0)
	end := start + 1 + len(rec.cells) - len(cellColumns)
	if start < 0 || end <= start+1 {
		return rec.cells
	}
	return slices.Replace(rec.cells, start, end, newCell(strings.Join(rec.listTexts()[start:end], " "), unquotedCell))
}

// maxSampledRows is the number of rows that File.IsNumeric considers.
const maxSampledRows = 1000

func (f *File) sampleIgnoredCell(index int, c cell) {
	if f.rowCount >= maxSampledRows || index >= len(f.cellNames) || c.text == "" || isNullMarker(c.text) {
		return
	}
	switch usage := f.usageByName[f.cellNames[index]]; {
	case usage == nil:
	case IsQuantity(c.text), c.kind == uncomputedCell:
		usage.numericBalance++
	default:
		usage.numericBalance--
	}
}

// maxWarnings bounds the output for a file with many distinct unknown JSON keys.
const maxWarnings = 20

func (f *File) addWarning(format string, args ...any) {
	if len(f.warnings) < maxWarnings {
		f.warnings = append(f.warnings, fmt.Sprintf(format, args...))
	}
}
