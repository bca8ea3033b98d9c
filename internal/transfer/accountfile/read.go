// Package accountfile reads and writes files of accounts: Foyer's own plain files, and the exports of other systems.
package accountfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/transfer/tabular"
)

// Options configures [Read].
type Options struct {
	// These four are as in tabular.Options.
	Format    tabular.Format
	Encoding  string
	Delimiter byte
	Mapping   []string
	// Source is the value of --from: "django", "supabase", "auth0", "keycloak", "firebase", or "" for a plain file.
	Source string
	// HashConfig is the content of the file named by --hash-config.
	HashConfig string
	// Warn, if not nil, receives each message about content that was left out and belongs to no record.
	Warn func(message string)
	// CountOmittedFactors, if not nil, receives the number of those messages that are about a second factor.
	CountOmittedFactors func(count int)
}

// A layout maps the rows of one source's files to records.
type layout struct {
	columns []tabular.Column // besides stateColumns and totpSecretColumn
	// requiredColumns lists groups of columns. A file must have at least one column of each group.
	requiredColumns [][]string
	// banColumn is the source's column for disabled users, if its export can omit that.
	banColumn  string
	isDocument bool     // whether a JSON file is an object with the array "users"
	csvHeader  []string // the header that the source's CSV files lack
	// parseRow fills r.record except for its state, and reports whether the row is a user.
	parseRow func(r *row) (isUser bool)
}

var layoutConstructors = map[string]func(Options) (layout, error){
	"":         newPlainLayout,
	"auth0":    newAuth0Layout,
	"django":   newDjangoLayout,
	"firebase": newFirebaseLayout,
	"keycloak": newKeycloakLayout,
	"supabase": newSupabaseLayout,
}

// maxPendingRecords is the number of records in which every required column must occur. The
// objects of a JSON file need not all have the same keys, so the first does not suffice.
const maxPendingRecords = 100

// Read streams the accounts of a file. The result can be iterated once. If the file belongs to
// another source or lacks a required column, it yields an error before any record.
func Read(input io.Reader, options Options) account.Records {
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	return func(yield func(account.Record, error) bool) {
		if err := readRecords(input, options, yield); err != nil && !errors.Is(err, errStopped) {
			yield(account.Record{}, err)
		}
	}
}

func readRecords(input io.Reader, options Options, yield func(account.Record, error) bool) error {
	l, err := newLayout(options)
	if err != nil {
		return err
	}
	missingColumns := slices.Clone(l.requiredColumns)
	var pending []account.Record
	flushPending := func() error {
		for _, record := range pending {
			if !yield(record, nil) {
				return errStopped
			}
		}
		pending = pending[:0]
		return nil
	}
	var hasRows, hasUsers, hasBanColumn bool
	err = readRows(input, l, options, func(r *row) error {
		if r.cells != nil {
			hasRows, hasBanColumn = true, hasBanColumn || r.has(l.banColumn)
			missingColumns = slices.DeleteFunc(missingColumns, func(group []string) bool { return r.lookUp(group...) != nil })
			if !l.buildRecord(r, options) {
				return nil
			}
		}
		hasUsers, pending = true, append(pending, r.record)
		if hasRows && len(missingColumns) > 0 {
			if len(pending) < maxPendingRecords {
				return nil
			}
			return l.newMissingColumnError(missingColumns[0])
		}
		return flushPending()
	})
	switch {
	case err != nil:
		return err
	case hasRows && len(missingColumns) > 0:
		return l.newMissingColumnError(missingColumns[0])
	case !hasUsers && options.Source != "":
		return errors.New("the file has no users")
	case hasRows && l.banColumn != "" && !hasBanColumn:
		options.Warn(fmt.Sprintf("no user has the field %s: if any are disabled at the source, export that field and import it with --update", l.banColumn))
	}
	return flushPending() // A row that is not a user may have supplied the last missing column.
}

func newLayout(options Options) (layout, error) {
	construct, ok := layoutConstructors[options.Source]
	if !ok {
		return layout{}, fmt.Errorf("unknown source %q", options.Source)
	}
	if options.HashConfig != "" && options.Source != "firebase" {
		return layout{}, errors.New("--hash-config needs --from firebase")
	}
	l, err := construct(options)
	l.columns = slices.Concat(l.columns, stateColumns, newColumns(totpSecretColumn))
	allowNulls(l.columns)
	return l, err
}

// buildRecord fills r.record, and reports whether the row is a user.
func (l layout) buildRecord(r *row, options Options) (isUser bool) {
	if !l.parseRow(r) {
		for _, warning := range r.record.Warnings {
			options.Warn(fmt.Sprintf("line %d: %s", r.record.Line, warning))
		}
		if options.CountOmittedFactors != nil {
			options.CountOmittedFactors(r.record.OmittedFactorCount)
		}
		return false
	}
	r.record.Source = cmp.Or(options.Source, r.record.Source)
	if r.setState(); r.record.IsDeleted && r.record.ID != "" {
		// A source may overwrite the values of a deleted user with invalid ones.
		r.record.Err, r.record.Warnings = nil, nil
		r.setID(r.record.ID)
	}
	return true
}

func (l layout) newMissingColumnError(group []string) error {
	var names []string
	for _, column := range l.columns {
		if slices.Contains(group, column.Names[0]) {
			names = append(names, column.Names...)
		}
	}
	return fmt.Errorf("the file has no column named %s", strings.Join(names, " or "))
}
