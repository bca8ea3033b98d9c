package rdb

import (
	"net"
	"net/url"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestSendReads_RunsLastReadAfterRedirectedReads(t *testing.T) {
	t.Parallel()
	const dataKey, counterKey = "{slot}:data", "{slot}:counter"
	ctx, cluster := t.Context(), redistest.StartCluster(t)
	client := openClient(t, cluster.URL(), testTimeout)
	require.NoError(t, client.Direct().MSet(ctx, dataKey, "data", counterKey, 0).Err())
	// INCR as the last read reveals how often it ran.
	sendReads := func() int64 {
		data, counter := redis.NewStringCmd(ctx, "get", dataKey), redis.NewIntCmd(ctx, "incr", counterKey)
		require.NoError(t, client.SendReads(ctx, dataKey, []redis.Cmder{data}, counter))
		assert.Equal(t, "data", data.Val())
		return counter.Val()
	}
	assert.EqualValues(t, 1, sendReads())

	sourceIndex := slices.IndexFunc(cluster.Masters, func(s *redistest.Server) bool { return s.Client().Exists(ctx, dataKey).Err() == nil })
	source, target := cluster.Masters[sourceIndex].Client(), cluster.Masters[(sourceIndex+1)%len(cluster.Masters)].Client()
	slot := source.ClusterKeySlot(ctx, dataKey).Val()
	host, port, _ := net.SplitHostPort(target.Options().Addr)
	require.NoError(t, target.Do(ctx, "cluster", "setslot", slot, "importing", source.ClusterMyID(ctx).Val()).Err())
	require.NoError(t, source.Do(ctx, "cluster", "setslot", slot, "migrating", target.ClusterMyID(ctx).Val()).Err())
	require.NoError(t, source.Migrate(ctx, host, port, dataKey, 0, testTimeout).Err())
	assert.EqualValues(t, 3, sendReads(), "once before the redirected read, and once after it")
}

func TestConnectCluster_NeverReadsFromReplicas(t *testing.T) {
	u, err := url.Parse("redis://127.0.0.1:1?read_only=true&route_by_latency=true&route_randomly=true")
	require.NoError(t, err)
	client, err := connectCluster(u, testTimeout)
	require.NoError(t, err)
	defer client.Close()
	options := client.(*redis.ClusterClient).Options()
	assert.False(t, options.ReadOnly || options.RouteByLatency || options.RouteRandomly)
}
