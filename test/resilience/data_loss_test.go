package resilience

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const (
	dataLossStatus  = `"degraded":{"redis":"the database has lost data`
	dataLossLogLine = `ERROR.*Redis has lost data`
)

func TestDataLoss_IsReportedAndSettingsAreRestored(t *testing.T) {
	t.Parallel()
	for name, loseData := range map[string]func(*redistest.Server){
		"FLUSHALL": func(redis *redistest.Server) { redis.Client().FlushAll(t.Context()) },
		"restart":  func(redis *redistest.Server) { redis.Stop(); redis.Start() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			redis := redistest.StartNode(t)
			servers := []*foyertest.Server{
				foyertest.StartOn(t, redis.URL(), withFastHashFlags("--history-limit=2")...),
				foyertest.StartOn(t, redis.URL(), withFastHashFlags()...),
			}

			loseData(redis)
			// A new server initializes the empty Redis, usually before the running servers detect the loss.
			restarted := foyertest.StartOn(t, redis.URL())
			for _, s := range servers {
				waitForReadyzText(t, s, dataLossStatus)
				assert.Regexp(t, dataLossLogLine, s.Log())
			}
			waitForReadyzText(t, restarted, `"ready"`)

			for range 2 {
				foyertest.WaitUntil(t, "the settings are restored", func() bool {
					settings := redis.Client().HGetAll(t.Context(), "foyer:settings").Val()
					return settings["format"] == "2" && settings["historyLimit"] == "2"
				})
				ann := servers[1].SignUp("ann")
				require.True(t, tryRecordOperation(ann, "a") && tryRecordOperation(ann, "b") && tryRecordOperation(ann, "c"))
				assert.Equal(t, []string{"c", "b"}, listDocumentIDs(ann))
				require.NoError(t, redis.Client().FlushAll(t.Context()).Err())
			}
		})
	}
}

func TestDataLoss_ClearsWhenBackupIsRestored(t *testing.T) {
	t.Parallel()
	redis := redistest.StartNode(t)
	s := foyertest.StartOn(t, redis.URL(), withFastHashFlags()...)
	ann := s.SignUp("ann")
	require.NoError(t, redis.Client().Save(t.Context()).Err())

	require.NoError(t, redis.Client().FlushDB(t.Context()).Err())
	waitForReadyzText(t, s, dataLossStatus)

	redis.Stop()
	redis.Start()
	waitForReadyzText(t, s, `"ready"`)
	assert.Equal(t, ann.ID, executeWithRetry(t, ann, `{ me { id } }`).Get("me.id").Str)
}

func TestDataLoss_IsDetectedOnEveryClusterMaster(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	for _, master := range cluster.Masters {
		s := foyertest.StartOn(t, cluster.URL())
		waitForReadyzText(t, s, `"ready"`)
		require.NoError(t, master.Client().FlushAll(t.Context()).Err())
		waitForReadyzText(t, s, dataLossStatus)
		s.Stop()
	}
}
