package termfile

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/autocomplete"
	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/transfer/tabular"
)

// Write writes the terms of collection in a form that round-trips through [Read]. It writes the base weights only:
// popularity scores remain in Redis, so including them would count them twice after an import.
func Write(w io.Writer, format tabular.Format, collection autocomplete.ExportedCollection) error {
	terms := collection.Terms
	if format == tabular.JSONL {
		return tabular.WriteJSONL(w, tabular.IterateSlice(terms), func(t autocomplete.ExportedTerm) jsonTerm {
			return jsonTerm{t.Text, t.Weight, getExplicitID(t), t.Aliases, json.RawMessage(t.Payload), t.TeamID}
		})
	}
	columnCount := weightColumn + 1
	if slices.ContainsFunc(terms, func(t autocomplete.ExportedTerm) bool {
		return t.Aliases != nil || t.Payload != "" || getExplicitID(t) != ""
	}) {
		columnCount = payloadColumn + 1
	}
	if collection.IsPartitioned || len(terms) > 0 && terms[0].TeamID != "" { // The visibility may have changed during the export.
		columnCount = teamColumn + 1
	}
	return tabular.Write(w, format, columns[:columnCount], tabular.IterateSlice(terms), func(t autocomplete.ExportedTerm) []string {
		return []string{t.Text, formatWeight(t.Weight), getExplicitID(t), formatAliases(t.Aliases), t.Payload, t.TeamID}
	})
}

// hasExportLayout reports whether file has a delimiter and a header that [Write] produces.
func hasExportLayout(file *tabular.File) bool {
	names := file.ColumnNames()
	return (file.Delimiter() == '\t' || file.Delimiter() == ',') && len(names) <= len(columns) &&
		slices.EqualFunc(names, columns[:max(len(names), weightColumn+1)], func(name string, column tabular.Column) bool { return name == column.Names[0] })
}

type jsonTerm struct {
	Text    string          `json:"text"`
	Weight  float64         `json:"weight"`
	ID      string          `json:"id,omitempty"`
	Aliases []string        `json:"aliases,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
	TeamID  string          `json:"teamId,omitempty"`
}

// getExplicitID returns t.ID, or "" if it is the default ID for t.Text.
func getExplicitID(t autocomplete.ExportedTerm) string {
	if t.ID == fold.DeriveTermID(t.Text) {
		return ""
	}
	return t.ID
}

// formatAliases joins aliases with "|", which is easier to edit, if that round-trips. Otherwise it
// returns a JSON array.
func formatAliases(aliases []string) string {
	joined := strings.Join(aliases, "|")
	if parsed, _ := parseAliases(joined); slices.Equal(parsed, aliases) {
		return joined
	}
	encoded, _ := json.Marshal(aliases) // cannot fail for []string
	return string(encoded)
}
