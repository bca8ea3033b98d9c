package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestHistoryImport_MergesByTimeRejectsRowsAndRoundTrips(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		hash, err := bcrypt.GenerateFromPassword([]byte(foyertest.Password), bcrypt.MinCost)
		require.NoError(t, err)
		server := foyertest.StartOn(t, redis.URL)
		run := func(stdin string, args ...string) string {
			return foyertest.MustRunCommand(t, stdin, append(args, "--redis-url="+redis.URL)...)
		}
		run(`{"id":"1","username":"ann","email":"ann@example.com","passwordHash":"`+string(hash)+`"}`, "accounts", "import")
		user := server.Anonymous().MustLogin("ann")
		id := user.MustExecute(`{ me { id } }`, nil).Get("me.id").String()
		server.Admin().AddTeamMembers("acme", id)
		user.MustExecute(`mutation { recordOperation(input: {documentId: "live", operation: "edit"}) { errors { code } } }`, nil)
		listDocuments := func() (ids []string) {
			for vars := (foyertest.Vars{}); ; {
				page := user.MustExecute(`query ($after: String) { me { history(first: 1, after: $after) { nodes { documentId } pageInfo { hasNextPage endCursor } } } }`, vars)
				ids, vars["after"] = append(ids, page.Strings("me.history.nodes.#.documentId")...), page.Get("me.history.pageInfo.endCursor").String()
				if !page.Get("me.history.pageInfo.hasNextPage").Bool() {
					return ids
				}
			}
		}
		file := strings.ReplaceAll(`accountId,documentId,operation,operatedAt,title,metadata,teamId
ANN,b,view,2024-02-01,"NULL","{""n"":1}",acme
ANN,c,view,2024-03-01,"\N",,
ANN,a,view,2024-01-01,=1+1,NULL,
ANN,live,view,2024-01-05,Old,,
ANN,c,view,2024-01-02,# x,,
ANN,d,view,2024-01-01,,,other
nobody,a,view,2024-01-01,,,
ANN,e,view,01/02/2024,,,
`, "ANN", id)
		for _, tc := range [][2]string{
			{"--dry-run=true", "5 valid, 3 rejected; nothing was written\n"},
			{"--dry-run=false", "3 written, 2 already stored or superseded, 3 rejected\n"},
			{"--dry-run=false", "0 written, 5 already stored or superseded, 3 rejected\n"},
		} {
			status, stdout, stderr := foyertest.RunCommand(t, file, "history", "import", tc[0], "--redis-url="+redis.URL)
			assert.Equal(t, 1, status)
			assert.Equal(t, tc[1], stdout)
			for _, pattern := range []string{`line 7: .*not a member of team "other"`, `line 8: .*nobody`, `line 9: operatedAt`} {
				assert.Regexp(t, pattern, stderr)
			}
		}
		assert.Equal(t, []string{"live", "c", "b", "a"}, listDocuments())

		expected := run("", "history", "export")
		assert.Contains(t, expected, `"operatedAt":"2024-02-01T00:00:00.000Z","title":"NULL","metadata":{"n":1},"teamId":"acme"}`)
		server.Admin().RemoveTeamMembers("acme", id)
		assert.Equal(t, []string{"live", "c", "a"}, listDocuments())
		server.Admin().AddTeamMembers("acme", id)
		run(expected, "history", "import")
		for _, name := range []string{"a.csv", "b.tsv", "c.jsonl.gz"} {
			path := filepath.Join(t.TempDir(), name)
			run("", "history", "export", path)
			user.MustExecute(`mutation { clearHistory { errors { code } } }`, nil)
			run("", "history", "import", path)
			assert.Equal(t, expected, run("", "history", "export"), name)
		}
	})
}
