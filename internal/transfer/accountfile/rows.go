package accountfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

// errStopped ends reading when the consumer of the records has stopped.
var errStopped = errors.New("the consumer stopped")

// readRows calls visit with each row of a file, and stops at its first error. A malformed row has no cells, and a rejected record.
func readRows(input io.Reader, l layout, options Options, visit func(*row) error) error {
	if options.Format == tabular.XLSX {
		return readTable(input, nil, l, options, visit)
	}
	text, err := tabular.NewText(input, options.Encoding)
	if err != nil {
		return err
	}
	head, err := text.Peek(tabular.MaxPeekBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	keys := listFirstKeys(head)
	if keys != nil || firebaseCSVPattern.Match(head) {
		if _, err := checkSource(head, keys, options); err != nil {
			return err
		}
	}
	switch {
	case l.isDocument && (options.Delimiter != 0 || len(options.Mapping) > 0):
		return fmt.Errorf("--delimiter and --columns do not apply to --from %s, whose layout is fixed", options.Source)
	case l.csvHeader != nil && keys == nil && options.Format != tabular.JSONL:
		return readHeaderlessTable(text, head, l, visit)
	case l.isDocument:
		return readDocument(text, l.columns, visit)
	}
	return readTable(text, slices.Clone(head), l, options, visit)
}

// readTable reads any format of package tabular. head is the start of its text.
func readTable(input io.Reader, head []byte, l layout, options Options, visit func(*row) error) error {
	file, err := tabular.Read(input, tabular.Options{
		Format: options.Format, Encoding: options.Encoding, Delimiter: options.Delimiter, Mapping: options.Mapping, Columns: l.columns,
		OmitUnknownNameWarnings: true, // Each would list every known column, of which there are too many.
	})
	if err != nil {
		return err
	}
	defer file.Close()
	isJSON := file.Format() == tabular.JSONL
	names := file.ColumnNames()
	if isJSON {
		names = listFirstKeys(head)
	}
	source, err := checkSource(head, names, options)
	if err != nil {
		return err
	} else if source != "" {
		options.Warn(fmt.Sprintf("read as a plain file: to also import names and roles, add --from %s --update", source))
	}
	for tableRow, err := range file.Rows() {
		r := &row{isJSON: isJSON}
		r.record.Line, r.record.Source = tableRow.Line, source
		if rowErr, ok := errors.AsType[*tabular.Error](err); ok {
			r.reject(rowErr.Err)
		} else if err != nil {
			return err
		} else {
			r.setCells(tableRow, l.columns)
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	for _, warning := range file.Warnings() {
		options.Warn(warning)
	}
	if names := file.UnknownNames(); len(names) > 0 {
		const maxListedNames = 40
		options.Warn(fmt.Sprintf("ignored unknown columns: %.40q", names[:min(len(names), maxListedNames)]))
	}
	return nil
}

// readHeaderlessTable reads a CSV file as if l.csvHeader preceded it. With a positional
// mapping instead, a row whose values resemble column names would be taken for a header.
func readHeaderlessTable(text io.Reader, head []byte, l layout, visit func(*row) error) error {
	options := Options{Format: tabular.CSV, Delimiter: ',', Warn: func(string) {}}
	if i := bytes.IndexAny(head, ",;\t"); i >= 0 {
		options.Delimiter = head[i]
	}
	header := strings.Join(l.csvHeader, string(options.Delimiter)) + "\n"
	err := readTable(io.MultiReader(strings.NewReader(header), text), nil, l, options, func(r *row) error {
		r.record.Line--
		return visit(r)
	})
	if fileErr, ok := errors.AsType[*tabular.FileError](err); ok && fileErr.Line > 1 {
		fileErr.Line--
	}
	return err
}
