package historyfile

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

// For any input, each result is an error of a row or of the file, or a row whose line number
// increases, whose team is not empty, and whose metadata is a JSON object.
func FuzzRead_YieldsValidRowsOrTypedErrors(f *testing.F) {
	for _, seed := range []string{
		"accountId,documentId,operation,operatedAt,title,metadata,teamId\n1,d,view,2024-05-17 09:30:00,Plan,\"{\"\"a\"\":1}\",acme\n1,e,view,1715938200,NULL,,\n",
		"userId\tdocId\taction\ttime\tworkspaceId\n1\td\tview\tyesterday\tacme\n", "accountId;title\n1;\"open",
		`[{"accountId":1,"operatedAt":1715938200000,"metadata":{"a":[]},"teamId":""},{"metadata":[1]},2]`, "\xff\xfea\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		requireTypedError := func(err error) {
			_, isRowError := errors.AsType[*tabular.Error](err)
			_, isFileError := errors.AsType[*tabular.FileError](err)
			require.True(t, isRowError || isFileError, "untyped error: %v", err)
		}
		for _, format := range []tabular.Format{"", tabular.TSV, tabular.CSV, tabular.JSONL} {
			file, err := Read(strings.NewReader(text), tabular.Options{Format: format})
			if err != nil {
				requireTypedError(err)
				continue
			}
			previousLine := 0
			for row, err := range file.Rows() {
				if err != nil {
					requireTypedError(err)
					continue
				}
				require.Greater(t, row.Line, previousLine)
				previousLine = row.Line
				require.NotEqual(t, new(""), row.TeamID)
				if metadata := row.Metadata.Value; metadata != nil {
					require.True(t, json.Valid([]byte(*metadata)) && strings.HasPrefix(*metadata, "{"), "metadata %q", *metadata)
				}
			}
		}
	})
}
