package store

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMisses_ExpireAfterLastOccurrence(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, f fixture) {
		ctx, client := t.Context(), f.db.Direct()
		listMisses := func() []StoredMiss { return mustSucceed(f.Terms.ListMisses(ctx, DefaultCollection))(t) }
		addMisses := func(misses ...Miss) { require.NoError(t, f.Terms.AddMisses(ctx, DefaultCollection, misses)) }
		assertKeysHaveTTL := func() {
			for _, key := range []string{sharedKeyspace.missesKey(DefaultCollection), sharedKeyspace.missTimesKey(DefaultCollection)} {
				assert.InDelta(t, missTTL, client.PTTL(ctx, key).Val(), float64(time.Hour), key)
			}
		}

		require.NoError(t, client.ZAdd(ctx, sharedKeyspace.missesKey(DefaultCollection), redis.Z{Member: "untimed", Score: 9}).Err())
		assert.Equal(t, []StoredMiss{{Miss: Miss{"untimed", 9}}}, listMisses())
		assertKeysHaveTTL()
		addMisses(Miss{"once", 1}, Miss{"twice", 1}, Miss{"removed", 1})
		require.NoError(t, f.Terms.RemoveMisses(ctx, DefaultCollection, []string{"removed"}))

		f.advanceClock(missTTL - time.Millisecond)
		addMisses(Miss{"twice", 1})
		expected := []StoredMiss{{Miss{"twice", 2}, f.now()}}
		assert.Len(t, listMisses(), 3)
		f.advanceClock(time.Millisecond)
		assert.Equal(t, expected, listMisses())

		f.advanceClock(missTTL)
		addMisses(Miss{"twice", 1})
		assert.Equal(t, []StoredMiss{{Miss{"twice", 1}, f.now()}}, listMisses(), "an expired count must not resume")
		assertKeysHaveTTL()
		f.advanceClock(missTTL)
		assert.Empty(t, listMisses())
		assert.Empty(t, f.listPersistentKeys(t, "*"))
	})
}
