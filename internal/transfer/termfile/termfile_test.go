package termfile

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/transfer/tabular"
)

// For any input, Read returns either at most one term per line, or an error of a row or of the file.
func FuzzRead_ReturnsTermsOrTypedError(f *testing.F) {
	for _, seed := range []string{
		"term\nweight\n", "a\t1\r\n\r\nb\t\r\n", "Title\n\nText;Weight\n\"a;b\";2\n", "\xff\xfea\x00\t\x001\x00",
		`{"text":"a","aliases":["b"],"payload":{"c":1}}`, "text,teamId\na,1\na,2\nb,", "sep=|\ntext|id\na|1", "\"open\t1", "a\t1\nb\t2\nTotal\t3",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []tabular.Format{"", tabular.Lines, tabular.TSV, tabular.CSV, tabular.JSONL} {
			batch, _, err := Read(strings.NewReader(text), Options{Format: format})
			if err != nil {
				_, isRowError := errors.AsType[*tabular.Error](err)
				_, isFileError := errors.AsType[*tabular.FileError](err)
				require.True(t, isRowError || isFileError, "untyped error: %v", err)
				continue
			}
			require.LessOrEqual(t, batch.Len()+batch.MergedCount(), 1+strings.Count(text, "\n")+strings.Count(text, "\r"))
		}
	})
}

func TestRead_RejectsRowsWhoseTeamIsEmptyOrInUnknownColumn(t *testing.T) {
	const advice = " appears to name a team: rename it to teamId, pass --team, or remove it if the terms are not private"
	for content, expectedError := range map[string]string{
		"text,teamId\nSecret,\n":                                 "line 2: teamId is empty",
		"text,teamId\nSecret,\nPlan,acme\nPlot,acme\nMemo\n":     "line 2: teamId is empty\nline 5: teamId is empty",
		"Title\n\n\"Text\";\"Team ID\"\n;\nSecret;\n":            "line 5: teamId is empty",
		"text\tteam\nSecret\t\n":                                 "line 2: teamId is empty",
		`{"text":"Secret","teamId":null}`:                        "line 1: teamId is empty",
		`{"text":"Secret"}` + "\n" + `{"text":"b","team_id":""}`: "line 2: teamId is empty",
		"text,workspaceId\nSecret,acme\n":                        `unknown column "workspaceId"` + advice,
		"text\torganization_id\nSecret\t\n":                      `unknown column "organization_id"` + advice,
		`{"text":"a"}` + "\n" + `{"text":"b","teamIds":["x"]}`:   `unknown column "teamIds"` + advice,
	} {
		_, _, err := Read(strings.NewReader(content), Options{})
		require.EqualError(t, err, expectedError, content)
		_, _, err = Read(strings.NewReader(content), Options{TeamID: "acme"})
		require.NoError(t, err, "with --team: %s", content)
	}
}

func TestRead_AcceptsTeamWordsThatHideNoTeam(t *testing.T) {
	for _, content := range []string{
		"team\nworkspace\n",
		"text,team\na,acme\nb,other\n",
		"text,workspaceName,teamId\na,Acme,acme\nb,Acme,acme\n",
		"Team\n\ntext,steam,teamSize\nteam,x,y\nb,x,y\n",
		`{"text":"team","payload":{"teamId":"x"}}` + "\n" + `{"text":"b"}`,
	} {
		batch, _, err := Read(strings.NewReader(content), Options{})
		require.NoError(t, err, content)
		require.Equal(t, 2, batch.Len(), content)
	}
}
