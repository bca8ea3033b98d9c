// Package termfile imports and exports autocomplete terms in the formats of package tabular.
package termfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/foyer/foyer/internal/autocomplete"
	"github.com/foyer/foyer/internal/transfer/tabular"
	"github.com/foyer/foyer/store"
)

// maxErrors is the maximum number of row errors that Read reports.
const maxErrors = 10

// Options configures [Read].
type Options struct {
	tabular.Options  // Read sets its Columns and AllowHeaderless.
	DecimalSeparator DecimalSeparator
	TeamID           string // if not "", the team of every term
	MaxRows          int    // if not 0, a file with more rows is an error
	// CheckPayload, if not nil, receives each payload that is a JSON object. Its error makes the row invalid.
	CheckPayload func(payload string) error
	// OnInvalidRow, if not nil, receives the error of each invalid row, which is then skipped.
	OnInvalidRow func(*tabular.Error)
}

// A reader converts the rows of one file to terms.
type reader struct {
	file         *tabular.File
	teamID       string
	batch        *autocomplete.Batches
	weights      weightParser
	totals       totalsRowDetector
	checkPayload func(string) error // may be nil
	// hasRowWithoutTeam is set by a JSON row that precedes the first teamId key.
	hasRowWithoutTeam bool
	unsplit           *unsplitColumnDetector // nil if a header or a flag determines the columns
}

// Read parses and validates a whole file. The index of each term in batch is its line number.
// warnings describes the parts of the file that were skipped or ambiguous.
func Read(input io.Reader, options Options) (batch *autocomplete.Batches, warnings []string, err error) {
	options.Columns, options.AllowHeaderless = columns, true
	file, err := tabular.Read(input, options.Options)
	if err != nil {
		return nil, nil, err
	}
	r := reader{file: file, teamID: options.TeamID, checkPayload: options.CheckPayload, batch: autocomplete.NewBatches(0), weights: weightParser{separator: options.DecimalSeparator, mayBeExport: hasExportLayout(file)}}
	if format := file.Format(); format != tabular.Lines && format != tabular.JSONL && options.Mapping == nil && file.ColumnNames() == nil {
		r.unsplit = &unsplitColumnDetector{format: format, isSpaceDelimited: options.Delimiter == ' '}
	}
	var errs []error
	rowCount := 0
	for row, err := range file.Rows() {
		if rowCount++; options.MaxRows > 0 && rowCount > options.MaxRows {
			return nil, nil, tabular.FileErrorf(0, "the file has more than the limit of %d rows", options.MaxRows)
		}
		if err == nil {
			err = r.addRow(row)
		}
		rowErr, isRowError := errors.AsType[*tabular.Error](err)
		switch {
		case err == nil:
		case !isRowError:
			return nil, nil, err
		case options.OnInvalidRow != nil:
			options.OnInvalidRow(rowErr)
		default:
			errs = append(errs, err)
		}
		if len(errs) > maxErrors {
			errs[maxErrors] = errors.New("further errors omitted")
			break
		}
	}
	// An error in the columns explains those of the rows. The other checks need every row.
	err = cmp.Or(checkColumns(file, options), errors.Join(errs...), r.weights.validate(), r.totals.validate())
	if err == nil && r.unsplit != nil {
		err = r.unsplit.validate()
	}
	if err == nil && r.hasRowWithoutTeam && file.HasColumn(teamColumn) { // Skipping the others would make these terms shared.
		err = tabular.FileErrorf(0, "teamId must be given for every term or for none")
	}
	if err != nil {
		return nil, nil, err
	}
	return r.batch, file.Warnings(), nil
}

// WithLineNumber converts an [*autocomplete.TermError] for a batch from [Read] to a
// [*tabular.Error]. It returns any other error unchanged.
func WithLineNumber(err error) error {
	if termErr, ok := errors.AsType[*autocomplete.TermError](err); ok {
		return &tabular.Error{Line: termErr.Index, Err: termErr.Err}
	}
	return err
}

func (r *reader) addRow(row tabular.Row) error {
	teamID := cmp.Or(row.Cells[teamColumn], r.teamID)
	if teamID == "" && r.file.HasColumn(teamColumn) {
		return tabular.Errorf(row.Line, "teamId is empty")
	}
	r.hasRowWithoutTeam = r.hasRowWithoutTeam || teamID == ""
	if r.teamID != "" && teamID != r.teamID {
		return tabular.Errorf(row.Line, "teamId %.128q differs from --team %q", teamID, r.teamID)
	}
	weight, weightErr := r.weights.parse(row.Line, row.Cells[weightColumn], row.IsNumber[weightColumn])
	aliases, aliasesErr := parseAliases(row.Cells[aliasesColumn])
	payload, payloadErr := r.parsePayload(row.Cells[payloadColumn])
	if err := cmp.Or(weightErr, aliasesErr, payloadErr); err != nil {
		return &tabular.Error{Line: row.Line, Err: err}
	}
	r.totals.observeRow(row, weight)
	if r.unsplit != nil {
		r.unsplit.observeRow(row)
	}
	term := autocomplete.Term{Weight: weight, Aliases: aliases, Payload: payload}
	if text := &row.Cells[textColumn]; *text != "" {
		term.Text = text
	}
	if id := &row.Cells[idColumn]; *id != "" {
		term.ID = id
	}
	return WithLineNumber(r.batch.Add(row.Line, teamID, term))
}

func parseAliases(cell string) (aliases []string, err error) {
	if strings.HasPrefix(cell, "[") {
		if json.Unmarshal([]byte(cell), &aliases) != nil {
			return nil, errors.New(`aliases must be a JSON array of strings, or separated by "|"`)
		}
		return aliases, nil
	}
	for alias := range strings.SplitSeq(cell, "|") {
		if strings.TrimSpace(alias) != "" {
			aliases = append(aliases, alias)
		}
	}
	return aliases, nil
}

func (r *reader) parsePayload(cell string) (string, error) {
	if cell == store.NoPayload {
		return cell, nil
	}
	payload, err := tabular.ParseJSONObject("payload", cell)
	if payload != "" && r.checkPayload != nil {
		err = r.checkPayload(payload)
	}
	return payload, err
}
