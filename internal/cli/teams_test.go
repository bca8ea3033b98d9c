package cli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

var fastHashFlags = []string{"--password-hash=bcrypt", "--bcrypt-cost=4"}

func TestTerms_ImportExportAndPruneByTeam(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t, fastHashFlags...)
	ann := server.SignUp("ann")
	run := func(stdin string, args ...string) string {
		return foyertest.MustRunCommand(t, stdin, slices.Concat([]string{"terms"}, args, []string{"--collection=docs", "--redis-url=" + server.Redis.URL})...)
	}
	waitForCompletions := func(expected ...string) {
		foyertest.WaitUntil(t, "the completions are "+strings.Join(expected, ", "), func() bool { return slices.Equal(expected, ann.CompleteInTeams("pl")) })
	}

	assert.Equal(t, "docs: 4 added, 0 updated, 1 merged\n", run("team_id,text,weight\n1,Plan,5\n1,PLAN,1\n1,Plot,1\n01,Plan,2\n团队,Play,1\n", "import"))
	server.Admin().AddTeamMembers("1", ann.ID)
	server.WaitForIndexSync()
	waitForCompletions("1/Plan", "1/Plot")
	exported := run("", "export", "--format=jsonl")
	assert.Equal(t, `{"text":"Plan","weight":2,"teamId":"01"}
{"text":"Plan","weight":5,"teamId":"1"}
{"text":"Plot","weight":1,"teamId":"1"}
{"text":"Play","weight":1,"teamId":"团队"}
`, exported)
	assert.Equal(t, "docs: 0 added, 4 updated, 0 merged, 0 removed\n", run(run("", "export", "--format=csv"), "import", "--replace"))
	assert.Equal(t, exported, run("", "export", "--format=jsonl"))

	assert.Equal(t, "docs: 1 added, 1 updated, 0 merged, 1 removed\n", run("Plot\t1\nPlum\t3\n", "import", "--team=1", "--replace"))
	waitForCompletions("1/Plum", "1/Plot")
	assert.Equal(t, "docs: 2 would be removed\n", run("", "prune", "--below=2", "--dry-run"))
	assert.Equal(t, "docs: 1 removed\n", run("", "prune", "--below=2", "--team=1"))
	waitForCompletions("1/Plum")
	assert.Equal(t, "text\tweight\tid\taliases\tpayload\tteamId\nPlay\t1\t\t\t\t团队\n", run("", "export", "--team=团队"))
}

func TestTerms_RejectWrongTeamAndWriteNothing(t *testing.T) {
	t.Parallel()
	redis := foyertest.NewRedis(t)
	urlFlag := "--redis-url=" + redis.URL
	foyertest.MustRunCommand(t, "Plan\n", "terms", "import", "--collection=docs", "--team=acme", urlFlag)
	listKeys := func() []string {
		return slices.DeleteFunc(redis.ListKeys("foyer:{t*"), func(key string) bool { return strings.Contains(key, ":receipt:") })
	}
	expectedKeys := listKeys()
	for _, c := range []struct{ stdin, args, expectedError string }{
		{"Secret\n", "import --collection=docs", "teamId is required"},
		{"Secret\n", "import --collection=docs --replace", "teamId is required"},
		{"Secret\n", "import --team=new", `"default" does not have TEAM visibility`},
		{"Secret\n", "import --collection=fresh --team=", "--team"},
		{"text,teamId\nSecret,new\n", "import --replace", `"default" does not have TEAM visibility`},
		{"text,teamId\nSecret,new\nOther,\n", "import --collection=fresh", "line 3: teamId is empty"},
		{"text,teamId\nSecret,\nOther,new\n", "import --collection=fresh", "line 2: teamId is empty"},
		{"text,teamId\nSecret,new\n", "import --collection=docs --team=acme", `line 2: teamId "new" differs from --team "acme"`},
		{"text,id,teamId\nSecret,a,acme\n,b,new\n", "import --collection=docs", "line 3: text is required"},
		{"", "export --collection=docs --team=new", `team "new" not found`},
		{"", "prune --below=1 --team=acme", `"default" does not have TEAM visibility`},
	} {
		status, _, stderr := foyertest.RunCommand(t, c.stdin, slices.Concat([]string{"terms"}, strings.Fields(c.args), []string{urlFlag})...)
		assert.NotZero(t, status, c.args)
		assert.Contains(t, stderr, c.expectedError, c.args)
	}
	assert.ElementsMatch(t, expectedKeys, listKeys())
}

func TestAccounts_ExportAndImportKeepMemberships(t *testing.T) {
	t.Parallel()
	source := foyertest.Start(t, fastHashFlags...)
	ann, bob := source.SignUp("ann"), source.SignUp("bob")
	source.SignUp("cat")
	source.Admin().MustMutate("", `putTeam(input: {id: "acme", name: "Acme, \"Inc\""})`, nil)
	source.Admin().MustMutate(`$ann: ID!, $bob: ID!`, `putTeamMembers(teamId: "acme", members: [{accountId: $ann, role: "owner"}, {accountId: $bob}])`, foyertest.Vars{"ann": ann.ID, "bob": bob.ID})
	source.Admin().AddTeamMembers("团队", ann.ID)
	const query = `{ me { teams { id name role members { nodes { id } } } } }`

	for _, format := range []string{"jsonl", "csv", "tsv"} {
		file := foyertest.MustRunCommand(t, "", "accounts", "export", "--format="+format, "--redis-url="+source.Redis.URL)
		target := foyertest.Start(t, fastHashFlags...)
		require.Equal(t, "3 added, 0 already there, 0 refused\n", foyertest.MustRunCommand(t, file, "accounts", "import", "--redis-url="+target.Redis.URL))
		assert.Equal(t, ann.MustExecute(query, nil).Body, target.Anonymous().MustLogin("ann").MustExecute(query, nil).Body, format)

		target.Admin().RemoveTeamMembers("acme", bob.ID)
		foyertest.MustRunCommand(t, file, "accounts", "import", "--redis-url="+target.Redis.URL)
		assert.Equal(t, "[]", target.Anonymous().MustLogin("bob").MustExecute(query, nil).Get("me.teams").Raw, "a rerun must not undo a removal")
	}
}
