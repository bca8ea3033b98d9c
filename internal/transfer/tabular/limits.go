package tabular

import (
	"compress/gzip"
	"fmt"
	"io"
)

const (
	// maxRowBytes limits a line, a quoted record and a JSON value.
	maxRowBytes = 1 << 20
	// maxCellCount limits the cells of a row and the distinct keys of a file. It is the width of an Excel sheet.
	maxCellCount = 16_384

	// maxCompressionRatio limits unpacked content of over ratioExemptBytes. Real exports have a ratio
	// of 3 to 30, and DEFLATE's maximum is 1,032.
	maxCompressionRatio = 200
	ratioExemptBytes    = 8 << 20
)

var (
	errRowTooLong       = fmt.Errorf("row is longer than the limit of %d MiB", maxRowBytes>>20)
	errTooManyCells     = fmt.Errorf("more than the limit of %d cells or keys", maxCellCount)
	errCompressionRatio = fmt.Errorf("unpacked size exceeds the limit of %d times the compressed size", maxCompressionRatio)
)

func exceedsCompressionRatio(compressedBytes, unpackedBytes uint64) bool {
	return unpackedBytes > ratioExemptBytes && unpackedBytes/maxCompressionRatio > compressedBytes
}

// newGzipReader returns a reader of the decompressed content of r. It fails as soon as the
// content read so far exceeds the limit on the compression ratio.
func newGzipReader(r io.Reader) (io.Reader, error) {
	compressed := &countingReader{source: r}
	decompressor, err := gzip.NewReader(compressed)
	if err != nil {
		return nil, err
	}
	return &gzipReader{compressed: compressed, unpacked: countingReader{source: decompressor}}, nil
}

type gzipReader struct {
	compressed *countingReader
	unpacked   countingReader
}

func (r *gzipReader) Read(p []byte) (int, error) {
	if exceedsCompressionRatio(r.compressed.byteCount, r.unpacked.byteCount) {
		return 0, FileErrorf(0, "%w: decompress the file first if it is genuine", errCompressionRatio)
	}
	return r.unpacked.Read(p)
}

type countingReader struct {
	source    io.Reader
	byteCount uint64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.byteCount += uint64(n) //nolint:gosec // n is not negative.
	return n, err
}
