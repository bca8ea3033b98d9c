package rdb

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// ScanKeys calls visit, concurrently, for each key that matches pattern. It may visit a key twice.
func (c *Client) ScanKeys(ctx context.Context, pattern string, visit func(ctx context.Context, key string) error) error {
	return c.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
		visits, ctx := errgroup.WithContext(ctx)
		visits.SetLimit(MaxPipelineLength)
		keys := master.Scan(ctx, 0, pattern, 1000).Iterator()
		for key := range keys.Vals(ctx) {
			visits.Go(func() error { return visit(ctx, key) })
		}
		return cmp.Or(visits.Wait(), wrapUnavailable(keys.Err()))
	})
}

// scanCursorFormat is the topology's fingerprint, the index of a master, and that master's SCAN cursor.
const scanCursorFormat = "%s %d %d"

// ScanPage is a resumable scan. It examines about count keys from cursor on, and returns those that
// match pattern. The first cursor is "", and so is nextCursor after the last page. A cursor can
// be stored and used by another process.
//
// A SCAN cursor is valid only on the Redis process that issued it. So after a restart, a failover or
// the reassignment of a slot, the scan starts again, and returns keys for a second time.
// While a slot is being reassigned, the error is apierror.Unavailable.
func (c *Client) ScanPage(ctx context.Context, pattern, cursor string, count int64) (keys []string, nextCursor string, err error) {
	masters, fingerprint, err := c.describeTopology(ctx)
	if err != nil {
		return nil, "", wrapUnavailable(err)
	}
	var cursorFingerprint string
	var masterIndex int
	var masterCursor uint64
	if _, err := fmt.Sscanf(cursor, scanCursorFormat, &cursorFingerprint, &masterIndex, &masterCursor); err != nil || cursorFingerprint != fingerprint {
		masterIndex, masterCursor = 0, 0
	}
	// The last cursor is past all masters, so that the fingerprint is also compared after the last SCAN.
	if masterIndex >= len(masters) {
		return nil, "", nil
	}
	if keys, masterCursor, err = masters[masterIndex].Scan(ctx, masterCursor, pattern, count).Result(); err != nil {
		return nil, "", wrapUnavailable(err)
	}
	if masterCursor == 0 {
		masterIndex++
	}
	return keys, fmt.Sprintf(scanCursorFormat, fingerprint, masterIndex, masterCursor), nil
}

// describeTopology returns the masters in a stable order, and a digest of their run IDs and slot ranges.
func (c *Client) describeTopology(ctx context.Context) (masters []*redis.Client, fingerprint string, err error) {
	var mu sync.Mutex
	mastersByID := map[string]*redis.Client{}
	err = c.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
		if err := c.checkNoSlotIsMigrating(ctx, master); err != nil {
			return err
		}
		info := master.InfoMap(ctx, "server")
		mu.Lock()
		defer mu.Unlock()
		// Some managed services omit run_id.
		mastersByID[cmp.Or(info.Item("Server", "run_id"), master.Options().Addr)] = master
		return info.Err()
	})
	parts := slices.Sorted(maps.Keys(mastersByID))
	for _, id := range parts {
		masters = append(masters, mastersByID[id])
	}
	if cluster, ok := c.redis.(*redis.ClusterClient); ok && err == nil {
		var slotRanges []redis.ClusterSlot
		slotRanges, err = cluster.ClusterSlots(ctx).Result() //nolint:staticcheck // go-redis requires this command anyway, and some services lack CLUSTER SHARDS.
		for _, slots := range slotRanges {
			parts = append(parts, fmt.Sprint(slots.Start, slots.End, slots.Nodes[0].ID))
		}
		slices.Sort(parts)
	}
	sum := sha256.Sum256(fmt.Append(nil, parts))
	return masters, fmt.Sprintf("%x", sum[:8]), err
}

var errSlotMigrating = apierror.New(apierror.Unavailable, "a cluster slot is being reassigned")

// checkNoSlotIsMigrating returns an error while keys can move from master to one that has been scanned already.
func (c *Client) checkNoSlotIsMigrating(ctx context.Context, master *redis.Client) error {
	if !c.IsCluster() {
		return nil
	}
	nodes, err := master.ClusterNodes(ctx).Result()
	if strings.Contains(nodes, "->-") { // A node lists each of its own migrating slots as [SLOT->-NODE].
		return errSlotMigrating
	}
	return err
}
