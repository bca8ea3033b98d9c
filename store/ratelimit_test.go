package store

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestReserve_ReportsWindowOnlyForConfirmedAttempts(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		rapid.Check(t, func(t *rapid.T) {
			subject, maxAttempts := rand.Text(), rapid.IntRange(1, 3).Draw(t, "maxAttempts")
			var pendingCount, confirmedCount int
			for _, action := range rapid.SliceOfN(rapid.SampledFrom([]string{"reserve", "confirm", "refund"}), 1, 12).Draw(t, "actions") {
				switch {
				case action == "confirm" && pendingCount > 0:
					require.NoError(t, f.RateLimits.Confirm(ctx, "rule", subject))
					pendingCount--
					confirmedCount++
				case action == "refund" && pendingCount > 0:
					require.NoError(t, f.RateLimits.Refund(ctx, "rule", subject))
					pendingCount--
				default:
					retryAfter, err := f.RateLimits.Reserve(ctx, "rule", subject, maxAttempts, time.Hour)
					require.Equal(t, confirmedCount == maxAttempts, retryAfter > time.Minute)
					if pendingCount > 0 && pendingCount+confirmedCount == maxAttempts {
						require.ErrorIs(t, err, ErrAttemptsPending)
						continue
					}
					require.NoError(t, err)
					if retryAfter == 0 {
						pendingCount++
					}
				}
			}
		})
		for _, key := range f.listPersistentKeys(t, anyKeyPattern) {
			assert.NotEqual(t, time.Duration(-1), f.db.Direct().PTTL(ctx, key).Val(), "%s has no TTL", key)
		}
	})
}

func TestRateLimits_ReturnRetryAfterAtLimit(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		for _, expected := range []time.Duration{0, 0, time.Hour} {
			assert.Equal(t, expected, mustSucceed(f.RateLimits.Increment(ctx, "attempts", "subject", 2, time.Hour))(t).Round(time.Hour))
		}
		addItems := func(items ...string) time.Duration {
			return mustSucceed(f.RateLimits.AddDistinctItems(ctx, "items", "subject", items, 3, time.Hour))(t).Round(time.Hour)
		}
		assert.Zero(t, addItems("a", "b", "a"))
		assert.Equal(t, time.Hour, addItems("c", "d"))
		assert.Zero(t, addItems("b", "c"))
	})
}
