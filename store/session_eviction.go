package store

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/redis/go-redis/v9"
)

// Count returns the number of indexed sessions that are within their lifetime and after the cutoff.
func (s *Sessions) Count(ctx context.Context) (int, error) {
	_, sessionCount, err := s.listLeastRecentlyUsed(ctx, 0, 0)
	return sessionCount, err
}

// Evict ends the least recently used sessions until at most limit remain.
func (s *Sessions) Evict(ctx context.Context, limit int) (evictedCount int, err error) {
	if sessionCount, err := s.Count(ctx); sessionCount <= limit {
		return 0, err
	}
	for {
		oldest, sessionCount, err := s.listLeastRecentlyUsed(ctx, sweepBatchSize, math.Inf(1))
		if sessionCount <= limit {
			return evictedCount, err
		}
		oldest = oldest[:min(len(oldest), sessionCount-limit)]
		pipe := s.db.Pipeline()
		for _, ref := range oldest {
			pipe.HDel(ctx, sessionsKey(ref.UserID), string(ref.SessionID))
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return evictedCount, err
		}
		s.notifications.publishSessionsEnded(ctx, oldest)
		removedCount, err := removeFromSessionIndexes(ctx, pipe, oldest)
		if evictedCount += removedCount; err != nil {
			return evictedCount, err
		}
	}
}

// listLeastRecentlyUsed returns a prefix of the LRU order over all shards, with at most maxPerShard sessions
// of each and no last activity after maxScore. It also returns the result of Count.
func (s *Sessions) listLeastRecentlyUsed(ctx context.Context, maxPerShard int, maxScore float64) (oldest []SessionRef, sessionCount int, err error) {
	var batches [shardCount]*redis.ZSliceCmd
	var sizes, expiredCounts [shardCount]*redis.IntCmd
	maxEndedCreationTime := formatMillis(s.policy.getMaxEndedCreationTime(s.now()))
	pipe := s.db.Pipeline()
	for shard := range shardCount {
		batches[shard] = pipe.ZRangeArgsWithScores(ctx, redis.ZRangeArgs{
			Key: sessionLRUKey(shard), ByScore: true, Start: "-inf", Stop: maxScore, Count: int64(max(maxPerShard, 1)),
		})
		expiredCounts[shard] = pipe.ZCount(ctx, sessionCreationKey(shard), "-inf", maxEndedCreationTime)
		// The size is read last, so a concurrent sweep makes this one evict too few sessions, never too many.
		sizes[shard] = pipe.ZCard(ctx, sessionLRUKey(shard))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, 0, err
	}

	var merged []redis.Z
	for shard, batch := range batches {
		sessionCount += int(max(0, sizes[shard].Val()-expiredCounts[shard].Val()))
		merged = append(merged, batch.Val()...)
		// The order is unknown beyond a full batch: its shard may have older sessions than the other batches.
		if length := len(batch.Val()); length > 0 && length == maxPerShard {
			maxScore = min(maxScore, batch.Val()[length-1].Score)
		}
	}
	merged = slices.DeleteFunc(merged, func(z redis.Z) bool { return z.Score > maxScore })
	slices.SortStableFunc(merged, func(a, b redis.Z) int { return cmp.Compare(a.Score, b.Score) })
	for _, z := range merged {
		oldest = append(oldest, parseSessionMember(z.Member.(string))) // go-redis decodes members as strings
	}
	return oldest, sessionCount, nil
}
