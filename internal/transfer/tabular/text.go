package tabular

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxPeekBytes is the largest argument of a [Text]'s Peek.
const MaxPeekBytes = 64 << 10

// sniffLength is the number of bytes that http.DetectContentType considers.
const sniffLength = 512

// adviceByContentType has the binary types whose signatures cannot start a text. Others can: "BMW" is an image/bmp.
var adviceByContentType = map[string]string{
	"application/zip":              "extract it or, if it is an Excel workbook, use --format xlsx",
	"application/x-gzip":           "decompress it, or add .gz to its name",
	"application/x-rar-compressed": "extract it",
	"application/pdf":              "export the data as CSV",
}

// Text is a stream of valid UTF-8 with LF line endings and no NUL. Reading it fails with a
// [*FileError] at the first invalid byte. [Read] accepts a Text, so a caller can Peek at it first.
type Text struct{ *bufio.Reader }

// TextError is the cause of a [FileError] for input that is not text in the expected encoding.
type TextError struct{ Cause, Advice string }

func (e *TextError) Error() string { return e.Cause + ": " + e.Advice }

// NewText decodes r from encodingName, or from UTF-8 if that is empty. A byte-order mark takes
// precedence. If r is already a [*Text], it is returned unchanged.
func NewText(r io.Reader, encodingName string) (*Text, error) {
	if text, ok := r.(*Text); ok {
		return text, nil
	}
	enc := encoding.Nop
	if encodingName != "" {
		var err error
		if enc, err = htmlindex.Get(encodingName); err != nil {
			return nil, fmt.Errorf("unknown encoding %q: expected a name such as gb18030, big5, shift_jis or windows-1252", encodingName)
		}
	}
	raw := bufio.NewReaderSize(r, MaxPeekBytes)
	head, err := raw.Peek(sniffLength)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, toFileError(err)
	}
	contentType := http.DetectContentType(head)
	if advice, isBinary := adviceByContentType[contentType]; isBinary {
		return nil, &FileError{0, &TextError{"the file's type is " + contentType + ", not text", advice}}
	}
	if strings.Contains(contentType, "utf-16") {
		encodingName = "UTF-16"
	}
	decoded := transform.NewReader(raw, unicode.BOMOverride(enc.NewDecoder()))
	return &Text{bufio.NewReaderSize(transform.NewReader(decoded, &textValidator{encodingName: encodingName}), MaxPeekBytes)}, nil
}

// toFileError returns the [*FileError] in err, or a new one for an I/O error.
func toFileError(err error) error {
	if fileErr, ok := errors.AsType[*FileError](err); ok {
		return fileErr
	}
	return FileErrorf(0, "read: %w", err)
}

// A textValidator converts CRLF and CR to LF, and rejects NUL and invalid byte sequences.
type textValidator struct {
	transform.NopResetter
	encodingName string // "" if the input was not transcoded
	lineCount    int
	isAfterCR    bool
}

func (v *textValidator) Transform(dst, src []byte, atEOF bool) (dstLength, srcLength int, err error) {
	for srcLength < len(src) {
		if len(dst)-dstLength < utf8.UTFMax {
			return dstLength, srcLength, transform.ErrShortDst
		}
		r, size := utf8.DecodeRune(src[srcLength:])
		switch {
		case r > '\r' && r != utf8.RuneError:
		case !atEOF && !utf8.FullRune(src[srcLength:]):
			return dstLength, srcLength, transform.ErrShortSrc
		// Decoders replace invalid input with U+FFFD, so only UTF-8 input may contain it literally.
		case r == utf8.RuneError && (size == 1 || v.encodingName != ""):
			return dstLength, srcLength, &FileError{v.lineCount + 1, &TextError{
				"bytes that are not " + cmp.Or(v.encodingName, "UTF-8") + " text", "save the file as UTF-8, or specify its encoding with --encoding",
			}}
		case r == 0:
			return dstLength, srcLength, &FileError{v.lineCount + 1, &TextError{"unexpected NUL character", "remove it, or use --encoding utf-16le if the file is UTF-16"}}
		}
		switch {
		case r == '\n' && v.isAfterCR:
		case r == '\n', r == '\r':
			dst[dstLength] = '\n'
			dstLength++
			v.lineCount++
		default:
			dstLength += utf8.EncodeRune(dst[dstLength:], r)
		}
		srcLength, v.isAfterCR = srcLength+size, r == '\r'
	}
	return dstLength, srcLength, nil
}

// isNullMarker reports whether text is how a database export writes NULL.
func isNullMarker(text string) bool { return slices.Contains([]string{"NULL", "null", `\N`}, text) }
