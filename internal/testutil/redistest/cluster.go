package redistest

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

const (
	masterCount = 3
	slotCount   = 16384
)

// Cluster is a Redis Cluster. Its fields are the initial roles: Replicas[i] replicates Masters[i].
type Cluster struct {
	Masters  []*Server
	Replicas []*Server
	client   *redis.ClusterClient
}

// StartCluster starts a cluster of three masters. Redis delays a new master's writes for two seconds, so share one
// cluster among subtests. For config, see StartNode.
func StartCluster(t testing.TB, config ...string) *Cluster {
	t.Helper()
	return StartClusterWithNodeConfig(t, func(int) []string { return config })
}

// StartClusterWithNodeConfig is like StartCluster, with a separate config for each index of Masters.
func StartClusterWithNodeConfig(t testing.TB, getNodeConfig func(index int) []string) *Cluster {
	t.Helper()
	return startCluster(t, 0, getNodeConfig)
}

// StartClusterWithReplicas is like StartCluster, with one replica per master. Failover takes a few seconds.
func StartClusterWithReplicas(t testing.TB, config ...string) *Cluster {
	t.Helper()
	return startCluster(t, masterCount, func(int) []string {
		return append([]string{"cluster-node-timeout 2000", "cluster-replica-validity-factor 0"}, config...)
	})
}

func startCluster(t testing.TB, replicaCount int, getNodeConfig func(index int) []string) *Cluster {
	t.Helper()
	nodes := make([]*Server, masterCount+replicaCount)
	for i := range nodes {
		node := StartNode(t, append([]string{"cluster-enabled yes"}, getNodeConfig(i)...)...)
		// Distinct epochs and a full mesh of CLUSTER MEET commands avoid waiting for gossip to converge.
		node.mustExecute("CLUSTER", "SET-CONFIG-EPOCH", i+1)
		if i < masterCount {
			node.mustExecute("CLUSTER", "ADDSLOTSRANGE", i*slotCount/masterCount, (i+1)*slotCount/masterCount-1)
		}
		for _, peer := range nodes[:i] {
			node.mustExecute("CLUSTER", "MEET", loopbackIP, peer.port, peer.busPort)
		}
		nodes[i] = node
	}
	c := &Cluster{Masters: nodes[:masterCount:masterCount], Replicas: nodes[masterCount:]}

	for i, replica := range c.Replicas {
		id, err := c.Masters[i].client.ClusterMyID(context.Background()).Result()
		require.NoError(t, err)
		replica.waitForReply(1, "OK", "CLUSTER", "REPLICATE", id)
	}
	for i, replica := range c.Replicas {
		replica.waitForInitialSync()
		c.Masters[i].waitForReply(1, "state=online", "INFO", "replication")
	}
	for _, node := range nodes {
		node.waitForReply(1, "cluster_state:ok", "CLUSTER", "INFO")
		node.waitForReply(replicaCount, "slave", "CLUSTER", "NODES")
	}

	var addrs []string
	for _, node := range nodes {
		addrs = append(addrs, node.Addr())
	}
	c.client = closeOnCleanup(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: addrs, ReadTimeout: waitTimeout}))
	return c
}

// URL returns the redis:// address of the first master.
func (c *Cluster) URL() string { return c.Masters[0].URL() }

// Nodes returns the masters and then the replicas.
func (c *Cluster) Nodes() []*Server { return slices.Concat(c.Masters, c.Replicas) }

// Client returns a client of the whole cluster.
func (c *Cluster) Client() *redis.ClusterClient { return c.client }

// MoveSlot moves the slot of a key to the next master, as redis-cli --cluster reshard does.
func (c *Cluster) MoveSlot(key string) {
	ctx := context.Background()
	slot := int(c.client.ClusterKeySlot(ctx, key).Val())
	ownerIndex := slices.IndexFunc(c.Masters, func(s *Server) bool { return s.client.Exists(ctx, key).Err() == nil })
	source, target := c.Masters[ownerIndex], c.Masters[(ownerIndex+1)%len(c.Masters)]
	sourceID, targetID := source.client.ClusterMyID(ctx).Val(), target.client.ClusterMyID(ctx).Val()
	target.mustExecute("CLUSTER", "SETSLOT", slot, "IMPORTING", sourceID)
	source.mustExecute("CLUSTER", "SETSLOT", slot, "MIGRATING", targetID)
	for {
		keys := source.client.ClusterGetKeysInSlot(ctx, slot, 3).Val() // small batches temporarily split a user's keys across nodes
		if len(keys) == 0 {
			break
		}
		migrateCommand := []any{"MIGRATE", loopbackIP, target.port, "", 0, waitTimeout.Milliseconds(), "REPLACE", "KEYS"}
		for _, key := range keys {
			migrateCommand = append(migrateCommand, key)
		}
		source.mustExecute(migrateCommand...)
	}
	target.mustExecute("CLUSTER", "SETSLOT", slot, "NODE", targetID)
	source.mustExecute("CLUSTER", "SETSLOT", slot, "NODE", targetID)
	// A replica promoted with a stale slot map would reclaim the slot without its keys.
	for _, node := range c.Nodes() {
		require.Eventually(target.t, func() bool {
			//nolint:staticcheck // Clients discover slots with CLUSTER SLOTS, so its reply must be current.
			return slices.ContainsFunc(node.client.ClusterSlots(ctx).Val(), func(s redis.ClusterSlot) bool {
				return s.Start <= slot && slot <= s.End && s.Nodes[0].ID == targetID
			})
		}, waitTimeout, 10*time.Millisecond)
	}
}
