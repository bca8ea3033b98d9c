package redisproc

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The first bytes of the base files that these releases write.
const (
	redis8Header  = "REDIS0014\xfa\x09redis-ver\x058.8.0\xfa"
	valkey9Header = "VALKEY080\xfa\x0avalkey-ver\x059.1.0\xfa"
)

func TestFindBinaryForData_PrefersProductThatWroteData(t *testing.T) {
	firstDir, secondDir, thirdDir := setUpEmptyPath(t), t.TempDir(), t.TempDir()
	t.Setenv("PATH", firstDir+":"+secondDir+":"+thirdDir)
	valkey := writeScript(t, firstDir, "valkey-server", "echo Valkey server v=9.1.0 bits=64")
	require.NoError(t, os.Symlink(valkey, filepath.Join(firstDir, "redis-server")))
	writeFakeRedis(t, secondDir, "redis-server", "7.0.15")
	redis8 := writeFakeRedis(t, thirdDir, "redis-server", "8.10.0")

	for header, expectedPath := range map[string]string{redis8Header: redis8, valkey9Header: valkey, "": valkey} {
		dataDir := t.TempDir()
		writeFile(t, filepath.Join(dataDir, redisDirName, singleAOFName), header)
		binary, err := FindBinaryForData(t.Context(), dataDir, false, discardLog)
		require.NoError(t, err)
		assert.Equal(t, expectedPath, binary.Path, "%q", header)
	}
}

func TestReadDataRelease_MatchesBinaryRelease(t *testing.T) {
	t.Parallel()
	config, redisDir := createDataDir(t)
	assert.Equal(t, config.Binary.Release, readDataRelease(redisDir))
}

func TestStart_ErrorNamesRequiredRelease(t *testing.T) {
	t.Parallel()
	for header, expectedFix := range map[string]string{
		"REDIS0999\xfa\x09redis-ver\x0699.1.0\xfa":  "install redis-server 99.1.0 or later",
		"VALKEY999\xfa\x0avalkey-ver\x0699.1.0\xfa": "install valkey-server 99.1.0 or later",
	} {
		config, redisDir := createDataDir(t)
		basePath := filepath.Join(redisDir, aofDirName, initialBaseName)
		writeFile(t, basePath, header)
		_, err := Start(t.Context(), config)
		require.ErrorContains(t, err, expectedFix)
		assert.NotContains(t, err.Error(), "check-aof")
		assert.Equal(t, header, readFile(t, basePath))
	}
}
