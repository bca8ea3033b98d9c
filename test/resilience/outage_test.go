package resilience

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestOutage_ServesOnlyPublicCompletion(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]struct{ inject, remove func(*redistest.Server) }{
		"stopped":   {(*redistest.Server).Stop, (*redistest.Server).Start},
		"suspended": {(*redistest.Server).Suspend, (*redistest.Server).Resume},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			redis := redistest.StartNode(t, "appendonly yes", "appendfsync always")
			setupServer := foyertest.StartOn(t, redis.URL(), withFastHashFlags()...)
			ann := setupServer.SignUp("ann")
			setupServer.Admin().MustExecute(putTermMutation, nil)
			s := foyertest.StartOn(t, redis.URL(), "--redis-timeout=500ms")
			s.WaitForIndexSync()
			ann = ann.WithServer(s)

			fault.inject(redis)
			assert.Equal(t, []string{"redis"}, ann.MustExecute(completeQuery, nil).Strings("complete.#.text"))
			for _, operation := range []string{
				`{ me { id } }`,
				`{ me { history { totalCount } } }`,
				`{ usernameAvailable(username: "bob") }`,
				`{ resetTokenValid(token: "guess") }`,
				`{ profile(username: "ann") { id } }`,
				`mutation { login(input: {username: "ann", password: "a wrong guess"}) { errors { code } } }`,
				`mutation { requestPasswordReset(email: "bob@example.com") { errors { code } } }`,
				`mutation { clearHistory { errors { code } } }`,
			} {
				assert.Equal(t, "UNAVAILABLE", ann.Execute(operation, nil).ErrorCode(), operation)
			}
			readiness := ann.Send(http.MethodGet, "/readyz", "")
			assert.Equal(t, http.StatusOK, readiness.Status)
			assert.Contains(t, readiness.Body, `"degraded":{"redis":`)
			assert.Positive(t, s.GetMetric("foyer_redis_failures_total"))
			assert.Contains(t, s.Log(), "calls to Redis are failing")

			fault.remove(redis)
			assert.Equal(t, ann.ID, executeWithRetry(t, ann, `{ me { id } }`).Get("me.id").Str)
			waitForReadyzText(t, s, `"ready"`)
		})
	}
}

func TestScriptFlush_FailsNoRequestUnderLoad(t *testing.T) {
	t.Parallel()
	s := foyertest.Start(t, withFastHashFlags()...)
	ann := s.SignUp("ann")
	writes := startWorkload(t, 8, func(int, int) bool { return assert.True(t, tryRecordOperation(ann, "a")) })
	for range 10 {
		for _, master := range s.Redis.Masters {
			require.NoError(t, master.Client().ScriptFlush(t.Context()).Err())
		}
		writes.waitForSuccesses(10)
	}
	writes.stop()
}

func TestSnapshotFailure_ServesReadsAndReportsCause(t *testing.T) {
	t.Parallel()
	redis := redistest.StartNode(t, "save 3600 1")
	s := foyertest.StartOn(t, redis.URL(), withFastHashFlags("--presence-timeout=100ms")...)
	ann := s.SignUp("ann")
	require.True(t, tryRecordOperation(ann, "existing"))
	require.NoError(t, os.RemoveAll(redis.Client().ConfigGet(t.Context(), "dir").Val()["dir"]))
	require.NoError(t, redis.Client().BgSave(t.Context()).Err())

	foyertest.WaitUntil(t, "writes fail with the disk error", func() bool {
		return strings.Contains(ann.Execute(recordMutation, foyertest.Vars{"id": "existing"}).Body, diskErrorMessage)
	})
	assert.Equal(t, []string{"existing"}, listDocumentIDs(ann))
}
