package cli_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// generateAccountFile returns a CSV file whose values come from small sets, so that its rows conflict often.
func generateAccountFile(random *rand.Rand, hash string) string {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	lines := []string{"id,username,email,passwordHash,emailVerified,disabled,deleted,displayName,roles,appMetadata,teamMemberships"}
	for range 30 {
		lines = append(lines, strings.Join([]string{
			fmt.Sprintf(pick("%.0s", "%s", "%s", "x|%s"), fmt.Sprint(random.IntN(12))),
			fmt.Sprintf(pick("%.0s", "ann%s", "ANN%s", "ann%s@corp", "Ann%s@corp", "%s"), fmt.Sprint(random.IntN(6))),
			fmt.Sprintf(pick("%.0s", "a%s@example.com", "A%s@example.com"), fmt.Sprint(random.IntN(20))),
			pick("", hash), pick("t", "f"), pick("t", "f"), pick("t", "f", "f", "f", "f", "f"),
			pick("", `"NULL"`, "# x", "=小明"), pick("", "admin", `"a,b"`), pick("", `"{""n"":9007199254740993}"`),
			pick("", "", "", `"[{""teamId"":""acme"",""role"":""owner""}]"`),
		}, ","))
	}
	return strings.Join(lines, "\n")
}

func TestAccountsImport_DryRunEqualsRealRun(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		random, hash := rand.New(rand.NewPCG(1, 2)), generateBcryptHash(t, "short")
		var summaries string
		for i := range 16 {
			flags := []string{"--redis-url=" + redis.URL, fmt.Sprint("--update=", i%4 != 0), fmt.Sprint("--source=s", i/8)}
			summary, _ := importAfterDryRun(t, t, generateAccountFile(random, hash), flags...)
			summaries += summary
		}
		for _, verdict := range []string{"added", "updated", "already there", "refused", "left out"} {
			require.Regexp(t, `[1-9]\d* `+verdict, summaries, "the files must cover every verdict")
		}
	})
}

func TestAccountsExport_ImportOfExportIsIdentity(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		random, hash, sourceFlag := rand.New(rand.NewPCG(3, 4)), generateBcryptHash(t, "short"), "--redis-url="+redis.URL
		for _, source := range []string{"", "a", "b"} {
			foyertest.RunCommand(t, generateAccountFile(random, hash), "accounts", "import", "--source="+source, sourceFlag)
		}
		expected := foyertest.MustRunCommand(t, "", "accounts", "export", sourceFlag)
		for _, key := range []string{"roles", "appMetadata", "loginName", "importSource", "importSourceId", "teamMemberships"} {
			require.Contains(t, expected, `"`+key+`":`)
		}
		for _, format := range []string{"jsonl", "csv", "tsv"} {
			file, targetFlag := foyertest.MustRunCommand(t, "", "accounts", "export", "--format="+format, sourceFlag), "--redis-url="+foyertest.NewRedis(t).URL
			foyertest.MustRunCommand(t, file, "accounts", "import", targetFlag)
			require.Equal(t, expected, foyertest.MustRunCommand(t, "", "accounts", "export", targetFlag), format)
			require.Regexp(t, "^0 added, 0 updated, ", foyertest.MustRunCommand(t, file, "accounts", "import", "--update", sourceFlag))
		}
	})
}
