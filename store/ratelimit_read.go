package store

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/store/rdb"
)

// maxCounterReadsPerBatch is the size of the largest page of accounts.
const maxCounterReadsPerBatch = 100

// counterRead contains the arguments and the result of one GetBlockedUntil.
type counterRead struct {
	rule         string
	subjects     []string
	maxAttempts  int
	blockedUntil time.Time
}

// GetBlockedUntil returns the end of the last window in which one of subjects has maxAttempts confirmed
// attempts, or the zero time. It counts nothing. Concurrent calls share their round trips.
func (r *RateLimits) GetBlockedUntil(ctx context.Context, rule string, subjects []string, maxAttempts int) (time.Time, error) {
	read := &counterRead{rule: rule, subjects: subjects, maxAttempts: maxAttempts}
	err := r.readBatcher.submit(ctx, read)
	return read.blockedUntil, err
}

// readCounters takes one round trip, and a second for the counters that are at their limit.
func (r *RateLimits) readCounters(ctx context.Context, reads []*counterRead) error {
	type counter struct {
		read                *counterRead
		subject             string
		count, pendingCount *redis.StringCmd
		ttl                 *redis.DurationCmd
	}
	var counters, fullCounters []counter
	pipe := r.db.Pipeline()
	for _, read := range reads {
		for _, subject := range read.subjects {
			counters = append(counters, counter{read: read, subject: subject, count: pipe.Get(ctx, rateLimitKey(read.rule, subject))})
		}
	}
	if err := execIgnoringNil(ctx, pipe); err != nil {
		return err
	}
	for _, c := range counters {
		if count, _ := c.count.Int(); count >= c.read.maxAttempts {
			c.pendingCount, c.ttl = pipe.Get(ctx, pendingAttemptsKey(c.read.rule, c.subject)), pipe.PTTL(ctx, rateLimitKey(c.read.rule, c.subject))
			fullCounters = append(fullCounters, c)
		}
	}
	if err := execIgnoringNil(ctx, pipe); err != nil {
		return err
	}
	now := r.now()
	for _, c := range fullCounters {
		count, _ := c.count.Int()
		pendingCount, _ := c.pendingCount.Int()
		if end := now.Add(c.ttl.Val()); count-pendingCount >= c.read.maxAttempts && end.After(now) && end.After(c.read.blockedUntil) {
			c.read.blockedUntil = end
		}
	}
	return nil
}

// execIgnoringNil returns the first error of pipe's commands other than a nil reply.
func execIgnoringNil(ctx context.Context, pipe redis.Pipeliner) error {
	cmds, err := pipe.Exec(ctx)
	if !rdb.IsNil(err) {
		return err
	}
	for _, cmd := range cmds {
		if err := rdb.IgnoreNil(cmd.Err()); err != nil {
			return err
		}
	}
	return nil
}
