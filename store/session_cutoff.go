package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/store/rdb"
)

// The session cutoff is a time: every session that was created at or before it is revoked. Advancing it is the
// commit point of RevokeAll. Each process caches it and applies it wherever it applies SessionPolicy.Lifetime,
// so it costs a request no round trip, and the sweep deletes the revoked sessions as it does the expired ones.

// maxClockSkew exceeds the difference between two servers' estimates of Redis's time.
const maxClockSkew = 50 * time.Millisecond

var advanceCutoffScript = loadScript("sessions/advance_cutoff", rdb.Keys("cutoffKey"), commitMarkerParams, rdb.Numbers("cutoff"))

// sessionCutoff caches the value at sessionCutoffKey. It never decreases.
type sessionCutoff struct {
	db       *rdb.Client
	advanced chan struct{}

	mu     sync.Mutex // serializes the writes of millis
	millis atomic.Int64
}

func newSessionCutoff(db *rdb.Client) *sessionCutoff {
	return &sessionCutoff{db: db, advanced: make(chan struct{}, 1)}
}

func (c *sessionCutoff) get() time.Time { return time.UnixMilli(c.millis.Load()) }

func (c *sessionCutoff) updateCache(millis int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if millis > c.millis.Load() {
		c.millis.Store(millis)
		notifyWithoutBlocking(c.advanced)
	}
}

// sync reads the stored cutoff. If a failover has lost a later one, it writes that back.
func (c *sessionCutoff) sync(ctx context.Context) error {
	cached := c.get()
	storedMillis, err := c.db.Direct().Get(ctx, sessionCutoffKey).Int64()
	switch {
	case rdb.IgnoreNil(err) != nil:
		return err
	case storedMillis < cached.UnixMilli():
		return c.advance(ctx, cached, nil)
	}
	c.updateCache(storedMillis)
	return nil
}

func (c *sessionCutoff) advance(ctx context.Context, cutoff time.Time, markerKeys []string) error {
	reply := c.db.Eval(ctx, advanceCutoffScript.NewCall().WaitForReplica().
		Key("cutoffKey", sessionCutoffKey).
		KeyList("commitMarkerKeys", markerKeys).
		Arg("cutoff", cutoff))
	c.updateCache(reply.Int64())
	return reply.Err()
}

// RevokeAll ends every session that was created before the call, and none that is created after it returns.
// This store rejects them at once, and other servers within pollInterval. markers must be of the backend slot.
func (s *Sessions) RevokeAll(ctx context.Context, markers ...CommitMarker) error {
	markerKeys, err := getBackendMarkerKeys(markers)
	if err != nil {
		return err
	}
	cutoff, err := s.getLatestCreationTime(ctx)
	if err == nil {
		err = s.policy.cutoff.advance(ctx, cutoff, markerKeys)
	}
	if err == nil {
		// A server that has not read the cutoff yet must not date a later session before it.
		_ = periodic.Sleep(ctx, maxClockSkew)
	}
	return err
}

// getLatestCreationTime returns the current time, or that of a session from a server whose clock is ahead.
// A session is indexed before it is stored, so the result also covers the logins in flight.
func (s *Sessions) getLatestCreationTime(ctx context.Context) (time.Time, error) {
	var newest [shardCount]*redis.ZSliceCmd
	pipe := s.db.Pipeline()
	for shard := range shardCount {
		newest[shard] = pipe.ZRangeWithScores(ctx, sessionCreationKey(shard), -1, -1)
	}
	_, err := pipe.Exec(ctx)
	latestMillis := s.now().UnixMilli()
	for _, cmd := range newest {
		for _, session := range cmd.Val() {
			latestMillis = max(latestMillis, int64(session.Score))
		}
	}
	return time.UnixMilli(latestMillis), err
}

// GlobalRevocations receives a value when this process learns of a RevokeAll, which sends no SessionEnded notifications.
func (s *Sessions) GlobalRevocations() <-chan struct{} { return s.policy.cutoff.advanced }
