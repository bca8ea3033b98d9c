package redisproc

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ageFiles subtracts age from the modification times of the AOF and the quarantined files.
func ageFiles(t *testing.T, redisDir string, age time.Duration) {
	t.Helper()
	for _, path := range globFiles(redisDir, quarantineDirName+"/*", aofDirName+"/*") {
		if info, err := os.Stat(path); err == nil { // a concurrent rewrite may have deleted the file
			_ = os.Chtimes(path, time.Time{}, info.ModTime().Add(-age))
		}
	}
}

func waitForFirstRewrite(t *testing.T, redisDir string) {
	t.Helper()
	require.Eventually(t, func() bool {
		return len(globFiles(redisDir, aofDirName+"/appendonly.aof.1.*")) == 0
	}, testTimeout, 10*time.Millisecond)
}

func TestRewrite_IsNotPostponedByRestarts(t *testing.T) {
	t.Parallel()
	config, redisDir := createDataDir(t)
	for range 2 {
		ageFiles(t, redisDir, rewriteInterval/3)
		server, client := mustOpen(t, Start, config)
		writeTestKey(t, client)
		require.NoError(t, server.Close())
		files, err := readManifest(redisDir)
		require.NoError(t, err)
		require.False(t, isRewriteDue(redisDir, files))
	}
	_, client := mustOpen(t, Start, config)
	ageFiles(t, redisDir, rewriteInterval/3)
	waitForFirstRewrite(t, redisDir)
	requireTestValue(t, client, "k")
}

func TestRewrite_DeletesStaleFilesButNotCorruptTails(t *testing.T) {
	t.Parallel()
	config, redisDir := createDataDir(t)
	partialRewrite := filepath.Join(redisDir, "temp-rewriteaof-123.aof")
	incompleteTail := filepath.Join(redisDir, quarantineDirName, incompletePrefix+"1.aof")
	corruptTail := filepath.Join(redisDir, quarantineDirName, corruptPrefix+"1.aof")
	for _, path := range []string{partialRewrite, incompleteTail, corruptTail} {
		writeFile(t, path, "ann@example.com")
	}
	ageFiles(t, redisDir, rewriteInterval)
	log := recordLog(&config)
	mustOpen(t, Start, config)
	waitForFirstRewrite(t, redisDir)
	assert.NoFileExists(t, partialRewrite)
	assert.NoFileExists(t, incompleteTail)
	assert.FileExists(t, corruptTail)
	log.waitForText(t, corruptTail)
}

func TestRewrite_CompactsLargeIncrement(t *testing.T) {
	t.Parallel()
	config := newTestConfig(t)
	_, client := mustOpen(t, Start, config)
	for range 8 {
		require.NoError(t, client.Set(t.Context(), "large", strings.Repeat("x", minRewriteBytes/8), 0).Err())
	}
	waitForFirstRewrite(t, filepath.Join(config.Dir, redisDirName))
}
