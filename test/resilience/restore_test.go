package resilience

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// The steps follow "Restoring an external Redis" and "After a restore" in docs/operations.md.
func TestRestore_ExternalRedisFromRDB(t *testing.T) {
	t.Parallel()
	const newPassword = "a different passphrase 41"
	redis, smtp := redistest.StartNode(t, "appendonly yes", "appendfsync always"), mailtest.Start(t, mailtest.Plain)
	flags := withFastHashFlags("--smtp-url=" + smtp.URL)
	server := foyertest.StartOn(t, redis.URL(), flags...)
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	ann.MustExecute(`mutation { requestPasswordReset(email: "ann@example.com") { errors { code } } }`, nil)
	resetToken := smtp.Receive(t, "ann@example.com", "Reset").Token
	isResetTokenValid := func() bool {
		return server.Anonymous().MustExecute(`query ($token: String!) { resetTokenValid(token: $token) }`, foyertest.Vars{"token": resetToken}).
			Get("resetTokenValid").Bool()
	}
	foyertest.WaitUntil(t, "the outbox is empty", func() bool { return server.GetMetric("foyer_outbox_depth") == 0 })
	require.NoError(t, redis.Client().Save(t.Context()).Err())
	redisDir := redis.Client().ConfigGet(t.Context(), "dir").Val()["dir"]

	ann.MustExecute(`mutation ($token: String!, $password: String!) { resetPassword(input: {token: $token, newPassword: $password}) { errors { code } } }`,
		foyertest.Vars{"token": resetToken, "password": newPassword})
	bob.MustExecute(`mutation ($password: String!) { deleteAccount(password: $password) { errors { code } } }`,
		foyertest.Vars{"password": foyertest.Password})
	require.False(t, ann.IsSignedIn() || bob.IsSignedIn() || isResetTokenValid())
	server.Stop()
	securityLog := server.Log()

	redis.Stop()
	require.NoError(t, os.Rename(filepath.Join(redisDir, "appendonlydir"), filepath.Join(t.TempDir(), "appendonlydir")))
	redis.Start()
	require.Zero(t, redis.Client().DBSize(t.Context()).Val(), "with appendonly on, Redis ignores dump.rdb")

	redis.Stop()
	require.NoError(t, os.Rename(filepath.Join(redisDir, "appendonlydir"), filepath.Join(t.TempDir(), "appendonlydir")))
	require.NoError(t, os.Rename(filepath.Join(redisDir, "dump.rdb"), filepath.Join(redisDir, "appendonly.aof")))
	redis.Start()
	redis.Stop()
	redis.Start()
	server = foyertest.StartOn(t, redis.URL(), flags...)
	assert.True(t, ann.WithServer(server).IsSignedIn(), "the revoked session is restored")
	assert.True(t, bob.WithServer(server).IsSignedIn(), "the deleted account is restored")
	assert.True(t, isResetTokenValid(), "the consumed token is restored")
	assert.True(t, server.Anonymous().MustLogin("ann").IsSignedIn(), "the old password is restored")
	server.Stop()

	manual, err := os.ReadFile(filepath.Join(foyertest.FindModuleRoot(t), "docs", "operations.md"))
	require.NoError(t, err)
	patternList := regexp.MustCompile(`(?m)^for pattern in (.*); do$`).FindSubmatch(manual)
	require.NotNil(t, patternList)
	for _, pattern := range regexp.MustCompile(`'(.*?)'`).FindAllSubmatch(patternList[1], -1) {
		keys := redis.Client().Keys(t.Context(), string(pattern[1])).Val()
		require.NoError(t, redis.Client().Unlink(t.Context(), keys...).Err(), "%s", pattern[1])
	}
	server = foyertest.StartOn(t, redis.URL(), flags...)
	assert.False(t, ann.WithServer(server).IsSignedIn())
	assert.False(t, isResetTokenValid())
	assert.Zero(t, server.GetMetric("foyer_sessions"))

	deletion := regexp.MustCompile(`event=deleted user=(\S+)`).FindStringSubmatch(securityLog)
	require.NotNil(t, deletion, securityLog)
	server.Admin().MustExecute(`mutation ($id: ID!) { purgeAccount(id: $id) { errors { code } } }`, foyertest.Vars{"id": deletion[1]})
	assert.True(t, server.Anonymous().MustExecute(`{ usernameAvailable(username: "bob") }`, nil).Get("usernameAvailable").Bool())
	assert.True(t, server.Anonymous().MustLogin("ann").IsSignedIn())
}
