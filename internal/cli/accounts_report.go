package cli

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/transfer/tabular"
)

var reportColumns = []tabular.Column{
	{Names: []string{"line"}}, {Names: []string{"verdict"}}, {Names: []string{"id"}},
	{Names: []string{"username"}}, {Names: []string{"email"}}, {Names: []string{"reason"}},
}

// importReport presents the results of an account import.
type importReport struct {
	env      Env
	input    inputFile
	isUpdate bool

	counts                 map[account.Verdict]int
	refusedMembershipCount int
	omittedFactorCount     int
}

// consumeResults counts results, and prints their messages. Unless reportPath is "", it also writes
// those results to that file, even if the import stops. It returns the error that ends results.
func (r *importReport) consumeResults(results iter.Seq2[account.ImportResult, error], reportPath string) error {
	var importErr error
	var reportedCount int
	reportedResults := func(yield func(account.ImportResult, error) bool) {
		bar := newProgressBar(r.env, "Importing", unknownTotal)
		defer func() { _ = bar.Clear() }()
		for result, err := range results {
			if importErr = err; err != nil {
				return
			}
			r.counts[result.Verdict]++
			r.refusedMembershipCount += result.RefusedMembershipCount
			r.omittedFactorCount += result.OmittedFactorCount
			if _ = bar.Add(1); len(result.Messages) == 0 {
				continue
			}
			_ = bar.Clear()
			for _, message := range result.Messages {
				fmt.Fprintf(r.env.Stderr, "%s: line %d: %s\n", r.input, result.Line, message)
			}
			if reportedCount++; !yield(result, nil) {
				return
			}
		}
	}
	if reportPath == "" {
		reportedResults(func(account.ImportResult, error) bool { return true })
		return importErr
	}
	writeErr := outputFile{File: reportPath, Format: tabular.CSV}.write(r.env, tabular.CSV, func(w io.Writer, format tabular.Format) (int, error) {
		err := tabular.Write(w, format, reportColumns, reportedResults, encodeReportRow)
		return reportedCount, err
	})
	return cmp.Or(importErr, writeErr)
}

func encodeReportRow(result account.ImportResult) []string {
	return []string{
		strconv.Itoa(result.Line), string(result.Verdict),
		redactHash(result.ID), redactHash(result.Username), redactHash(result.Email), strings.Join(result.Messages, "; "),
	}
}

// redactHash returns "" if cell could be a password hash, as it is in a misaligned row.
func redactHash(cell string) string {
	const maxNameLength = 64 // Only an email can be longer, and no hash contains "@".
	if strings.Contains(cell, "$") || utf8.RuneCountInString(cell) > maxNameLength && !strings.Contains(cell, "@") {
		return ""
	}
	return cell
}

func (r *importReport) formatSummary() string {
	summary := fmt.Sprintf("%d added, ", r.counts[account.Added])
	if r.isUpdate {
		summary += fmt.Sprintf("%d updated, ", r.counts[account.Updated])
	}
	summary += fmt.Sprintf("%d already there, %d refused", r.counts[account.Unchanged], r.counts[account.Refused])
	if count := r.counts[account.Deleted]; count > 0 {
		summary += fmt.Sprintf("; %d left out as deleted", count)
	}
	if r.refusedMembershipCount > 0 {
		summary += fmt.Sprintf("; %d memberships refused", r.refusedMembershipCount)
	}
	if r.omittedFactorCount > 0 {
		summary += fmt.Sprintf("; %d sign-in factors not imported", r.omittedFactorCount)
	}
	return summary
}
