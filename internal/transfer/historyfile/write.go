package historyfile

import (
	"encoding/json"
	"io"
	"iter"

	"github.com/foyer/foyer/internal/history"
	"github.com/foyer/foyer/internal/transfer/tabular"
)

type jsonEntry struct {
	AccountID  string          `json:"accountId"`
	DocumentID string          `json:"documentId"`
	Operation  string          `json:"operation"`
	OperatedAt string          `json:"operatedAt"`
	Title      *string         `json:"title,omitempty"`
	Metadata   json.RawMessage `json:"metadata,omitempty"`
	TeamID     string          `json:"teamId,omitempty"`
}

// Write streams entries in a form that round-trips through [Read], and returns their number.
func Write(w io.Writer, format tabular.Format, entries iter.Seq2[history.AccountEntry, error]) (rowCount int, err error) {
	toObject := func(e history.AccountEntry) jsonEntry {
		rowCount++
		operatedAt := tabular.FormatTime(e.OperatedAt)
		return jsonEntry{e.AccountID, e.DocumentID, e.Operation, operatedAt, e.Title, json.RawMessage(getText(e.Metadata)), e.TeamID}
	}
	if format == tabular.JSONL {
		err = tabular.WriteJSONL(w, entries, toObject)
		return rowCount, err
	}
	err = tabular.Write(w, format, columns, entries, func(entry history.AccountEntry) []string {
		e := toObject(entry)
		return []string{e.AccountID, e.DocumentID, e.Operation, e.OperatedAt, getText(e.Title), string(e.Metadata), e.TeamID}
	})
	return rowCount, err
}

func getText(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
