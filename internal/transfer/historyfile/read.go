// Package historyfile reads and writes files of history entries, in the formats of package tabular.
package historyfile

import (
	"cmp"
	"io"
	"iter"

	"github.com/foyer/foyer/internal/history"
	"github.com/foyer/foyer/internal/transfer/tabular"
)

// Indexes into columns. Those before titleColumn are required.
const (
	accountColumn = iota
	documentColumn
	operationColumn
	timeColumn
	titleColumn
	metadataColumn
	teamColumn
)

var columns = []tabular.Column{
	accountColumn:   {Names: []string{"accountId"}, FallbackNames: []string{"userId"}},
	documentColumn:  {Names: []string{"documentId"}, FallbackNames: []string{"docId"}, Nullable: true, PreserveSpace: true},
	operationColumn: {Names: []string{"operation"}, FallbackNames: []string{"action"}, Nullable: true, PreserveSpace: true},
	timeColumn:      {Names: []string{"operatedAt"}, FallbackNames: []string{"timestamp", "time", "createdAt", "updatedAt"}, Nullable: true},
	titleColumn:     {Names: []string{"title"}, Nullable: true, PreserveSpace: true},
	metadataColumn:  {Names: []string{"metadata"}, Nullable: true, AllowNested: true},
	teamColumn:      {Names: []string{"teamId", "team"}, Nullable: true},
}

// File is an open history file.
type File struct{ table *tabular.File }

// Read detects the layout of r. It sets options.Columns. The caller must iterate over [File.Rows].
func Read(r io.Reader, options tabular.Options) (File, error) {
	options.Columns = columns
	table, err := tabular.Read(r, options)
	return File{table}, err
}

// Warnings is [tabular.File.Warnings].
func (f File) Warnings() []string { return f.table.Warnings() }

// Rows yields each row, with the errors of [tabular.File.Rows]. It does not apply the history's own limits.
func (f File) Rows() iter.Seq2[history.Row, error] {
	return func(yield func(history.Row, error) bool) {
		if err := f.checkHeader(); err != nil {
			f.table.Close()
			yield(history.Row{}, err)
			return
		}
		for cells, err := range f.table.Rows() {
			var row history.Row
			if err == nil {
				row, err = f.parseRow(cells)
			}
			if !yield(row, err) {
				return
			}
		}
		if !f.table.HasColumn(teamColumn) {
			if name, ok := f.table.FindUnknownTeamName(); ok {
				yield(history.Row{}, tabular.FileErrorf(0, "unknown column %.40q appears to name a team: pass --columns %q, or remove it if the entries are not private", name, "teamId="+name))
			}
		}
	}
}

// checkHeader reports a missing column of a table once, and not in every row.
func (f File) checkHeader() error {
	for column := range titleColumn {
		if name := columns[column].Names[0]; len(f.table.ColumnNames()) > 0 && !f.table.HasColumn(column) {
			return tabular.FileErrorf(0, "the header has no column %s: rename the column, or pass --columns %[1]s=NAME", name)
		}
	}
	return nil
}

func (f File) parseRow(cells tabular.Row) (history.Row, error) {
	operatedAt, timeErr := tabular.ParseTime("operatedAt", cells.Cells[timeColumn])
	metadata, metadataErr := tabular.ParseJSONObject("metadata", cells.Cells[metadataColumn])
	if err := cmp.Or(timeErr, metadataErr); err != nil {
		return history.Row{}, &tabular.Error{Line: cells.Line, Err: err}
	}
	// Only JSON distinguishes an empty title from an omitted one.
	allowEmptyTitle := f.table.Format() == tabular.JSONL && cells.States[titleColumn] == tabular.Present
	row := history.Row{
		Line: cells.Line, AccountID: cells.Cells[accountColumn], OperatedAt: operatedAt,
		Operation: history.Operation{
			DocumentID: cells.Cells[documentColumn], Operation: cells.Cells[operationColumn],
			Title:    toUpdate(cells.Cells[titleColumn], cells.States[titleColumn], allowEmptyTitle),
			Metadata: toUpdate(metadata, cells.States[metadataColumn], false),
		},
	}
	if teamID := cells.Cells[teamColumn]; teamID != "" {
		row.TeamID = &teamID
	}
	return row, nil
}

func toUpdate(text string, state tabular.CellState, allowEmpty bool) history.OptionalUpdate {
	if text == "" && !allowEmpty {
		return history.OptionalUpdate{IsSet: state == tabular.Null}
	}
	return history.OptionalUpdate{IsSet: true, Value: &text}
}
