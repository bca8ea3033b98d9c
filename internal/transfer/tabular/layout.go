package tabular

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// sampleSize is the number of records that are sampled to detect the delimiter and the header.
const sampleSize = 50

// numberPattern is permissive, because it only distinguishes data from column names. The caller
// of Rows validates the number.
var numberPattern = regexp.MustCompile(`^[-+]?[.,]?\p{Nd}[\p{Nd}\p{Zs}.,']*([eE][-+]?\d+)?$`)

// fullWidthCommaPattern matches a value and a number delimited by U+FF0C, the comma that Chinese
// input methods produce.
var fullWidthCommaPattern = regexp.MustCompile(`^[^,;\t]+，\s*[\d.]+$`)

// groupedNumberPattern matches a line such as "the 1,200", whose comma may not be a delimiter.
var groupedNumberPattern = regexp.MustCompile(`^[^,]+ [1-9]\d{0,2}(,\d{3})+$`)

// commentPattern matches a block of lines that start with "# ". The later ones may also be "#" or blank.
var commentPattern = regexp.MustCompile(`^\s*# .*(\n\s*#( .*|[ \t]*(?m:$)))*`)

// A sample is the first records of a file, split at one candidate delimiter.
type sample struct {
	delimiter   byte
	records     []record
	headerIndex int   // in records; -1 if there is no header
	err         error // from the reader, if it ended the sample
}

func (f *File) readSample(readRecord recordReader, delimiter byte) sample {
	s := sample{delimiter: delimiter}
	for len(s.records) < sampleSize {
		var rec record
		if rec, s.err = readRecord(); s.err != nil {
			break
		}
		rec.cells = slices.Clone(rec.cells)
		s.records = append(s.records, rec)
	}
	s.headerIndex = f.findHeader(s.records)
	return s
}

// openWorkbook sets f.readRecord and the columns from the first sheet of r.
func (f *File) openWorkbook(r io.Reader) (err error) {
	if f.sheet, err = openSheet(r, f.options); err != nil {
		return FileErrorf(0, "cannot read the workbook: %w", err)
	}
	s := f.readSample(f.sheet.readRecord, 0)
	sampled := s.records
	f.readRecord = func() (rec record, err error) {
		switch {
		case len(sampled) > 0:
			rec, sampled = sampled[0], sampled[1:]
			return rec, nil
		case s.err != nil:
			return rec, s.err
		}
		return f.sheet.readRecord()
	}
	return f.applyLayout(s)
}

// openText determines the format and the delimiter of r, and sets f.readRecord and the columns.
func (f *File) openText(r io.Reader) error {
	text, err := NewText(r, f.options.Encoding)
	if err != nil {
		return err
	}
	body := &scanner{source: text}
	if err := body.fillWindow(); err != nil {
		return err
	}
	f.readRecord = body.readRecord
	if err := f.skipComments(body); err != nil {
		return err
	}
	format, delimiter := f.options.Format, f.options.Delimiter
	if format == JSONL || format == "" && delimiter == 0 && (jsonLinePattern.MatchString(body.rest) || jsonDocumentPattern.MatchString(body.rest)) {
		return f.openJSON(body)
	}
	afterFirst := body.fork(0)
	first, err := afterFirst.readRecord()
	switch {
	case format == Lines && (delimiter != 0 || f.options.Mapping != nil):
		return errors.New("--format lines reads each line as one value, so it excludes --delimiter and --columns")
	case errors.Is(err, io.EOF), format == Lines && f.options.AllowHeaderless:
		f.setCellColumns(0)
		return nil
	case err != nil:
		return err
	}

	switch line := first.cells[0].text; {
	case strings.HasPrefix(line, "```"):
		return FileErrorf(first.line, "unexpected Markdown code fence: remove the opening and closing fences")
	case format == CSV && fullWidthCommaPattern.MatchString(line):
		return FileErrorf(first.line, "the delimiter is a full-width comma (U+FF0C): use an ASCII comma")
	case len(line) == len("sep=;") && strings.HasPrefix(line, "sep="): // Excel's delimiter directive
		body.rest, body.line, delimiter = afterFirst.rest, afterFirst.line, line[len("sep=")]
	}
	var s sample
	if delimiter != 0 {
		s = f.readSample(body.fork(delimiter).readRecord, delimiter)
	} else {
		s = f.detectDelimiter(body)
	}
	if f.options.AllowHeaderless && delimiter == 0 && f.options.Mapping == nil {
		if s.headerIndex < 0 && s.delimiter != '\t' && format != CSV {
			if groupedNumberPattern.MatchString(first.cells[0].text) {
				return FileErrorf(first.line, "ambiguous format: the comma in %.40q may group thousands; use --delimiter space --decimal-separator point if it does, --format csv if it is the delimiter, or --format lines to read each line as one value", first.cells[0].text)
			}
			return FileErrorf(first.line, "ambiguous format: the lines contain a value and a number delimited by %q; use --format csv to split them, or --format lines to read each line as one value", s.delimiter)
		}
		if format == "" && s.delimiter == '\t' && !slices.ContainsFunc(s.records, hasMultipleCells) {
			f.setCellColumns(0) // one value per line
			return nil
		}
	}
	if s.delimiter != '\t' && s.delimiter != ' ' {
		f.options.Format = CSV
	}
	body.delimiter, f.delimiter = s.delimiter, s.delimiter
	return f.applyLayout(s)
}

