package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestTerms_ErrorsNameTeamFlagAndEmptyInput(t *testing.T) {
	t.Parallel()
	urlFlag := "--redis-url=" + foyertest.NewRedis(t).URL
	foyertest.MustRunCommand(t, "Plan\n", "terms", "import", "--collection=docs", "--team=acme", urlFlag)
	for _, c := range []struct{ stdin, args, expectedError string }{
		{"text,weight\n", "import --collection=docs --team=acme --replace", "the input contains no terms"},
		{"Plan\n", "import --team=acme", "--team must be omitted"},
		{"", "export --team=acme", "--team must be omitted"},
		{"", "prune --below=1 --team=acme", "--team must be omitted"},
		{"text,team\nPlan,acme\n", "import", "teamId must be omitted"},
	} {
		status, _, stderr := foyertest.RunCommand(t, c.stdin, append(strings.Fields("terms "+c.args), urlFlag)...)
		assert.NotZero(t, status, c.args)
		assert.Contains(t, stderr, c.expectedError, c.args)
	}
}

func TestTermsExport_EmptyTeamCollectionHasTeamColumn(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	server.Admin().MustMutate("", `configureCollection(input: {name: "docs", visibility: TEAM})`, nil)
	exported := foyertest.MustRunCommand(t, "", "terms", "export", "--collection=docs", "--redis-url="+server.Redis.URL)
	assert.Equal(t, "text\tweight\tid\taliases\tpayload\tteamId\n", exported)
}
