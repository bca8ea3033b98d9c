package jwt

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/store"
)

func TestRemoveExpiredKeys_KeepsExactlyTheKeysInUse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawDuration := func(t *rapid.T, label string) time.Duration {
			return time.Duration(rapid.IntRange(0, 900).Draw(t, label)) * time.Second
		}
		now := time.Unix(1e9, 0)
		keys, rotationCount := []store.SigningKey{{ID: "0", ActivatesAt: now}}, 0
		lastExpiryByKeyID := map[string]time.Time{}
		t.Repeat(map[string]func(*rapid.T){
			"rotate": func(t *rapid.T) {
				rotationCount++
				keys = append(keys, store.SigningKey{ID: strconv.Itoa(rotationCount), ActivatesAt: now.Add(drawDuration(t, "delay"))})
			},
			"sign": func(t *rapid.T) {
				key, lifetime := &keys[findActiveKey(keys, now)], drawDuration(t, "lifetime")
				require.False(t, key.ActivatesAt.After(now))
				key.MaxTokenSeconds = max(key.MaxTokenSeconds, int64(lifetime.Seconds()))
				if expiresAt := now.Add(lifetime); expiresAt.After(lastExpiryByKeyID[key.ID]) {
					lastExpiryByKeyID[key.ID] = expiresAt
				}
			},
			"advance": func(t *rapid.T) {
				now = now.Add(drawDuration(t, "elapsed"))
				keys = removeExpiredKeys(keys, now)
				for keyID, expiresAt := range lastExpiryByKeyID {
					isPublished := slices.ContainsFunc(keys, func(key store.SigningKey) bool { return key.ID == keyID })
					require.True(t, isPublished || expiresAt.Before(now), "key %s", keyID)
				}
			},
		})
		require.Equal(t, keys[len(keys)-1:], removeExpiredKeys(keys, now.Add(time.Hour)))
	})
}
