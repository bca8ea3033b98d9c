package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/store"
)

func TestAccountsImport_RerunAddsOnlyPendingMemberships(t *testing.T) {
	t.Parallel()
	// The row has no id, so each run generates another one.
	const file = `{"username":"ann","email":"ann@example.com","passwordHash":"!","teamMemberships":[{"teamId":"a"},{"teamId":"b"},{"teamId":"c","role":"owner"}]}`
	server := foyertest.Start(t, fastHashFlags...)
	admin, ctx := server.Admin(), t.Context()
	runImport := func() (status int, stdout, stderr string) {
		return foyertest.RunCommand(t, file, "accounts", "import", "--redis-url="+server.Redis.URL)
	}
	getAccount := func(path string) string {
		return admin.MustExecute(`{ admin { account(username: "ann") { id teams { id role } } } }`, nil).Get("admin.account." + path).String()
	}
	admin.MustMutate("", `putTeam(input: {id: "b"})`, nil)
	teamKey := server.Redis.ListKeys("foyer:{team:*}:team:*")[0]
	redis := server.Redis.FindClient(teamKey)

	// A write to a team that is being deleted is UNAVAILABLE, which stops the import.
	require.NoError(t, redis.HSet(ctx, teamKey, "deleting", 1).Err())
	status, _, stderr := runImport()
	require.Equal(t, 1, status)
	require.Contains(t, stderr, "the import stopped")
	require.NoError(t, redis.HDel(ctx, teamKey, "deleting").Err())
	admin.RemoveTeamMembers("a", getAccount("id"))

	rosterKey := teamKey[:strings.Index(teamKey, "}")+2] + redis.HGet(ctx, teamKey, "generation").Val() + ":roster"
	require.NoError(t, redis.Eval(ctx, `for i = 1, ARGV[1] do redis.call('HSET', KEYS[1], i, '') end return 0`, []string{rosterKey}, store.MaxTeamMembers).Err())
	status, stdout, stderr := runImport()
	assert.Equal(t, 1, status)
	assert.Equal(t, "0 added, 1 already there, 0 refused; 1 memberships refused\n", stdout)
	assert.Contains(t, stderr, `line 1: the account was imported, but not added to team "b": member limit`)
	assert.JSONEq(t, `[{"id": "c", "role": "owner"}]`, getAccount("teams"))

	require.NoError(t, redis.Unlink(ctx, rosterKey).Err())
	status, stdout, _ = runImport()
	assert.Zero(t, status)
	assert.Equal(t, "0 added, 1 already there, 0 refused\n", stdout)
	assert.JSONEq(t, `[{"id": "b", "role": null}, {"id": "c", "role": "owner"}]`, getAccount("teams"))
}
