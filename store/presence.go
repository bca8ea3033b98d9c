package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store/rdb"
)

// Presence is derived from a user's sessions and presence leases. The online index caches it as
// a deadline, so it expires without cleanup after a crash. Only the scripts that add to or remove
// from the index publish a transition, so each is published once, however many servers detect it.

// A message on presenceChannel is one of these prefixes and a user ID.
const (
	onlineMessagePrefix  = "+"
	offlineMessagePrefix = "-"
)

var (
	renewPresenceScript = loadScript("presence/renew_lease", sessionParams, rdb.Keys("leasesKey", "userKey"),
		rdb.Strings("sessionID"), rdb.Numbers("presenceTimeout"))
	expirePresenceScript = loadScript("presence/expire", rdb.Keys("onlineKey"), rdb.Strings("channel"), rdb.Numbers("now", "maxCount"))
)

// Presence stores which users are online.
type Presence struct {
	db     *rdb.Client
	now    func() time.Time
	policy effectivePolicy

	refreshBatchers [shardCount]batcher[string] // of user IDs
}

func newPresence(db *rdb.Client, now func() time.Time, policy effectivePolicy) *Presence {
	p := &Presence{db: db, now: now, policy: policy}
	for shard := range shardCount {
		p.refreshBatchers[shard] = batcher[string]{maxSize: presenceBatchSize, flush: p.refreshAll}
	}
	return p
}

// RenewalInterval is the maximum time between two calls of RenewLease.
func (p *Presence) RenewalInterval() time.Duration { return p.policy.ActivityInterval() }

// RenewLease keeps a user online for another SessionPolicy.PresenceTimeout, on behalf of a session
// that has a subscription open. It returns ErrUnauthenticated if the session has ended.
func (p *Presence) RenewLease(ctx context.Context, ref SessionRef) error {
	if !ref.isWellFormed() {
		return ErrUnauthenticated
	}
	reply := p.db.Eval(ctx, p.policy.bindSessionParams(renewPresenceScript.NewCall(), ref.UserID, p.now()).
		Key("leasesKey", presenceLeasesKey(ref.UserID)).
		Key("userKey", userKey(ref.UserID)).
		Arg("sessionID", string(ref.SessionID)).
		Arg("presenceTimeout", p.policy.PresenceTimeout)).MapNil(ErrUnauthenticated)
	if isRenewed := reply.Bool(); isRenewed {
		_ = p.refresh(ctx, ref.UserID)
	}
	return reply.Err()
}

// RemoveExpired removes the users whose deadline has passed from the online index, and publishes them as offline.
func (p *Presence) RemoveExpired(ctx context.Context) error {
	now := p.now()
	expiredCounts, err := p.countDeadlines(ctx, "-inf", formatMillis(now))
	for shard, remainingCount := range expiredCounts {
		for ; remainingCount > 0 && err == nil; remainingCount -= sweepBatchSize {
			err = checkInteger(p.db.Eval(ctx, expirePresenceScript.NewCall().
				Key("onlineKey", onlineKey(shard)).
				Arg("channel", presenceChannel(p.db.Database(), shard)).
				Arg("now", now).
				Arg("maxCount", sweepBatchSize)))
		}
	}
	return err
}

// Subscribe is like Notifications.Subscribe, for the presence transitions of all users.
// After an error, the caller must cancel ctx, because some shards may be subscribed.
func (p *Presence) Subscribe(ctx context.Context, onTransition func(userID string, isOnline bool), onDisconnect func()) error {
	onMessage := func(payload string) { onTransition(payload[1:], strings.HasPrefix(payload, onlineMessagePrefix)) }
	var subscriptions errgroup.Group
	for shard := range shardCount {
		subscriptions.Go(func() error {
			return p.db.Subscribe(ctx, presenceChannel(p.db.Database(), shard), onMessage, onDisconnect)
		})
	}
	return subscriptions.Wait()
}

// CountOnline returns the number of users who appear online to their friends.
func (p *Presence) CountOnline(ctx context.Context) (total int, err error) {
	counts, err := p.countDeadlines(ctx, "("+formatMillis(p.now()), "+inf")
	for _, count := range counts {
		total += count
	}
	return total, err
}

// countDeadlines returns the number of deadlines in a score range, per shard.
func (p *Presence) countDeadlines(ctx context.Context, minScore, maxScore string) (counts [shardCount]int, err error) {
	var cmds [shardCount]*redis.IntCmd
	pipe := p.db.Pipeline()
	for shard := range shardCount {
		cmds[shard] = pipe.ZCount(ctx, onlineKey(shard), minScore, maxScore)
	}
	_, err = pipe.Exec(ctx)
	for shard, cmd := range cmds {
		counts[shard] = int(cmd.Val())
	}
	return counts, err
}

// IsOnline reports whether a user is online. Concurrent calls, as for a page of accounts, share round trips.
func (p *Presence) IsOnline(ctx context.Context, userID string) (bool, error) {
	key := onlineKey(getShard(userID))
	deadline := redis.NewFloatCmd(ctx, "zscore", key, userID)
	err := rdb.IgnoreNil(p.db.Send(ctx, key, deadline))
	return isBeforeDeadline(p.now(), deadline.Val()), err
}

func isBeforeDeadline(now time.Time, deadlineMillis float64) bool {
	return float64(now.UnixMilli()) < deadlineMillis
}

// GetOnlineStatuses reports whether each user is online, in one round trip.
func (p *Presence) GetOnlineStatuses(ctx context.Context, userIDs []string) ([]bool, error) {
	pipe := p.db.Pipeline()
	getStatuses := p.queueOnlineStatuses(ctx, pipe, userIDs)
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	return getStatuses()
}

// queueOnlineStatuses adds one command per shard to pipe. Call getStatuses after pipe has been executed.
func (p *Presence) queueOnlineStatuses(ctx context.Context, pipe redis.Pipeliner, userIDs []string) (getStatuses func() ([]bool, error)) {
	var idsByShard [shardCount][]string
	var indexesByShard [shardCount][]int // into userIDs
	for i, id := range userIDs {
		shard := getShard(id)
		idsByShard[shard], indexesByShard[shard] = append(idsByShard[shard], id), append(indexesByShard[shard], i)
	}
	var cmds [shardCount]*redis.FloatSliceCmd
	for shard, ids := range idsByShard {
		if len(ids) > 0 {
			cmds[shard] = pipe.ZMScore(ctx, onlineKey(shard), ids...)
		}
	}
	return func() ([]bool, error) {
		now := p.now()
		statuses := make([]bool, len(userIDs))
		for shard, indexes := range indexesByShard {
			if len(indexes) == 0 {
				continue
			}
			deadlines := cmds[shard].Val()
			if len(deadlines) != len(indexes) {
				return nil, fmt.Errorf("%w: zmscore: expected %d scores, actual %d", rdb.ErrUnexpectedReply, len(indexes), len(deadlines))
			}
			for i, index := range indexes {
				statuses[index] = isBeforeDeadline(now, deadlines[i])
			}
		}
		return statuses, nil
	}
}
