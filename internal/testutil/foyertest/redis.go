package foyertest

import (
	"os"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// Redis is the Redis deployment that a test's servers use.
type Redis struct {
	URL     string
	Masters []*redistest.Server

	t testing.TB
}

// topology selects the Redis deployment: "node", "sentinel" or "cluster". `make matrix` sets it.
// Any value also makes Start run two servers; if it is empty, Start runs one server on one node.
var topology = os.Getenv("FOYER_TEST_TOPOLOGY")

// NewRedis starts an empty Redis deployment of the type that FOYER_TEST_TOPOLOGY selects.
func NewRedis(t testing.TB) *Redis {
	t.Helper()
	switch topology {
	case "sentinel":
		deployment := redistest.StartSentinel(t)
		return &Redis{URL: deployment.URL(), Masters: []*redistest.Server{deployment.Master}, t: t}
	case "cluster":
		cluster := redistest.StartClusterWithReplicas(t)
		return &Redis{URL: cluster.URL(), Masters: cluster.Masters, t: t}
	}
	require.Contains(t, []string{"", "node"}, topology)
	node := redistest.StartNode(t)
	return &Redis{URL: node.URL(), Masters: []*redistest.Server{node}, t: t}
}

// ListKeys returns the keys that match pattern, from every master.
func (r *Redis) ListKeys(pattern string) []string {
	r.t.Helper()
	var allKeys []string
	for _, master := range r.Masters {
		keys, err := master.Client().Keys(r.t.Context(), pattern).Result()
		require.NoError(r.t, err)
		allKeys = append(allKeys, keys...)
	}
	return allKeys
}

// SecretsKey is the hash of all server-wide sealed values.
const SecretsKey = "foyer:{backend}:secrets"

// FindClient returns a client of the master that has key, which must exist.
func (r *Redis) FindClient(key string) *redis.Client {
	r.t.Helper()
	index := slices.IndexFunc(r.Masters, func(master *redistest.Server) bool { return master.Client().Exists(r.t.Context(), key).Val() == 1 })
	require.NotEqual(r.t, -1, index, "no master has key %s", key)
	return r.Masters[index].Client()
}

// ReadHash returns the fields of the hash at key, which must exist.
func (r *Redis) ReadHash(key string) map[string]string {
	r.t.Helper()
	fields, err := r.FindClient(key).HGetAll(r.t.Context(), key).Result()
	require.NoError(r.t, err)
	return fields
}
