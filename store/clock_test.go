package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestClock_SkewedServerAgreesWithOthers(t *testing.T) {
	t.Parallel()
	for _, skew := range []time.Duration{2 * time.Minute, 8 * 24 * time.Hour, -8 * 24 * time.Hour} {
		ctx, node := t.Context(), redistest.StartNode(t)
		proxy := redistest.StartProxy(t, node)
		proxy.ShiftClock(-skew)
		correct := newFixture(t, node.URL())
		correct.advanceClock(-skew)
		user := correct.createUser(t)
		session := correct.createSession(t, user)
		require.NoError(t, correct.EmailTokens.Create(ctx, "digest", MailJob{UserID: user.ID}, time.Hour))

		skewed, err := Open(ctx, Config{URL: proxy.URL(), Timeout: 10 * time.Second, SessionPolicy: testPolicy})
		require.NoError(t, err)
		t.Cleanup(func() { _ = skewed.Close() })
		require.NoError(t, skewed.Sessions.RemoveExpired(ctx))
		require.NoError(t, skewed.Presence.RemoveExpired(ctx))

		online, err := skewed.Presence.GetOnlineStatuses(ctx, []string{user.ID})
		require.NoError(t, err)
		assert.Equal(t, []bool{true}, online, skew)
		assert.NoError(t, skewed.Sessions.Check(ctx, session), skew)
		token, err := skewed.EmailTokens.Get(ctx, user.ID, "digest")
		require.NoError(t, err)
		assert.NotNil(t, token, skew)
		assert.WithinDuration(t, correct.now(), skewed.now(), time.Minute)

		proxy.ShiftClock(time.Hour)
		assert.Eventually(t, func() bool { return time.Until(skewed.now()).Round(time.Minute) == time.Hour },
			time.Minute, 20*time.Millisecond, "the estimate follows a step of Redis's clock")
	}
}
