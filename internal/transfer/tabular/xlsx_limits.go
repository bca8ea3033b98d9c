package tabular

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
)

const (
	maxWorkbookBytes         = 64 << 20
	maxUnpackedWorkbookBytes = 1 << 30
	// excelize unpacks a larger sheet or string table to a temporary file, and holds all other parts in memory.
	maxInMemorySheetBytes = 4 << 20
	maxInMemoryBytes      = 64 << 20
	// maxParsedPartBytes limits the XML parts that excelize unmarshals whole, such as the styles.
	maxParsedPartBytes = 8 << 20
	// maxSharedStringCount bounds excelize's index of the string table.
	maxSharedStringCount = 3_000_000

	sharedStringsPartName = "xl/sharedstrings.xml"
)

// WorkbookLimits are for a process that has other uses for its memory. Each is a multiple of 1 MiB, or 0 for the default.
type WorkbookLimits struct {
	// MaxUnpackedBytes limits the total size of the archive's parts. The default and maximum is 1 GiB.
	MaxUnpackedBytes int
	// MaxCellBytes limits the size that the sheet would have as TSV, in which each use of a shared string counts. The default is no limit.
	MaxCellBytes int
}

// readWorkbook returns the content of an .xlsx file and its parts by normalized name, if excelize can open it in bounded memory.
func readWorkbook(r io.Reader, maxUnpackedBytes int) (content []byte, parts map[string]*zip.File, err error) {
	content, err = io.ReadAll(io.LimitReader(r, maxWorkbookBytes+1))
	if err != nil {
		return nil, nil, err
	}
	if len(content) > maxWorkbookBytes {
		return nil, nil, newSizeError("size", maxWorkbookBytes)
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, nil, fmt.Errorf("the file's type is %s, and it is not a complete, unencrypted .xlsx: %w", http.DetectContentType(content), err)
	}
	// archive/zip fails if a part is larger than its declared size.
	var unpackedBytes, inMemoryBytes uint64
	parts = map[string]*zip.File{}
	for _, part := range archive.File {
		size := min(part.UncompressedSize64, maxUnpackedWorkbookBytes+1)
		name := normalizePartName(part.Name)
		if parts[name] != nil {
			return nil, nil, fmt.Errorf("duplicate part %.64q", part.Name)
		}
		parts[name] = part
		unpackedBytes += size
		isStreamed := strings.HasPrefix(name, "xl/worksheets/sheet") || name == sharedStringsPartName
		if !isStreamed || size <= maxInMemorySheetBytes {
			inMemoryBytes += size
		}
		switch extension := path.Ext(name); {
		case unpackedBytes > uint64(maxUnpackedBytes): //nolint:gosec // The limit is positive.
			return nil, nil, newSizeError("unpacked size", maxUnpackedBytes)
		case exceedsCompressionRatio(part.CompressedSize64, size):
			return nil, nil, errCompressionRatio
		case inMemoryBytes > maxInMemoryBytes:
			return nil, nil, newSizeError("unpacked size of the images and other parts", maxInMemoryBytes)
		case !isStreamed && size > maxParsedPartBytes && (extension == ".xml" || extension == ".rels"):
			return nil, nil, newSizeError(fmt.Sprintf("unpacked size of %.64q", part.Name), maxParsedPartBytes)
		}
	}
	return content, parts, nil
}

func newSizeError(quantity string, limit int) error {
	return fmt.Errorf("%s exceeds the limit of %d MiB: save the sheet as CSV", quantity, limit>>20)
}

// normalizePartName returns the form of a part's name that is equal for all of its spellings.
func normalizePartName(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, `\`, "/"))
}

// A partDecoder streams the XML of a part, and limits the size of each item (a row or a shared
// string), which excelize reads whole.
type partDecoder struct {
	*xml.Decoder
	io.Closer
	input *io.LimitedReader
}

func openPart(part *zip.File) (partDecoder, error) {
	content, err := part.Open()
	input := &io.LimitedReader{R: content, N: maxRowBytes}
	return partDecoder{xml.NewDecoder(input), content, input}, err
}

func (d partDecoder) startItem() { d.input.N = maxRowBytes }

// wrapError returns errRowTooLong if the limit caused err.
func (d partDecoder) wrapError(err error) error {
	if err != nil && d.input.N == 0 {
		return errRowTooLong
	}
	return err
}

// measureSharedStrings returns the length in bytes of each string of the string table, which may be nil.
func measureSharedStrings(part *zip.File) (lengths []int32, err error) {
	if part == nil {
		return nil, nil
	}
	decoder, err := openPart(part)
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	for depth := 0; ; {
		token, err := decoder.Token()
		if err = decoder.wrapError(err); errors.Is(err, io.EOF) {
			return lengths, nil
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch depth++; {
			case token.Name.Local != "si":
			case depth != 2:
				return nil, errors.New("the string table has a nested string")
			case len(lengths) == maxSharedStringCount:
				return nil, fmt.Errorf("more than the limit of %d distinct strings: save the sheet as CSV", maxSharedStringCount)
			default:
				lengths = append(lengths, 0)
				decoder.startItem()
			}
		case xml.EndElement:
			depth--
		case xml.CharData:
			if len(lengths) > 0 {
				lengths[len(lengths)-1] += int32(len(token)) //nolint:gosec // An item has about maxRowBytes at most.
			}
		}
	}
}
