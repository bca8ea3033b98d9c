package resilience

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func dialBuiltInRedis(t *testing.T, dataDir string) *redis.Client {
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: filepath.Join(dataDir, "redis", "redis.sock"), ReadTimeout: foyertest.DefaultTimeout})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// createShortTempDir returns a directory in which the built-in Redis's socket path fits the length limit of
// Unix sockets. A path under t.TempDir may exceed it.
func createShortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "foyer")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func getRedisPID(t *testing.T, dataDir string) int {
	pid, err := strconv.Atoi(dialBuiltInRedis(t, dataDir).InfoMap(t.Context()).Item("Server", "process_id"))
	require.NoError(t, err)
	return pid
}

func hasExited(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // The process remains a zombie if init does not reap it.
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(status), "zombie")
}

// requireUserKey returns the name of a user's key of the given kind, such as "sess". The key must exist.
func requireUserKey(t *testing.T, client redis.Cmdable, kind, userID string) string {
	key := fmt.Sprintf("foyer:{%04x}:%s:%s", uint16(crc32.ChecksumIEEE([]byte(userID))), kind, userID)
	require.EqualValues(t, 1, client.Exists(t.Context(), key).Val(), key)
	return key
}
