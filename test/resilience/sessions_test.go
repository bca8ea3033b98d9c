package resilience

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestLogin_StoresNetworksOfConcurrentLogins(t *testing.T) {
	t.Parallel()
	const loginCount = 8
	redis := redistest.StartNode(t)
	s := foyertest.StartOn(t, redis.URL(), withFastHashFlags("--trusted-proxies=127.0.0.1")...)
	ann := s.Anonymous().WithClientIP("198.51.100.1").SignUp("ann")

	var logins sync.WaitGroup
	for i := range loginCount {
		logins.Go(func() { s.Anonymous().WithClientIP(fmt.Sprintf("203.0.%d.1", i)).MustLogin("ann") })
	}
	logins.Wait()
	networks := redis.Client().HGet(t.Context(), requireUserKey(t, redis.Client(), "user", ann.ID), "networks").Val()
	assert.Len(t, strings.Fields(networks), loginCount+1)
}

func TestStart_ReindexesSessionsMissingFromCreationIndex(t *testing.T) {
	t.Parallel()
	ctx, redis := t.Context(), redistest.StartNode(t)
	first := foyertest.StartOn(t, redis.URL(), withFastHashFlags("--session-idle=1h")...)
	ann := first.SignUp("ann")
	first.Stop()
	sessionsKey := requireUserKey(t, redis.Client(), "sess", ann.ID)
	require.EqualValues(t, 1, redis.Client().Del(ctx, redis.Client().Keys(ctx, "*:created").Val()...).Val())
	require.True(t, redis.Client().Expire(ctx, sessionsKey, time.Hour).Val())

	foyertest.StartOn(t, redis.URL(), "--session-idle=48h")
	foyertest.WaitUntil(t, "the session is indexed and its TTL exceeds the new idle timeout", func() bool {
		return len(redis.Client().Keys(ctx, "*:created").Val()) == 1 && redis.Client().TTL(ctx, sessionsKey).Val() > 48*time.Hour
	})
}

func TestRevokeAllSessions_WaitsForReplicaAndSurvivesCrash(t *testing.T) {
	t.Parallel()
	master := redistest.StartNode(t)
	replica := redistest.StartReplica(t, master)
	crashing := foyertest.StartProcess(t, master.URL(), withFastHashFlags()...)
	ann := crashing.SignUp("ann")
	sessionsKey := requireUserKey(t, master.Client(), "sess", ann.ID)
	sessions := master.Client().HGetAll(t.Context(), sessionsKey).Val()

	replica.Suspend()
	assert.Equal(t, "UNAVAILABLE", crashing.Admin().Mutate("", "revokeAllSessions", nil).ErrorCode())
	crashing.Kill()
	require.NoError(t, master.Client().HSet(t.Context(), sessionsKey, sessions).Err()) // in case the sweep has run

	ann = ann.WithServer(foyertest.StartOn(t, master.URL(), withFastHashFlags()...))
	assert.False(t, ann.IsSignedIn())
	assert.True(t, ann.MustLogin("ann").IsSignedIn())
}
