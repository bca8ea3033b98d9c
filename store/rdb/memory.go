package rdb

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// lowMemoryPercent is the share of maxmemory from which a master is low on memory.
	lowMemoryPercent = 90
	// From fastPollPercent, memory is polled every fastPollInterval, so that a burst
	// of writes cannot go from below lowMemoryPercent to maxmemory between two polls.
	fastPollPercent  = 50
	fastPollInterval = 100 * time.Millisecond
)

func (m *masterStatus) isLowOnMemory() bool { return m.memoryPercent.Load() >= lowMemoryPercent }

// IsAnyMasterLowOnMemory reports whether a master was near maxmemory at its last poll.
func (c *Client) IsAnyMasterLowOnMemory() bool {
	return slices.ContainsFunc(c.listStatuses(), (*masterStatus).isLowOnMemory)
}

// IsMasterLowOnMemory reports whether the master of key was near maxmemory at its last poll.
func (c *Client) IsMasterLowOnMemory(ctx context.Context, key string) (bool, error) {
	master, err := c.getMaster(ctx, key)
	status := c.findStatus(master)
	return status != nil && status.isLowOnMemory(), wrapUnavailable(err)
}

// pollMemory updates the masters that have reached fastPollPercent.
func (c *Client) pollMemory(ctx context.Context) (err error) {
	for _, status := range c.listStatuses() {
		if status.memoryPercent.Load() < fastPollPercent {
			continue
		}
		if info := status.master.InfoMap(ctx, "memory"); info.Err() == nil {
			c.updateMemoryUse(status, info)
		} else {
			err = errors.Join(err, info.Err())
		}
	}
	return err
}

func (c *Client) updateMemoryUse(status *masterStatus, info *redis.InfoCmd) {
	// Redis excludes its AOF and replication buffers from the comparison with maxmemory.
	usedBytes := readInfoNumber(info, "Memory", "used_memory") - readInfoNumber(info, "Memory", "mem_not_counted_for_evict")
	maxBytes := readInfoNumber(info, "Memory", "maxmemory")
	var percent int64
	if maxBytes > 0 {
		percent = 100 * usedBytes / maxBytes
	}
	if previous := status.memoryPercent.Swap(percent); previous < lowMemoryPercent && percent >= lowMemoryPercent && c.onLowMemory != nil {
		c.onLowMemory(usedBytes, maxBytes)
	}
}
