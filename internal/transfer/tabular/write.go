package tabular

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"
)

// Write streams a header and one row per item, as CSV or TSV that [Read] parses to the same cells.
// It stops at the first error in items.
//
// CSV output targets spreadsheets: it starts with a byte-order mark, from which Excel detects
// UTF-8, and a cell that would be evaluated as a formula is escaped with a leading apostrophe
// (CSV injection), which Read removes.
func Write[T any](w io.Writer, format Format, columns []Column, items iter.Seq2[T, error], toCells func(T) []string) error {
	buffered := bufio.NewWriter(w)
	delimiter := byte('\t')
	if format != TSV {
		delimiter = ','
		_, _ = buffered.WriteString("\ufeff") // Write errors are sticky.
	}
	if err := writeRow(buffered, delimiter, listPrimaryNames(columns)); err != nil {
		return err
	}
	for item, err := range items {
		if err == nil {
			err = writeRow(buffered, delimiter, toCells(item)[:len(columns)])
		}
		if err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// writeRow does not use encoding/csv, which cannot be made to quote the text NULL.
func writeRow(w *bufio.Writer, delimiter byte, cells []string) error {
	line := w.AvailableBuffer()
	for i, text := range cells {
		switch {
		case strings.ContainsAny(text, "\r\x00"):
			return fmt.Errorf("value %.40q contains a carriage return or NUL, which CSV and TSV do not preserve: use JSON Lines", text)
		case delimiter == '\t' && containsTabAndNewline(text):
			return fmt.Errorf("value %.40q contains both a tab and a newline, which TSV cannot represent: use CSV or JSON Lines", text)
		case delimiter != '\t' && isFormula(text):
			text = "'" + text
		}
		if i > 0 {
			line = append(line, delimiter)
		}
		if requiresQuotes(text, delimiter) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		line = append(line, text...)
	}
	_, err := w.Write(append(line, '\n'))
	return err
}

func requiresQuotes(text string, delimiter byte) bool {
	return strings.ContainsAny(text, "\"\n") || strings.IndexByte(text, delimiter) >= 0 || newCell(text, unquotedCell).text != text ||
		isNullMarker(text) || strings.HasPrefix(text, "# ") ||
		delimiter == ',' && strings.ContainsAny(text, ";\t") // A spreadsheet may split at these, and expose a formula.
}

// WriteJSONL streams toObject(item) for each item, as one line of JSON. It stops at the first error in items.
func WriteJSONL[T, Object any](w io.Writer, items iter.Seq2[T, error], toObject func(T) Object) error {
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	for item, err := range items {
		if err == nil {
			err = encoder.Encode(toObject(item))
		}
		if err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// IterateSlice adapts a slice to the items parameter of [Write] and [WriteJSONL].
func IterateSlice[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

// isFormula reports whether a spreadsheet could evaluate cell as a formula. It ignores leading
// apostrophes, so that a cell that already starts with one is escaped again and round-trips.
func isFormula(cell string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(cell, "' "))
	return strings.ContainsRune("=+-@\t\r\n＝＋－＠", first)
}
