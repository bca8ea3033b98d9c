package console

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/foyer/foyer/internal/autocomplete"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/internal/transfer/tabular"
	"github.com/foyer/foyer/internal/transfer/termfile"
)

// A file is parsed in the memory of a running server, so its size is limited.
const (
	maxImportBytes           = 10 << 20 // also after decompression, and of a workbook's cells
	maxUnpackedWorkbookBytes = 32 << 20
	maxImportRows            = 200_000

	maxListedRowErrors = 100
)

// importReport is what reading a file has found. As an error, it is the cause of a refused import.
type importReport struct {
	FileName     string
	RowErrors    []*tabular.Error // the first maxListedRowErrors
	InvalidCount int
	Warnings     []string
}

func (report *importReport) Error() string { return formatCount(report.InvalidCount, "invalid row") }

func (report *importReport) addRowError(err *tabular.Error) {
	if report.InvalidCount++; report.InvalidCount <= maxListedRowErrors {
		report.RowErrors = append(report.RowErrors, err)
	}
}

// newRefusal returns the error of an import that has written nothing because of reason.
func (report *importReport) newRefusal(reason error) error {
	return &apierror.Error{Code: apierror.InvalidInput, Message: fmt.Sprintf("Nothing was imported from %s: %v", report.FileName, reason), Cause: report}
}

// readImportOptions returns the options of the form, which are those of `foyer terms import`.
func readImportOptions(r *request) (options termfile.Options, err error) {
	options = termfile.Options{
		Format: tabular.Format(r.getField("format")), Encoding: r.getTrimmedField("encoding"), Mapping: r.getList("columns", ","),
		DecimalSeparator: termfile.DecimalSeparator(r.getField("decimalSeparator")), TeamID: r.getTrimmedField("teamId"), MaxRows: maxImportRows,
		WorkbookLimits: tabular.WorkbookLimits{MaxUnpackedBytes: maxUnpackedWorkbookBytes, MaxCellBytes: maxImportBytes},
		CheckCanceled:  r.ctx.Err, CheckPayload: r.checkPayload,
	}
	if !slices.Contains([]tabular.Format{"", tabular.Lines, tabular.TSV, tabular.CSV, tabular.JSONL, tabular.XLSX}, options.Format) {
		return options, apierror.InvalidField("format", "must be one of the listed formats")
	}
	if !slices.Contains([]termfile.DecimalSeparator{"", termfile.DecimalPoint, termfile.DecimalComma}, options.DecimalSeparator) {
		return options, apierror.InvalidField("decimalSeparator", "must be point or comma")
	}
	if delimiter := r.getField("delimiter"); delimiter != "" {
		if options.Delimiter, err = tabular.ParseDelimiter(delimiter); err != nil {
			return options, apierror.InvalidField("delimiter", "is invalid: %v", err)
		}
	}
	return options, nil
}

// checkPayload rejects a payload that putTerms would: the API limits the depth of a request, and the size of a payload after re-encoding it.
func (r *request) checkPayload(payload string) error {
	if err := validate.JSONSize("payload", payload); err != nil {
		return err
	}
	encoded, err := r.deps.EncodePayload(normalizePayload(payload))
	if err != nil {
		return err
	}
	return validate.JSONSize("payload, as the API encodes it,", encoded)
}

// normalizePayload replaces the unpaired surrogates in payload, which is valid JSON, as the API does.
func normalizePayload(payload string) jsontext.Value {
	value := jsontext.Value(payload)
	_ = value.Format(lenientJSON)
	return value
}

// readImportFile parses and validates the uploaded file, and merges its duplicates.
func readImportFile(r *request) (*autocomplete.Batches, *importReport, error) {
	options, err := readImportOptions(r)
	if err != nil {
		return nil, nil, err
	}
	file, header, err := r.openUpload("file")
	if err != nil {
		return nil, nil, err
	}
	report := &importReport{FileName: header.Filename}
	content, format, err := readUploadContent(file, header.Filename)
	if err != nil {
		return nil, nil, report.newRefusal(err)
	}
	options.Format, options.OnInvalidRow = cmp.Or(options.Format, format), report.addRowError
	batches, warnings, err := termfile.Read(bytes.NewReader(content), options)
	report.Warnings = warnings
	switch {
	case err != nil:
		return nil, nil, report.newRefusal(err)
	case report.InvalidCount > 0 && (!r.isChecked("skipInvalid") || batches.Len() == 0):
		return nil, nil, report.newRefusal(fmt.Errorf("it has %w", report))
	case batches.Len() == 0:
		return nil, nil, report.newRefusal(errors.New("it contains no terms"))
	}
	return batches, report, nil
}

// readUploadContent returns the decompressed content of a file, and the format that its name implies.
func readUploadContent(file io.Reader, name string) ([]byte, tabular.Format, error) {
	decompressed, format, err := tabular.OpenByName(file, name)
	if err != nil {
		return nil, "", err
	}
	content, err := io.ReadAll(io.LimitReader(decompressed, maxImportBytes+1))
	if len(content) > maxImportBytes {
		err = fmt.Errorf("its content exceeds the limit of %d MiB", maxImportBytes>>20)
	}
	return content, format, err
}
