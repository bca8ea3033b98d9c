package redisproc

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func getMaxMemory(t *testing.T, client *redis.Client) uint64 {
	t.Helper()
	limit, err := getMemoryBytes(t.Context(), client, "maxmemory")
	require.NoError(t, err)
	return limit
}

func TestMaxMemory_DefaultsToAtMostHalfOfSystemMemory(t *testing.T) {
	t.Parallel()
	config := newTestConfig(t)
	log := recordLog(&config)
	server, client := mustOpen(t, Start, config)
	systemBytes, err := getMemoryBytes(t.Context(), client, "total_system_memory")
	require.NoError(t, err)
	limit := getMaxMemory(t, client)
	assert.Positive(t, limit)
	assert.LessOrEqual(t, limit, systemBytes/2)

	require.NoError(t, client.ShutdownNoSave(t.Context()).Err())
	log.waitForText(t, "running again")
	assert.Equal(t, limit, getMaxMemory(t, connectClient(t, server.URL())))
}

func TestMaxMemory_LoadsDataOverTheLimit(t *testing.T) {
	t.Parallel()
	config := newTestConfig(t)
	config.MaxMemory = new(ByteSize(0))
	server, client := mustOpen(t, Start, config)
	require.Zero(t, getMaxMemory(t, client))
	require.NoError(t, client.Set(t.Context(), "large", strings.Repeat("x", 8<<20), 0).Err())
	writeTestKey(t, client)
	require.NoError(t, server.Close())

	require.NoError(t, config.MaxMemory.UnmarshalText([]byte("4MiB")))
	log := recordLog(&config)
	_, client = mustOpen(t, Start, config)
	assert.EqualValues(t, 4<<20, getMaxMemory(t, client))
	requireTestValue(t, client, "k")
	assert.ErrorContains(t, client.Set(t.Context(), "k", "rejected", 0).Err(), "OOM")
	log.waitForText(t, "--redis-max-memory")
}

func TestMaxMemory_FloorIsMeasuredOnceAndRaisesTheDefault(t *testing.T) {
	t.Parallel()
	config, redisDir := createDataDir(t)
	floorPath := filepath.Join(redisDir, memoryFloorName)
	initialFloor := readFile(t, floorPath)
	server, client := mustOpen(t, Start, config)
	require.NoError(t, client.Set(t.Context(), "large", strings.Repeat("x", 8<<20), 0).Err())
	require.NoError(t, server.Close())
	server, _ = mustOpen(t, Start, config)
	require.NoError(t, server.Close())
	assert.Equal(t, initialFloor, readFile(t, floorPath))

	require.NoError(t, os.Remove(floorPath)) // as in a data directory of a release without a limit
	server, _ = mustOpen(t, Start, config)
	require.NoError(t, server.Close())
	assert.Greater(t, server.loadMemoryFloor(0), uint64(12<<20))

	writeFile(t, floorPath, "1125899906842624")
	_, client = mustOpen(t, Start, config)
	assert.EqualValues(t, 1<<50, getMaxMemory(t, client))
}

func TestByteSize_RejectsInvalidText(t *testing.T) {
	for _, text := range []string{"", "-1", "half", "2 parsecs", "15EiB"} {
		assert.ErrorContains(t, new(ByteSize).UnmarshalText([]byte(text)), "such as 512MiB", text)
	}
}
