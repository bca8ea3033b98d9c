package redistest_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// connectClient returns a client with retries disabled, so that every failure is visible.
func connectClient(t *testing.T, url string) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(url)
	require.NoError(t, err)
	options.MaxRetries, options.DialerRetries = -1, 1
	options.ContextTimeoutEnabled, options.ReadTimeout = true, time.Minute
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	require.NoError(t, client.Ping(t.Context()).Err())
	return client
}

func TestServer_RestartsOnSamePort(t *testing.T) {
	t.Parallel()
	for config, expectedCount := range map[string]int64{"appendonly no": 0, "appendonly yes": 1} {
		node := redistest.StartNode(t, config, "appendfsync always")
		client := connectClient(t, node.URL())
		require.NoError(t, client.Set(t.Context(), "k", "v", 0).Err())
		node.Stop()
		require.Error(t, client.Ping(t.Context()).Err())
		node.Start()
		actualCount, err := node.Client().Exists(t.Context(), "k").Result()
		require.NoError(t, err)
		assert.Equal(t, expectedCount, actualCount, config)
	}
}

func TestServer_DoesNotReplyWhileSuspended(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	client := connectClient(t, node.URL())
	node.Suspend()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	require.Error(t, client.Ping(ctx).Err())
	node.Resume()
	require.NoError(t, client.Ping(t.Context()).Err())
}

func TestCluster_DistributesKeysAcrossMasters(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	for i := range 30 {
		require.NoError(t, cluster.Client().Set(t.Context(), fmt.Sprint("k", i), i, 0).Err())
	}
	require.Len(t, cluster.Nodes(), 3)
	for _, node := range cluster.Nodes() {
		assert.Positive(t, node.Client().DBSize(t.Context()).Val())
	}
}

func requirePromoted(t *testing.T, replica *redistest.Server) {
	t.Helper()
	require.Eventually(t, func() bool {
		return replica.Client().InfoMap(t.Context(), "replication").Item("Replication", "role") == "master"
	}, time.Minute, 50*time.Millisecond)
}

func TestCluster_PromotesReplicaAfterMasterStops(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartClusterWithReplicas(t)
	cluster.Masters[1].Stop()
	requirePromoted(t, cluster.Replicas[1])
}

func TestSentinel_PromotesReplicaAfterMasterStops(t *testing.T) {
	t.Parallel()
	group := redistest.StartSentinel(t)
	options, err := redis.ParseFailoverURL(group.URL())
	require.NoError(t, err)
	assert.NotEmpty(t, options.MasterName)
	require.NoError(t, group.Client().Set(t.Context(), "k", "v", 0).Err())
	assert.Equal(t, "v", group.Master.Client().Get(t.Context(), "k").Val())
	group.Master.Stop()
	requirePromoted(t, group.Replica)
}

func TestFaultProxy_DropsOneReplyAfterExecution(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	proxy := redistest.StartProxy(t, node)
	client := connectClient(t, proxy.URL())
	script := redis.NewScript(`return redis.call("INCR", KEYS[1])`)

	proxy.DropReplyTo("counter")
	require.NoError(t, client.Incr(t.Context(), "other").Err())
	require.Error(t, script.Run(t.Context(), client, []string{"counter"}).Err())
	assert.Equal(t, "1", node.Client().Get(t.Context(), "counter").Val(), "the preceding NOSCRIPT reply must be forwarded")
	require.NoError(t, script.Run(t.Context(), client, []string{"counter"}).Err())
	assert.Equal(t, 1, proxy.DroppedCount())
}

func TestFaultProxy_DropsReplyOfPipelineInWhichAnotherScriptIsMissing(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	proxy := redistest.StartProxy(t, node)
	pipe := connectClient(t, proxy.URL()).Pipeline()
	redis.NewScript(`return 1`).EvalSha(t.Context(), pipe, nil)
	increment := pipe.Incr(t.Context(), "counter")

	proxy.DropReplyTo("counter")
	_, _ = pipe.Exec(t.Context())
	require.Error(t, increment.Err())
	assert.Equal(t, 1, proxy.DroppedCount())
}

func TestFaultProxy_CountsPipelineAsOneRoundTrip(t *testing.T) {
	t.Parallel()
	proxy := redistest.StartProxy(t, redistest.StartNode(t))
	client := connectClient(t, proxy.URL())
	for _, commandCount := range []int{1, 100, 5000} {
		initialCount := proxy.RoundTripCount()
		pipe := client.Pipeline()
		for i := range commandCount {
			pipe.HLen(t.Context(), fmt.Sprintf("%064d", i))
		}
		_, err := pipe.Exec(t.Context())
		require.NoError(t, err)
		require.NoError(t, client.Ping(t.Context()).Err())
		assert.Equal(t, 2, proxy.RoundTripCount()-initialCount, "%d commands", commandCount)
	}
}

func TestFaultProxy_ClosesOpenConnections(t *testing.T) {
	t.Parallel()
	proxy := redistest.StartProxy(t, redistest.StartNode(t))
	client := connectClient(t, proxy.URL())
	conn := client.Conn()
	defer conn.Close()
	require.NoError(t, conn.Ping(t.Context()).Err())
	proxy.CloseConnections()
	require.Error(t, conn.Ping(t.Context()).Err())
	require.NoError(t, client.Ping(t.Context()).Err())
}
