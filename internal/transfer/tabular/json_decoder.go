package tabular

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
)

// jsonReadBytes is small so that little unread text has to be searched for newlines after each row.
const jsonReadBytes = 4 << 10

// JSONDecoder streams a JSON document of any size. It knows line numbers, and limits each
// token and each value that is read whole to the maximum length of a row.
type JSONDecoder struct {
	*jsontext.Decoder
	input       *jsonInput
	lastRowLine int
}

// NewJSONDecoder returns a decoder of text, which is normally a [*Text].
func NewJSONDecoder(text io.Reader) *JSONDecoder {
	input := &jsonInput{source: text}
	input.decoder = jsontext.NewDecoder(input, jsonOptions...)
	return &JSONDecoder{Decoder: input.decoder, input: input}
}

// ReadRow returns the next value, which is valid until the next read, and its [Row.Line].
// Its error is io.EOF at the end of the document, and otherwise a [*FileError].
func (d *JSONDecoder) ReadRow() (value jsontext.Value, line int, err error) {
	if value, err = d.ReadValue(); err != nil {
		return nil, 0, d.WrapError(err)
	}
	d.lastRowLine = max(d.lastRowLine+1, d.getLine(0)-countNewlines(value))
	return value, d.lastRowLine, nil
}

// WrapError converts an error of the embedded decoder, other than io.EOF, to a [*FileError].
func (d *JSONDecoder) WrapError(err error) error {
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
		return err
	}
	if errors.Is(err, errRowTooLong) {
		return &FileError{Line: d.getLine(0), Err: errRowTooLong}
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return FileErrorf(d.getLine(syntaxErr.ByteOffset-d.InputOffset()), "invalid JSON at byte %d: %w", syntaxErr.ByteOffset, syntaxErr.Err)
	}
	return toFileError(err)
}

// getLine returns the line number at an offset in the unread text.
func (d *JSONDecoder) getLine(offset int64) int {
	unread := d.UnreadBuffer()
	return 1 + d.input.lineCount - countNewlines(unread[min(max(offset, 0), int64(len(unread))):])
}

// getSyntaxCause omits the JSON pointer of a syntax error, which is as long as the value is deep.
func getSyntaxCause(err error) error {
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntaxErr.Err
	}
	return err
}

func countNewlines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// jsonInput counts the lines that decoder has read, and bounds the text that it buffers.
type jsonInput struct {
	source    io.Reader
	decoder   *jsontext.Decoder
	byteCount int64
	lineCount int
}

func (in *jsonInput) Read(p []byte) (int, error) {
	if in.byteCount-in.decoder.InputOffset() > maxRowBytes {
		return 0, errRowTooLong
	}
	n, err := in.source.Read(p[:min(len(p), jsonReadBytes)])
	in.byteCount += int64(n)
	in.lineCount += countNewlines(p[:n])
	return n, err
}
