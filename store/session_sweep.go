package store

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store/rdb"
)

// The sweep needs no lock. It deletes a session before its index entries, so a crash
// leaves no unindexed session, and concurrent servers select the same sessions.

// sweepBatchSize is the number of index entries per shard that one step examines.
const sweepBatchSize = 250

var expireSessionScript = loadScript("sessions/expire", sessionParams, rdb.Strings("sessionID"))

// RemoveExpired deletes the sessions that have exceeded the idle timeout or their lifetime, or precede the cutoff.
func (s *Sessions) RemoveExpired(ctx context.Context) error {
	for {
		candidates, err := s.listExpiryCandidates(ctx)
		if err != nil || len(candidates) == 0 {
			return err
		}
		pipe := s.db.Pipeline()
		expired, err := s.reconcileIndexes(ctx, pipe, candidates)
		if err != nil {
			return err
		}
		if err := s.refreshOnlineUsers(ctx, expired); err != nil {
			return err
		}
		if _, err := removeFromSessionIndexes(ctx, pipe, expired); err != nil {
			return err
		}
	}
}

// refreshOnlineUsers refreshes the presence of those users of ended who are online. A presence
// deadline anticipates the expiry of a session, but not the cutoff.
func (s *Sessions) refreshOnlineUsers(ctx context.Context, ended []SessionRef) error {
	userIDs := make([]string, len(ended))
	for i, ref := range ended {
		userIDs[i] = ref.UserID
	}
	statuses, err := s.presence.GetOnlineStatuses(ctx, userIDs)
	var onlineIDs []string
	for i, isOnline := range statuses {
		if isOnline {
			onlineIDs = append(onlineIDs, userIDs[i])
		}
	}
	_ = s.presence.refreshAll(ctx, onlineIDs) // On failure, as at maxmemory, the deadline corrects the online index.
	return err
}

// listExpiryCandidates returns a batch of the sessions that have expired according to either index.
func (s *Sessions) listExpiryCandidates(ctx context.Context) (candidates []SessionRef, err error) {
	now := s.now()
	var batches []*redis.StringSliceCmd
	pipe := s.db.Pipeline()
	queueRange := func(key string, maxTime time.Time) {
		batches = append(batches, pipe.ZRangeArgs(ctx, redis.ZRangeArgs{
			Key: key, ByScore: true, Start: "-inf", Stop: maxTime.UnixMilli(), Count: sweepBatchSize,
		}))
	}
	for shard := range shardCount {
		queueRange(sessionLRUKey(shard), now.Add(-s.policy.maxIdleTime()))
		queueRange(sessionCreationKey(shard), s.policy.getMaxEndedCreationTime(now))
	}
	_, err = pipe.Exec(ctx)
	for _, batch := range batches {
		for _, member := range batch.Val() {
			candidates = append(candidates, parseSessionMember(member))
		}
	}
	return candidates, err
}

// reconcileIndexes checks sessions against their records, and deletes the expired records. It adds
// index updates for the unexpired sessions to pipe, and returns the other sessions.
func (s *Sessions) reconcileIndexes(ctx context.Context, pipe redis.Pipeliner, sessions []SessionRef) (ended []SessionRef, err error) {
	now := s.now()
	replies := make([]rdb.Reply, len(sessions))
	var checks errgroup.Group
	checks.SetLimit(rdb.MaxPipelineLength)
	for i, ref := range sessions {
		checks.Go(func() error {
			replies[i] = s.db.Eval(ctx, s.policy.bindSessionParams(expireSessionScript.NewCall(), ref.UserID, now).Arg("sessionID", string(ref.SessionID)))
			return rdb.IgnoreNil(replies[i].Err())
		})
	}
	if err := checks.Wait(); err != nil {
		return nil, err
	}
	for i, ref := range sessions {
		if rdb.IsNil(replies[i].Err()) {
			ended = append(ended, ref)
			continue
		}
		times := replies[i].Tuple(2)
		lastSeenMillis, createdMillis := times.At(0).Int64(), times.At(1).Int64()
		if err := times.Err(); err != nil {
			return nil, err
		}
		queueLRUUpdate(ctx, pipe, ref, time.UnixMilli(lastSeenMillis))
		pipe.ZAdd(ctx, sessionCreationKey(getShard(ref.UserID)), redis.Z{Score: float64(createdMillis), Member: formatSessionMember(ref)})
	}
	return ended, nil
}
