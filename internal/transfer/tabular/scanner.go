package tabular

import (
	"errors"
	"io"
	"strings"
)

// windowBytes is the amount of text that a scanner reads at a time.
const windowBytes = 4 * maxRowBytes

// A scanner splits text into records. encoding/csv is unsuitable: by default it rejects
// `12" pizza`, and with LazyQuotes one unpaired quote consumes the following rows.
type scanner struct {
	rest   string    // the unconsumed part of the window
	source io.Reader // the text after rest; nil if there is none
	line   int       // the number of lines consumed
	// If delimiter is 0, each line is one cell. If it is a space, any run of white space
	// delimits cells. In both cases quotes are literal.
	delimiter byte
	cells     []cell // reused between records
}

var errUnterminatedQuote = errors.New(`unterminated quoted value: enclose the whole value in quotes, and escape each quote inside it as ""`)

// fillWindow ensures that s.rest has more than maxRowBytes, or all of the remaining text.
func (s *scanner) fillWindow() error {
	if s.source == nil || len(s.rest) > maxRowBytes+1 {
		return nil
	}
	var window strings.Builder
	window.WriteString(s.rest)
	if _, err := io.CopyN(&window, s.source, windowBytes); err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
		s.source = nil
	} else if err != nil {
		return toFileError(err)
	}
	s.rest = window.String()
	return nil
}

// fork returns a scanner of the rest of the current window, which does not advance s.
func (s *scanner) fork(delimiter byte) *scanner {
	return &scanner{rest: s.rest, line: s.line, delimiter: delimiter}
}

// readRecord is a recordReader.
func (s *scanner) readRecord() (record, error) {
	for {
		if err := s.fillWindow(); err != nil {
			return record{}, err
		}
		if s.rest == "" {
			return record{}, io.EOF
		}
		s.line++
		rec, startLength := record{line: s.line, cells: s.cells[:0]}, len(s.rest)
		for hasMore := true; hasMore && len(rec.cells) <= maxCellCount; {
			hasMore = s.scanCell(&rec)
		}
		switch s.cells = rec.cells; {
		case startLength-len(s.rest) > maxRowBytes+len("\n"):
			return record{}, &FileError{Line: rec.line, Err: errRowTooLong}
		case len(rec.cells) > maxCellCount:
			return record{}, &FileError{Line: rec.line, Err: errTooManyCells}
		}
		if rec.removeTrailingEmptyCells(); len(rec.cells) > 0 {
			return rec, nil
		}
	}
}

// scanCell appends one cell to rec, and reports whether another follows. It sets rec.err if
// the cell is malformed.
func (s *scanner) scanCell(rec *record) bool {
	if s.delimiter == ' ' {
		s.rest = strings.TrimLeft(s.rest, " \t")
	} else if body, ok := strings.CutPrefix(strings.TrimLeft(s.rest, " "), `"`); ok && s.delimiter != 0 {
		// In TSV, a quoted value with both a tab and a newline is parsed as rows that contain unpaired quotes.
		if value, rest, ok := s.parseQuotedCell(body); ok && (s.delimiter != '\t' || !containsTabAndNewline(value)) {
			s.line += strings.Count(value, "\n")
			rec.cells = append(rec.cells, newCell(value, quotedCell))
			return s.consumeCellEnd(rest)
		}
		// Most TSV writers do not quote, so an unpaired quote is literal there.
		if s.delimiter != '\t' {
			rec.err = errUnterminatedQuote
		}
	}
	end := 0
	for end < len(s.rest) && !s.isCellEnd(s.rest[end]) {
		end++
	}
	rec.cells = append(rec.cells, newCell(s.rest[:end], unquotedCell))
	return s.consumeCellEnd(s.rest[end:])
}

// parseQuotedCell parses a quoted cell from body, which starts after the opening quote. ok is
// false unless the closing quote is at the end of the cell.
func (s *scanner) parseQuotedCell(body string) (value, rest string, ok bool) {
	for end := 0; ; end += 2 {
		i := strings.IndexByte(body[end:], '"')
		if i < 0 {
			return "", "", false
		}
		end += i
		if !strings.HasPrefix(body[end+1:], `"`) {
			rest = strings.TrimLeft(body[end+1:], " ")
			return strings.ReplaceAll(body[:end], `""`, `"`), rest, rest == "" || s.isCellEnd(rest[0])
		}
	}
}

func containsTabAndNewline(value string) bool {
	return strings.Contains(value, "\n") && strings.Contains(value, "\t")
}

func (s *scanner) isCellEnd(b byte) bool {
	return b == '\n' || b == s.delimiter || b == '\t' && s.delimiter == ' '
}

// consumeCellEnd sets s.rest to rest without its leading delimiter or newline, and reports
// whether that was a delimiter.
func (s *scanner) consumeCellEnd(rest string) bool {
	if rest == "" {
		s.rest = ""
		return false
	}
	s.rest = rest[1:]
	return rest[0] != '\n'
}
