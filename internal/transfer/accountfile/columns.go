package accountfile

import (
	"slices"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

// newColumns returns a column for each of names. The columns accept nested JSON.
func newColumns(names ...string) (columns []tabular.Column) {
	for _, name := range names {
		columns = append(columns, tabular.Column{Names: []string{name}, AllowNested: true})
	}
	return columns
}

// allowNulls makes columns read a database's NULL markers as empty, except in a username, which may be "null".
func allowNulls(columns []tabular.Column) {
	for i := range columns {
		isUsername := columns[i].Names[0] == usernameColumn
		columns[i].Nullable, columns[i].PreserveSpace = !isUsername, isUsername
	}
}

// nullUsername is the only marker of a missing username. An export escapes that name with a leading space.
const nullUsername = `\N`

// indexColumns returns the primary name of each column by its normalized form.
func indexColumns(columns []tabular.Column) map[string]string {
	names := map[string]string{}
	for _, column := range columns {
		names[tabular.NormalizeName(column.Names[0])] = column.Names[0]
	}
	return names
}

// hasAnyName reports whether names contains one of candidates, comparing their normalized forms.
func hasAnyName(names []string, candidates ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.ContainsFunc(candidates, func(candidate string) bool { return tabular.NormalizeName(candidate) == tabular.NormalizeName(name) })
	})
}
