package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store/rdb"
)

// A refresh copies presence from the users' slots to the online index:
//
//  1. Read the version, which is the time on the master of the user's shard.
//  2. Read each user's sessions, leases and appearOffline, and derive a deadline.
//  3. Write each deadline, unless a later version has been written for that user.
//
// A change is followed by a refresh. So the refresh with the latest version has read every such change, in
// whichever order the writes arrive. After a failure, the user's next activity or the deadline corrects the index.
var setPresenceScript = loadScript("presence/set", rdb.Keys("onlineKey"), rdb.KeyLists("versionKeys"),
	rdb.Strings("channel", "version", "versionTTL"), rdb.StringLists("userIDs", "deadlines"))

const presenceBatchSize = 250

// refresh is refreshAll for one user. Concurrent calls share round trips.
func (p *Presence) refresh(ctx context.Context, userID string) error {
	return p.refreshBatchers[getShard(userID)].submit(ctx, userID)
}

// refreshAll derives the presence of users, and writes it to the online index. Each step is one round trip per batch.
func (p *Presence) refreshAll(ctx context.Context, userIDs []string) (writeErr error) {
	ctx = context.WithoutCancel(ctx)
	for batch := range slices.Chunk(userIDs, presenceBatchSize) {
		updates := newPresenceUpdates(batch)
		if err := p.readVersions(ctx, updates); err != nil {
			return err
		}
		if err := p.deriveDeadlines(ctx, updates); err != nil {
			return err
		}
		var writes errgroup.Group
		for _, update := range updates {
			writes.Go(func() error { return p.writeUpdate(ctx, update) })
		}
		writeErr = cmp.Or(writeErr, writes.Wait()) // At maxmemory, later removals still succeed.
	}
	return writeErr
}

// presenceUpdate is the part of a refresh for one shard.
type presenceUpdate struct {
	shard     int
	version   time.Time
	userIDs   []string
	deadlines []string // of each user: Unix milliseconds, or "0" if offline
}

func newPresenceUpdates(userIDs []string) (updates []*presenceUpdate) {
	var updatesByShard [shardCount]*presenceUpdate
	for _, id := range userIDs {
		shard := getShard(id)
		if updatesByShard[shard] == nil {
			updatesByShard[shard] = &presenceUpdate{shard: shard}
			updates = append(updates, updatesByShard[shard])
		}
		updatesByShard[shard].userIDs = append(updatesByShard[shard].userIDs, id)
	}
	return updates
}

func (p *Presence) readVersions(ctx context.Context, updates []*presenceUpdate) error {
	keys := make([]string, len(updates))
	for i, update := range updates {
		keys[i] = onlineKey(update.shard)
	}
	times, err := p.db.ReadTimes(ctx, keys...)
	for i, version := range times {
		updates[i].version = version
	}
	return err
}

func (p *Presence) deriveDeadlines(ctx context.Context, updates []*presenceUpdate) error {
	type userReads struct {
		update         *presenceUpdate
		sessions       *redis.MapStringStringCmd
		leases         *redis.ZSliceCmd
		appearsOffline *redis.BoolCmd
	}
	var users []userReads
	pipe := p.db.Pipeline()
	for _, update := range updates {
		for _, id := range update.userIDs {
			users = append(users, userReads{
				update: update,
				// This is first, so that a concurrent deletion of the user cannot make a hidden session visible.
				appearsOffline: pipe.HExists(ctx, userKey(id), AppearOfflineField),
				sessions:       pipe.HGetAll(ctx, sessionsKey(id)),
				leases:         pipe.ZRangeWithScores(ctx, presenceLeasesKey(id), 0, -1),
			})
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	now := p.now().UnixMilli()
	for _, user := range users {
		deadline := p.getDeadline(user.sessions.Val(), user.leases.Val())
		if deadline <= now || user.appearsOffline.Val() {
			deadline = 0
		}
		user.update.deadlines = append(user.update.deadlines, strconv.FormatInt(deadline, 10))
	}
	return nil
}

// getDeadline returns the latest time at which one of a user's sessions is both valid and recently active, in Unix milliseconds.
func (p *Presence) getDeadline(recordsBySessionID map[string]string, leases []redis.Z) (deadline int64) {
	for id, record := range recordsBySessionID {
		session, ok := p.policy.decodeSession(SessionID(id), record)
		if !ok {
			continue
		}
		activeAt := session.LastSeenAt.UnixMilli()
		if i := slices.IndexFunc(leases, func(lease redis.Z) bool { return lease.Member == id }); i >= 0 {
			activeAt = max(activeAt, int64(leases[i].Score))
		}
		deadline = max(deadline, min(activeAt+p.policy.PresenceTimeout.Milliseconds(), session.ExpiresAt.UnixMilli()))
	}
	return deadline
}

func (p *Presence) writeUpdate(ctx context.Context, update *presenceUpdate) error {
	versionKeys := make([]string, len(update.userIDs))
	for i, id := range update.userIDs {
		versionKeys[i] = onlineVersionKey(id)
	}
	return checkOK(p.db.Eval(ctx, setPresenceScript.NewCall().
		Key("onlineKey", onlineKey(update.shard)).
		KeyList("versionKeys", versionKeys).
		Arg("channel", presenceChannel(p.db.Database(), update.shard)).
		Arg("version", strconv.FormatInt(update.version.UnixMicro(), 10)).
		Arg("versionTTL", strconv.FormatInt(p.db.IdempotencyTTL().Milliseconds(), 10)).
		StringList("userIDs", update.userIDs).
		StringList("deadlines", update.deadlines)))
}
