package rdb

import (
	"context"
	"net"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// ForEachMaster calls visit, concurrently, for each master. On a cluster, the clients
// that it passes apply neither Timeout nor the error mapping.
func (c *Client) ForEachMaster(ctx context.Context, visit func(context.Context, *redis.Client) error) error {
	cluster, ok := c.redis.(*redis.ClusterClient)
	if !ok {
		return visit(ctx, c.redis.(*redis.Client))
	}
	shards, err := cluster.ClusterShards(ctx).Result()
	if err != nil {
		return err
	}
	replacedAddrs := findReplacedMasters(shards)
	return cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
		if replacedAddrs[node.NodeAddress()] {
			return nil
		}
		return visit(ctx, node)
	})
}

// findReplacedMasters returns the addresses of failed nodes that have no slots. After a
// failover, Redis 7 still lists the old master as a master, in a shard of its own.
func findReplacedMasters(shards []redis.ClusterShard) map[string]bool {
	replacedAddrs := map[string]bool{}
	for _, shard := range shards {
		for _, node := range shard.Nodes {
			for _, port := range []int64{node.Port, node.TLSPort} {
				if len(shard.Slots) == 0 && node.Health != "online" {
					replacedAddrs[net.JoinHostPort(node.Endpoint, strconv.FormatInt(port, 10))] = true
				}
			}
		}
	}
	return replacedAddrs
}

// getMaster returns the master of the slot of key.
func (c *Client) getMaster(ctx context.Context, key string) (*redis.Client, error) {
	if cluster, ok := c.redis.(*redis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, key) // no round trip: Open has loaded the topology
	}
	return c.redis.(*redis.Client), nil
}

// IsCluster reports whether two keys can be on masters that fail over independently.
func (c *Client) IsCluster() bool {
	_, isCluster := c.redis.(*redis.ClusterClient)
	return isCluster
}

// hasMasterDiscovery reports whether a cluster or a Sentinel, and not the URL, determines the masters.
func (c *Client) hasMasterDiscovery() bool {
	node, ok := c.redis.(*redis.Client)
	return !ok || node.Options().Addr == "FailoverClient" // as go-redis names a Sentinel's client
}

// FindKeyOnMaster returns the first KeyScheme.ProbeKey that is in a slot of master.
func (c *Client) FindKeyOnMaster(ctx context.Context, master *redis.Client) (key string, found bool) {
	const maxCandidates = 4096 // a master that matches none has almost no slots
	for index := range maxCandidates {
		key := c.keys.ProbeKey(index)
		if owner, err := c.getMaster(ctx, key); err != nil || owner == master {
			return key, err == nil
		}
	}
	return "", false
}

// reloadClusterTopology makes a cluster client reload the slot assignment in the background.
func (c *Client) reloadClusterTopology(ctx context.Context) {
	if cluster, ok := c.redis.(*redis.ClusterClient); ok {
		cluster.ReloadState(ctx)
	}
}
