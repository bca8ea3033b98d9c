package rdb

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// masterStatus caches the last INFO of one master, so that requests never send INFO.
type masterStatus struct {
	master        *redis.Client
	hasReplica    atomic.Bool
	memoryPercent atomic.Int64 // of maxmemory; 0 without one
}

// pollMasters updates the status of every master, and returns their replies to INFO.
func (c *Client) pollMasters(ctx context.Context) (infos []*redis.InfoCmd, err error) {
	var mu sync.Mutex
	var polled []*masterStatus
	err = c.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
		status := c.findStatus(master)
		if status == nil {
			status = &masterStatus{master: master}
		}
		info := master.InfoMap(ctx)
		if info.Err() == nil {
			status.hasReplica.Store(hasOnlineReplica(info))
			c.updateMemoryUse(status, info)
		}
		mu.Lock()
		defer mu.Unlock()
		polled, infos = append(polled, status), append(infos, info)
		return info.Err()
	})
	if len(polled) > 0 {
		c.masters.Store(&polled)
	}
	return infos, err
}

func (c *Client) refreshMasters(ctx context.Context) error {
	_, err := c.pollMasters(ctx)
	return err
}

// ListMasters returns the masters of the last poll, without a round trip.
func (c *Client) ListMasters() (masters []*redis.Client) {
	for _, status := range c.listStatuses() {
		masters = append(masters, status.master)
	}
	return masters
}

func (c *Client) listStatuses() []*masterStatus {
	if masters := c.masters.Load(); masters != nil {
		return *masters
	}
	return nil
}

// findStatus returns nil for a node that was not a master at the last poll.
func (c *Client) findStatus(master *redis.Client) *masterStatus {
	masters := c.listStatuses()
	if i := slices.IndexFunc(masters, func(m *masterStatus) bool { return m.master == master }); i >= 0 {
		return masters[i]
	}
	return nil
}

// hasOnlineReplica ignores replicas in their initial synchronization, which acknowledge nothing.
func hasOnlineReplica(info *redis.InfoCmd) bool {
	for field, value := range info.Val()["Replication"] {
		if strings.HasPrefix(field, "slave") && strings.Contains(value, "state=online") {
			return true
		}
	}
	return false
}

// readInfoNumber returns 0 for a field that INFO lacks.
func readInfoNumber(info *redis.InfoCmd, section, field string) int64 {
	number, _ := strconv.ParseInt(info.Item(section, field), 10, 64)
	return number
}
