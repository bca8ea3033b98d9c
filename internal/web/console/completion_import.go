package console

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/autocomplete"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/transfer/tabular"
)

const (
	// One putTerms has at most maxChunkTerms terms and about maxChunkPayloadBytes, which keeps it within the API's limit on JSON values.
	maxChunkTerms        = 1000
	maxChunkPayloadBytes = 400 << 10

	// maxConcurrentLookups lets the lookups of an import share pipelines.
	maxConcurrentLookups = 64
)

var (
	errUnknownTerm = errors.New("text is required, because no stored term has this id")
	// errImportCanceled is a rejection, so that the second request of a double click can use the form token.
	errImportCanceled = apierror.New(apierror.BadUserInput, "Nothing was imported, because the request was canceled or timed out.")
)

// importPage is the data of the import form, and of its result.
type importPage struct {
	termSource
	Report    *importReport // nil until a file has been read
	Summary   string        // "" unless terms were written
	IsRefused bool
}

// FormatLimits describes the largest file.
func (importPage) FormatLimits() string {
	return fmt.Sprintf("%d MiB and %s rows", maxImportBytes>>20, humanize.Comma(maxImportRows))
}

func showImportForm(r *request) (view, error) {
	source, err := getTermSource(r)
	data := importPage{termSource: source, IsRefused: r.formError != nil}
	if data.IsRefused {
		data.Report, _ = errors.AsType[*importReport](r.formError.Cause)
	}
	return view{"completion_import", data}, err
}

func importTerms(r *request) (outcome, error) {
	c, err := getCollection(r)
	if err != nil {
		return outcome{}, err
	}
	batches, report, err := prepareImport(*r, c)
	if err != nil {
		return outcome{}, err
	}
	source, writtenCount := termSource{Collection: c}, 0
	for teamID, batch := range batches.All() {
		source.TeamID = teamID
		for inputs := range chunkTermInputs(batch.Changes()) {
			if err := source.putTerms(r, inputs); err != nil {
				return outcome{Location: c.buildLocation("/completion/import")}, newInterruptionError(r.presentError(err), writtenCount, batches.Len())
			}
			writtenCount += len(inputs)
		}
	}
	summary := fmt.Sprintf("%s added or updated, %s merged, %s skipped.",
		formatCount(writtenCount, "term"), formatCount(batches.MergedCount(), "duplicate"), formatCount(report.InvalidCount, "invalid row"))
	return outcome{Location: source.buildListLocation(""), view: &view{"completion_import", importPage{termSource: source, Report: report, Summary: summary}}}, nil
}

// prepareImport reads and checks the file. Unlike the writes that follow, it stops when the client disconnects.
func prepareImport(r request, c collection) (*autocomplete.Batches, *importReport, error) {
	var cancel context.CancelFunc
	r.ctx, cancel = context.WithCancel(r.ctx)
	defer cancel()
	defer context.AfterFunc(r.http.Context(), cancel)()

	batches, report, err := readImportFile(&r)
	if err == nil {
		err = checkImport(&r, c, batches, report)
	}
	if r.ctx.Err() != nil {
		return nil, nil, errImportCanceled
	}
	return batches, report, err
}

func newInterruptionError(cause *apierror.Error, writtenCount, termCount int) error {
	return apierror.New(cause.Code, "The import stopped after %d of %d terms, and is safe to repeat. %s", writtenCount, termCount, formatSentence(cause.Message))
}

// checkImport refuses the rows that putTerms would reject only after earlier calls had written others.
func checkImport(r *request, c collection, batches *autocomplete.Batches, report *importReport) error {
	var mu sync.Mutex
	var unknownLines []int
	lookups, ctx := errgroup.WithContext(r.ctx)
	lookups.SetLimit(maxConcurrentLookups)
	for teamID, batch := range batches.All() {
		// Either all terms have a team or none has, so these return before any lookup has started.
		switch source := (termSource{c, teamID}); {
		case source.NeedsTeam():
			return report.newRefusal(errors.New("each term of this collection needs a team: enter one, or add a teamId column"))
		case teamID != "" && !c.IsPartitioned():
			return report.newRefusal(errors.New("its terms have teams, and this collection does not have TEAM visibility"))
		}
		for _, change := range batch.Changes() {
			if change.Text != "" || ctx.Err() != nil {
				continue
			}
			lookups.Go(func() error {
				stored, err := termSource{c, teamID}.findTerm(r, change.ID)
				if stored == nil {
					mu.Lock()
					defer mu.Unlock()
					unknownLines = append(unknownLines, batch.GetTextlessIndex(change.ID))
				}
				return err
			})
		}
	}
	if err := lookups.Wait(); err != nil || len(unknownLines) == 0 {
		return err
	}
	slices.Sort(unknownLines)
	report = &importReport{FileName: report.FileName}
	for _, line := range unknownLines {
		report.addRowError(&tabular.Error{Line: line, Err: errUnknownTerm})
	}
	return report.newRefusal(fmt.Errorf("it has %s for an unknown term, which cannot be skipped", formatCount(len(unknownLines), "row")))
}

// termInput encodes as a TermInput. An omitted field leaves the stored one unchanged.
type termInput struct {
	ID      string         `json:"id"`
	Text    string         `json:"text,omitzero"`
	Weight  *float64       `json:"weight,omitzero"`
	Aliases []string       `json:"aliases,omitzero"`
	Payload jsontext.Value `json:"payload,omitzero"`
}

// chunkTermInputs splits changes into the arguments of consecutive calls of putTerms.
func chunkTermInputs(changes []autocomplete.TermChange) iter.Seq[[]termInput] {
	return func(yield func([]termInput) bool) {
		var chunk []termInput
		payloadBytes := 0
		for i, change := range changes {
			input := termInput{ID: change.ID, Text: change.Text, Weight: change.Weight, Aliases: change.Aliases}
			if change.Payload != "" {
				input.Payload = normalizePayload(change.Payload)
			}
			chunk, payloadBytes = append(chunk, input), payloadBytes+len(change.Payload)
			if len(chunk) == maxChunkTerms || payloadBytes >= maxChunkPayloadBytes || i == len(changes)-1 {
				if !yield(chunk) {
					return
				}
				chunk, payloadBytes = nil, 0
			}
		}
	}
}
