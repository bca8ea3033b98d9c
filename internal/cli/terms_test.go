package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// writeTempFile writes content to a file called name in a temporary directory, and returns its path.
func writeTempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// getPopularTerms returns the texts of the default collection in descending order of weight.
func getPopularTerms(server *foyertest.Server) []string {
	server.WaitForIndexSync()
	return server.Anonymous().MustExecute(`{ popular { text } }`, nil).Strings("popular.#.text")
}

func TestTerms_ImportReplaceAndPruneApplyToRunningServer(t *testing.T) {
	t.Parallel()
	server := foyertest.StartOn(t, "", "--terms="+writeTempFile(t, "seed.txt", "seed\n"))
	dataDirFlag := "--data-dir=" + server.DataDir
	assert.Equal(t, []string{"seed"}, getPopularTerms(server))

	assert.Equal(t, "default: 2 added, 1 updated, 1 merged\n", foyertest.MustRunCommand(t, "term\t5\nweight\t3\nseed\t1\nTERM\t9\n", "terms", "import", dataDirFlag))
	assert.Equal(t, []string{"TERM", "weight", "seed"}, getPopularTerms(server))
	assert.Equal(t, "default: 1 added, 1 updated, 0 merged, 2 removed\n", foyertest.MustRunCommand(t, "seed\t2\nnew\t4\n", "terms", "import", "--replace", dataDirFlag))
	assert.Equal(t, "default: 1 would be removed\n", foyertest.MustRunCommand(t, "", "terms", "prune", "--below=4", "--dry-run", dataDirFlag))
	assert.Equal(t, []string{"new", "seed"}, getPopularTerms(server))
	foyertest.MustRunCommand(t, "", "terms", "prune", "--below=4", dataDirFlag)
	assert.Equal(t, []string{"new"}, getPopularTerms(server))

	server.Stop()
	assert.Equal(t, "text\tweight\nnew\t4\n", foyertest.MustRunCommand(t, "", "terms", "export", dataDirFlag))
	assert.Equal(t, []string{"new"}, getPopularTerms(foyertest.StartOn(t, "", dataDirFlag, "--terms="+writeTempFile(t, "seed.txt", "seed\n"))))
}

func TestTermsImport_InvalidFileWritesNothing(t *testing.T) {
	t.Parallel()
	redis := foyertest.NewRedis(t)
	for content, expectedError := range map[string]string{
		"valid\t1\ninvalid\t-1\n":           "line 2: weight",
		"valid\t1\ninvalid\tNaN\n":          "line 2: weight",
		"valid\t1\ninvalid\t1,234\n":        "line 2: weight",
		"valid\t1\n\n\xd6\xd8\xc7\xec\t1\n": "line 3: bytes that are not UTF-8",
		"id\tweight\nunknown\t1\n":          "line 2: text",
	} {
		status, _, stderr := foyertest.RunCommand(t, content, "terms", "import", "--redis-url="+redis.URL)
		assert.Equal(t, 1, status)
		assert.Contains(t, stderr, expectedError)
	}
	assert.Empty(t, redis.ListKeys("*:terms:*"))
	foyertest.MustRunCommand(t, "\xd6\xd8\xc7\xec\t1\n", "terms", "import", "--encoding=GB18030", "--redis-url="+redis.URL)
	assert.Contains(t, foyertest.MustRunCommand(t, "", "terms", "export", "--redis-url="+redis.URL), "重庆\t1")
}

func TestTermsExport_RoundTripsInEveryFormat(t *testing.T) {
	t.Parallel()
	redisFlag := "--redis-url=" + foyertest.NewRedis(t).URL
	const jsonLines = `{"text":"=1+1","weight":23000000000}
{"text":"say \"hi\", 重庆; ok","weight":0.5,"id":"007","aliases":["a|b","-c"],"payload":{"n":9007199254740993}}
{"text":"text","weight":0}
`
	foyertest.MustRunCommand(t, jsonLines, "terms", "import", redisFlag)
	for _, fileName := range []string{"a.tsv", "b.csv", "c.jsonl", "d.csv.gz"} {
		path := filepath.Join(t.TempDir(), fileName)
		foyertest.MustRunCommand(t, "", "terms", "export", path, redisFlag)
		foyertest.MustRunCommand(t, "", "terms", "import", path, "--collection="+fileName, redisFlag)
		assert.Equal(t, jsonLines, foyertest.MustRunCommand(t, "", "terms", "export", "--format=jsonl", "--collection="+fileName, redisFlag), fileName)
	}
	assert.Contains(t, foyertest.MustRunCommand(t, "", "terms", "export", "--format=csv", redisFlag), "\n'=1+1,", "CSV export must escape formulas")
}
