package redisproc

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	testTimeout = time.Minute
	testValue   = "persisted"
)

var discardLog = slog.New(slog.DiscardHandler)

type startFunc func(context.Context, Config) (*Server, error)

func newTestConfig(t *testing.T) Config {
	t.Helper()
	binary, err := FindBinary(t.Context(), true, discardLog)
	require.NoError(t, err)
	return Config{Dir: filepath.Join(t.TempDir(), "data"), Binary: binary, Log: discardLog}
}

func mustOpen(t *testing.T, start startFunc, config Config) (*Server, *redis.Client) {
	t.Helper()
	server, err := start(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server, connectClient(t, server.URL())
}

func connectClient(t *testing.T, url string) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(url)
	require.NoError(t, err)
	options.MaxRetries, options.DialerRetries, options.ReadTimeout = -1, 1, testTimeout
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}

func writeTestKey(t *testing.T, client *redis.Client) {
	t.Helper()
	require.NoError(t, client.Set(t.Context(), "k", testValue, 0).Err())
}

func requireTestValue(t *testing.T, client *redis.Client, key string) {
	t.Helper()
	value, err := client.Get(t.Context(), key).Result()
	require.NoError(t, err)
	require.Equal(t, testValue, value)
}

func getPID(t *testing.T, client *redis.Client) int {
	t.Helper()
	pid, err := strconv.Atoi(client.InfoMap(t.Context(), "server").Item("Server", "process_id"))
	require.NoError(t, err)
	return pid
}

func getIncrementPath(t *testing.T, config Config) string {
	t.Helper()
	files := globFiles(config.Dir, "redis/appendonlydir/*.incr.aof")
	require.Len(t, files, 1)
	return files[0]
}

// logRecorder lets a test wait for a log line.
type logRecorder struct {
	mu   sync.Mutex
	text strings.Builder
}

func recordLog(config *Config) *logRecorder {
	r := &logRecorder{}
	config.Log = slog.New(slog.NewTextHandler(r, nil))
	return r
}

func (r *logRecorder) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(p)
}

func (r *logRecorder) waitForText(t *testing.T, expected string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		r.mu.Lock()
		defer r.mu.Unlock()
		assert.Contains(c, r.text.String(), expected)
	}, testTimeout, 10*time.Millisecond)
}

// createDataDir returns the configuration and the Redis directory of a stopped server on which writeTestKey has run.
func createDataDir(t *testing.T) (config Config, redisDir string) {
	t.Helper()
	config = newTestConfig(t)
	server, client := mustOpen(t, Start, config)
	writeTestKey(t, client)
	require.NoError(t, server.Close())
	return config, filepath.Join(config.Dir, redisDirName)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}
