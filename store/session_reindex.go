package store

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// Reindex updates sessions that were written by an earlier release, or
// under a shorter lifetime: it adds them to the creation index and extends
// their TTL. If there are none it reads only the size of each index.
func (s *Sessions) Reindex(ctx context.Context) error {
	var lruSizes, creationSizes [shardCount]*redis.IntCmd
	pipe := s.db.Pipeline()
	storedTTL := pipe.HGet(ctx, settingsKey, sessionTTLField)
	for shard := range shardCount {
		lruSizes[shard], creationSizes[shard] = pipe.ZCard(ctx, sessionLRUKey(shard)), pipe.ZCard(ctx, sessionCreationKey(shard))
	}
	if _, err := pipe.Exec(ctx); rdb.IgnoreNil(err) != nil {
		return err
	}
	ttlMillis, _ := storedTTL.Int64() // 0 if absent
	lifetimeMillis := s.policy.Lifetime.Milliseconds()
	for shard := range shardCount {
		if ttlMillis < lifetimeMillis || creationSizes[shard].Val() < lruSizes[shard].Val() {
			if err := s.reindexShard(ctx, shard); err != nil {
				return err
			}
		}
	}
	if ttlMillis == lifetimeMillis {
		return nil
	}
	return s.db.Direct().HSet(ctx, settingsKey, sessionTTLField, lifetimeMillis).Err()
}

func (s *Sessions) reindexShard(ctx context.Context, shard int) error {
	for cursor := uint64(0); ; {
		membersAndScores, nextCursor, err := s.db.Direct().ZScan(ctx, sessionLRUKey(shard), cursor, "", sweepBatchSize).Result()
		if err != nil {
			return err
		}
		var sessions []SessionRef
		for i := 0; i < len(membersAndScores); i += 2 {
			sessions = append(sessions, parseSessionMember(membersAndScores[i]))
		}
		pipe := s.db.Pipeline()
		missing, err := s.reconcileIndexes(ctx, pipe, sessions)
		if err != nil {
			return err
		}
		// A login in progress has a creation time but no record yet, and must stay
		// indexed. Any other session without a record gets time 0, so that RemoveExpired deletes it.
		for _, ref := range missing {
			pipe.ZAddNX(ctx, sessionCreationKey(shard), redis.Z{Member: formatSessionMember(ref)})
		}
		if _, err := pipe.Exec(ctx); err != nil || nextCursor == 0 {
			return err
		}
		cursor = nextCursor
	}
}
