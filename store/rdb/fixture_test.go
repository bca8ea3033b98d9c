package rdb

import (
	"crypto/rand"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

const (
	testTimeout = 10 * time.Second
	// pollTimeout bounds the wait for a condition that must become true.
	pollTimeout  = time.Minute
	pollInterval = 5 * time.Millisecond
)

func getHashTag(key string) string { return key[:strings.IndexByte(key, '}')+1] }

func openClient(t *testing.T, url string, timeout time.Duration) *Client {
	t.Helper()
	client, err := Open(t.Context(), Config{URL: url, Timeout: timeout, ShouldWaitForRedis: true, Keys: KeyScheme{
		ClockKey:          "clock",
		ProbeKey:          strconv.Itoa,
		NewIdempotencyKey: func(key string) string { return getHashTag(key) + rand.Text() },
		ReplicaBarrierKey: func(key string) string { return getHashTag(key) + "barrier" },
	}})
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// runOnNodeAndCluster runs test on a single node and on a cluster of three masters.
func runOnNodeAndCluster(t *testing.T, test func(t *testing.T, client *Client)) {
	t.Helper()
	t.Parallel()
	t.Run("node", func(t *testing.T) {
		t.Parallel()
		test(t, openClient(t, redistest.StartNode(t).URL(), testTimeout))
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		test(t, openClient(t, redistest.StartCluster(t).URL(), testTimeout))
	})
}