// skipComments advances body past the comment lines at its start.
func (f *File) skipComments(body *scanner) error {
	comments := commentPattern.FindString(body.rest)
	if len(comments) > maxRowBytes {
		return FileErrorf(1, "the leading comments are longer than the limit of %d MiB", maxRowBytes>>20)
	}
	for line := range strings.Lines(comments) {
		if comment := strings.TrimSpace(line); comment != "" {
			f.addWarning("skipped line %d, which is a comment: %.40q", body.line+1, comment)
		}
		body.line += strings.Count(line, "\n")
	}
	body.rest = body.rest[len(comments):]
	return nil
}

func (f *File) openJSON(body *scanner) error {
	if f.positionalColumns != nil || f.options.Delimiter != 0 {
		return errors.New("JSON has no delimiter or column positions: omit --delimiter, and write each entry of --columns as COLUMN=KEY")
	}
	f.options.Format = JSONL
	parser := new(jsonParser)
	if f.options.AllowHeaderless {
		parser.stringKey = f.options.Columns[0].Names[0]
	}
	if jsonDocumentPattern.MatchString(body.rest) || strings.HasPrefix(strings.TrimSpace(body.rest), "[") {
		f.readRecord = parser.newDocumentReader(body)
	} else {
		f.readRecord = parser.newLineReader(body)
	}
	return nil
}

// detectDelimiter returns the sample for the delimiter that yields a header or, if none does,
// the most records that consist of a value and a number.
func (f *File) detectDelimiter(body *scanner) sample {
	readSample := func(delimiter byte) sample { return f.readSample(body.fork(delimiter).readRecord, delimiter) }
	best, bestScore := readSample(','), 0
	if f.options.Format != CSV {
		best = readSample('\t')
		if slices.ContainsFunc(best.records, hasMultipleCells) {
			return best
		}
		// Values in a one-column list often contain commas, so require a majority of the records.
		bestScore = len(best.records) / 2
	}
	candidates := "\t;,"
	if len(f.positionalColumns) > 1 {
		candidates += " "
	}
	// A tie selects the rarer delimiter, which is tried first: "a;3,5" has a decimal comma.
	for _, delimiter := range []byte(candidates) {
		s, score := readSample(delimiter), 0
		if s.headerIndex >= 0 && hasMultipleCells(s.records[s.headerIndex]) {
			return s
		}
		for _, rec := range s.records {
			if f.supportsDelimiter(rec) {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = s, score
		}
	}
	return best
}

// supportsDelimiter reports whether a headerless record is evidence for the delimiter that split it.
func (f *File) supportsDelimiter(rec record) bool {
	if len(f.positionalColumns) > 1 {
		return hasMultipleCells(rec)
	}
	return hasNumericSecondCell(rec) || f.options.Format == CSV && rec.hasTrailingEmptyCells && !hasMultipleCells(rec)
}
