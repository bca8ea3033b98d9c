// Package tabular streams the rows of line lists, CSV, TSV, JSON Lines, JSON arrays and .xlsx
// workbooks, and writes CSV, TSV and JSON Lines. The reader detects the delimiter and the header, and
// tolerates the irregularities of manually edited files and spreadsheet exports. Written files
// round-trip through it.
package tabular

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// Format is a file format. The zero value means that it is detected from the content.
type Format string

// The supported formats.
const (
	Lines Format = "lines" // one value per line, with no header or quoting
	TSV   Format = "tsv"
	CSV   Format = "csv"
	JSONL Format = "jsonl" // The reader also accepts an array, and indented objects.
	XLSX  Format = "xlsx"  // read only, and never detected from the content
)

// FormatFromPath returns the format for the extension of path, or "" if there is none. It returns
// "" for .txt, which is used both for line lists and for Excel's tab-separated exports.
func FormatFromPath(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".tsv", ".tab":
		return TSV
	case ".csv":
		return CSV
	case ".jsonl", ".ndjson", ".json":
		return JSONL
	case ".xlsx":
		return XLSX
	}
	return ""
}

// OpenByName returns the content of a file with this name, decompressed if it ends in .gz, and the format for its extension.
func OpenByName(file io.Reader, name string) (content io.Reader, format Format, err error) {
	name, isGzipped := strings.CutSuffix(name, ".gz")
	if isGzipped {
		file, err = newGzipReader(file)
	}
	return file, FormatFromPath(name), err
}

var delimitersByName = map[string]byte{"tab": '\t', `\t`: '\t', "comma": ',', "semicolon": ';', "pipe": '|', "space": ' '}

// ParseDelimiter returns the value of Options.Delimiter for the name of a delimiter, or for the character itself.
func ParseDelimiter(text string) (byte, error) {
	if delimiter, ok := delimitersByName[text]; ok {
		return delimiter, nil
	}
	if len(text) != 1 || text[0] == '"' || text[0] == '\n' {
		return 0, fmt.Errorf("expected tab, comma, semicolon, pipe, space or one ASCII character other than a quote, not %q", text)
	}
	return text[0], nil
}

// Column is a column of a table, or a key of a JSON object.
type Column struct {
	// Names are the accepted names, matched ignoring case, spaces, hyphens and underscores.
	// The first is the primary name, used in messages and written headers.
	Names []string
	// FallbackNames are accepted if the file has none of Names.
	FallbackNames []string
	// Nullable reads an unquoted NULL, null or \N in a table as [Null], as database exports intend.
	Nullable bool
	// PreserveSpace keeps the white space around a JSON string or a quoted cell.
	PreserveSpace bool
	// AllowNested permits JSON arrays and objects, which are returned as JSON text.
	AllowNested bool
}

func listPrimaryNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Names[0]
	}
	return names
}

// Error is an error in one row. The rows after it can still be read.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an [*Error] with the given line number and a formatted message.
func Errorf(line int, format string, args ...any) error {
	return &Error{Line: line, Err: fmt.Errorf(format, args...)}
}

// FileError is an error that prevents reading the rest of a file, such as an exceeded limit.
type FileError struct {
	Line int // 0 if the error is not at a line
	Err  error
}

func (e *FileError) Error() string {
	if e.Line == 0 {
		return e.Err.Error()
	}
	return (*Error)(e).Error()
}

func (e *FileError) Unwrap() error { return e.Err }

// FileErrorf returns a [*FileError] with the given line number and a formatted message.
func FileErrorf(line int, format string, args ...any) error {
	return &FileError{Line: line, Err: fmt.Errorf(format, args...)}
}
