package rdb

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// clock estimates the time on the master of KeyScheme.ClockKey, which all processes share. It advances
// with the local monotonic clock, so a step of the local wall clock does not affect it.
type clock struct {
	origin time.Time
	offset atomic.Int64 // nanoseconds by which Redis's clock was ahead at origin
}

func (c *clock) now() time.Time {
	return c.origin.Add(time.Since(c.origin) + time.Duration(c.offset.Load())).Round(0)
}

// Now returns an estimate of Redis's time, without a round trip.
func (c *Client) Now() time.Time { return c.clock.now() }

// ReadTimes returns the time on the master of each key, with one round trip per master.
func (c *Client) ReadTimes(ctx context.Context, keys ...string) ([]time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout) // The client of a cluster node has no timeoutHook.
	defer cancel()
	times, timesByMaster := make([]time.Time, len(keys)), map[*redis.Client]time.Time{}
	for i, key := range keys {
		master, err := c.getMaster(ctx, key)
		if err == nil && timesByMaster[master].IsZero() {
			timesByMaster[master], err = master.Time(ctx).Result()
		}
		if err != nil {
			return nil, wrapUnavailable(err)
		}
		times[i] = timesByMaster[master]
	}
	return times, nil
}

// syncClock applies the smallest correction that is consistent with TIME. Redis read its clock between
// the request and the reply, so a slow round trip only widens that interval and adds no error.
func (c *Client) syncClock(ctx context.Context) error {
	sentAt := c.clock.now()
	times, err := c.ReadTimes(ctx, c.keys.ClockKey)
	receivedAt := c.clock.now()
	if err != nil {
		return err
	}
	switch redisTime := times[0]; {
	case redisTime.Before(sentAt):
		c.clock.offset.Add(int64(redisTime.Sub(sentAt)))
	case redisTime.After(receivedAt):
		c.clock.offset.Add(int64(redisTime.Sub(receivedAt)))
	}
	return nil
}
