package rdb

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

// assertScanIsComplete interrupts a scan with changeTopology, and resumes it on a new client.
func assertScanIsComplete(t *testing.T, url string, changeTopology func()) {
	const keyCount = 600
	ctx, client := t.Context(), openClient(t, url, testTimeout)
	pipe := client.Pipeline()
	for i := range keyCount {
		pipe.Set(ctx, fmt.Sprintf("{%d}key:%d", i%10, i), 1, 0)
	}
	_, err := pipe.Exec(ctx)
	require.NoError(t, err)

	isVisited := map[string]bool{}
	for cursor, isChanged := "", false; ; {
		var keys []string
		keys, cursor, err = client.ScanPage(ctx, "*key:*", cursor, 20)
		require.NoError(t, err)
		for _, key := range keys {
			isVisited[key] = true
		}
		if cursor == "" {
			break
		}
		if !isChanged && len(isVisited) > keyCount*3/4 {
			isChanged = true
			changeTopology()
			client = openClient(t, url, testTimeout)
		}
	}
	assert.Equal(t, keyCount, len(isVisited))
}

func TestScanPage_IsCompleteAcrossRedisRestart(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t, "appendonly yes", "appendfsync always")
	assertScanIsComplete(t, node.URL(), func() {
		node.Stop()
		node.Start()
	})
}

func TestScanPage_IsCompleteAcrossResharding(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	assertScanIsComplete(t, cluster.URL(), func() {
		for tag := range 10 {
			cluster.MoveSlot(fmt.Sprintf("{%d}", tag))
		}
	})
}

func TestScanPage_IsUnavailableWhileSlotIsMigrating(t *testing.T) {
	t.Parallel()
	ctx, cluster := t.Context(), redistest.StartCluster(t)
	client := openClient(t, cluster.URL(), testTimeout)
	slotRanges, err := cluster.Masters[0].Client().ClusterShards(ctx).Result()
	require.NoError(t, err)
	sourceIndex := slices.IndexFunc(cluster.Masters, func(master *redistest.Server) bool {
		return master.Addr() == fmt.Sprintf("%s:%d", slotRanges[0].Nodes[0].IP, slotRanges[0].Nodes[0].Port)
	})
	source, target, slot := cluster.Masters[sourceIndex].Client(), cluster.Masters[(sourceIndex+1)%len(cluster.Masters)].Client(), slotRanges[0].Slots[0].Start

	require.NoError(t, source.Do(ctx, "cluster", "setslot", slot, "migrating", target.ClusterMyID(ctx).Val()).Err())
	_, _, err = client.ScanPage(ctx, "*", "", 10)
	assert.ErrorIs(t, err, errSlotMigrating)

	require.NoError(t, source.Do(ctx, "cluster", "setslot", slot, "stable").Err())
	_, _, err = client.ScanPage(ctx, "*", "", 10)
	assert.NoError(t, err)
}
