package cli

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

// standardStream as a file name means standard input or output.
const standardStream = "-"

// inputFile is the source of an import.
type inputFile struct {
	File     string         `arg:"" optional:"" default:"-" help:"The file, which may be gzipped (.gz). Default, or -: standard input."`
	Format   tabular.Format `enum:",lines,tsv,csv,jsonl,xlsx" default:"" placeholder:"FORMAT" help:"lines, tsv, csv, jsonl (also for a JSON array) or xlsx. Default: by the file's extension, or else its content."`
	Encoding string         `placeholder:"NAME" help:"The text encoding, such as GB18030. Default: UTF-8, or UTF-16 with a byte-order mark."`
}

func (f inputFile) String() string {
	if f.File == standardStream {
		return "standard input"
	}
	return f.File
}

// read calls parse with the file's decompressed content and its format.
func (f inputFile) read(env Env, parse func(io.Reader, tabular.Format) error) error {
	r := env.Stdin
	if f.File != standardStream {
		file, err := os.Open(f.File)
		if err != nil {
			return err
		}
		defer file.Close()
		r = file
	}
	content, format, err := tabular.OpenByName(r, f.File)
	if err != nil {
		return fmt.Errorf("%s: %w", f, err)
	}
	return f.wrapRowError(parse(content, cmp.Or(f.Format, format)))
}

// wrapRowError adds the file name to a validation error. All rows are validated before any is written.
func (f inputFile) wrapRowError(err error) error {
	_, isRowError := errors.AsType[*tabular.Error](err)
	if _, isFileError := errors.AsType[*tabular.FileError](err); isRowError || isFileError {
		return fmt.Errorf("nothing was imported from %s:\n%w", f, err)
	}
	return err
}

// printWarnings prints warnings about content of the file that was ignored.
func (f inputFile) printWarnings(env Env, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintf(env.Stderr, "%s: %s\n", f, warning)
	}
}

// outputFile is the destination of an export.
type outputFile struct {
	File   string         `arg:"" optional:"" default:"-" help:"The file to write, gzipped if it ends in .gz. Default, or -: standard output."`
	Format tabular.Format `enum:",tsv,csv,jsonl" default:"" placeholder:"FORMAT" help:"tsv, csv or jsonl. Default: by the file's extension, or else ${default_format}."`
}

func (f outputFile) getFormat(defaultFormat tabular.Format) tabular.Format {
	return cmp.Or(f.Format, tabular.FormatFromPath(strings.TrimSuffix(f.File, ".gz")), defaultFormat)
}

// write streams the output of encode, which returns its number of rows, to the file. If it fails, an existing file is left intact.
func (f outputFile) write(env Env, defaultFormat tabular.Format, encode func(io.Writer, tabular.Format) (rowCount int, err error)) error {
	format, isGzipped := f.getFormat(defaultFormat), strings.HasSuffix(f.File, ".gz")
	if format == tabular.XLSX {
		return fmt.Errorf("%s: exports cannot be .xlsx: use .csv, which spreadsheets open", f.File)
	}
	if f.File == standardStream {
		_, err := encode(env.Stdout, format)
		return err
	}
	var rowCount int
	err := replaceFile(f.File, func(w io.Writer) (err error) {
		if !isGzipped {
			rowCount, err = encode(w, format)
			return err
		}
		compressor := gzip.NewWriter(w)
		rowCount, err = encode(compressor, format)
		return errors.Join(err, compressor.Close())
	})
	if err == nil {
		fmt.Fprintf(env.Stderr, "%s: %d written\n", f.File, rowCount)
	}
	return err
}

// replaceFile atomically replaces the file at name with the output of write, with mode 0600.
func replaceFile(name string, write func(io.Writer) error) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() { // a pipe or a device
		file, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	tempFile, err := os.CreateTemp(filepath.Dir(name), filepath.Base(name)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(tempFile.Name())
	if err := errors.Join(write(tempFile), tempFile.Sync(), tempFile.Close()); err != nil {
		return err
	}
	return os.Rename(tempFile.Name(), name)
}
