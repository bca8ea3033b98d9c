package redisproc

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// setUpEmptyPath points PATH and the cache at empty directories, and returns the directory on PATH.
func setUpEmptyPath(t *testing.T) string {
	t.Helper()
	binDir, homeDir := t.TempDir(), t.TempDir()
	t.Setenv("PATH", binDir)
	t.Setenv("HOME", homeDir)
	t.Setenv("XDG_CACHE_HOME", homeDir)
	t.Setenv(BinaryEnvVar, "")
	return binDir
}

func writeScript(t *testing.T, dir, name, body string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+body+"\n"), 0o700))
	return path
}

func writeFakeRedis(t *testing.T, dir, name, version string) string {
	t.Helper()
	return writeScript(t, dir, name, "echo Redis server v="+version+" bits=64")
}

func TestFindBinary_EnvVarOverridesPath(t *testing.T) {
	defaultPath := writeFakeRedis(t, setUpEmptyPath(t), "redis-server", "7.0.15")
	binary, err := FindBinary(t.Context(), false, discardLog)
	require.NoError(t, err)
	assert.Equal(t, Binary{defaultPath, Release{"redis", "7.0.15"}}, binary)

	overridePath := writeFakeRedis(t, t.TempDir(), "other", "10.1.0")
	t.Setenv(BinaryEnvVar, overridePath)
	binary, err = FindBinary(t.Context(), false, discardLog)
	require.NoError(t, err)
	assert.Equal(t, Binary{overridePath, Release{"redis", "10.1.0"}}, binary)

	t.Setenv(BinaryEnvVar, overridePath+"-typo")
	_, err = FindBinary(t.Context(), false, discardLog)
	assert.ErrorContains(t, err, BinaryEnvVar)
}

func TestFindBinary_ErrorIncludesCausesAndInstallCommand(t *testing.T) {
	binDir := setUpEmptyPath(t)
	writeScript(t, binDir, "micromamba", "echo the network is down; exit 1")
	_, err := FindBinary(t.Context(), false, discardLog)
	require.ErrorContains(t, err, getInstallCommand())
	assert.NotContains(t, err.Error(), "network", "allowDownload=false must not run a package manager")

	writeFakeRedis(t, binDir, "redis-server", "6.0.16")
	_, err = FindBinary(t.Context(), true, discardLog)
	for _, expected := range []string{"6.0.16", "7.0 or later", "the network is down", getInstallCommand()} {
		assert.ErrorContains(t, err, expected)
	}
}

func TestFindBinary_DownloadsOnceWithFallbackPackageManager(t *testing.T) {
	binDir, fixtureDir := setUpEmptyPath(t), t.TempDir()
	callLogPath := filepath.Join(fixtureDir, "calls")
	writeScript(t, binDir, "apt-get", "exit 100")
	writeScript(t, binDir, "conda", fmt.Sprintf(`echo call >> %q; while [ "$1" != --prefix ]; do shift; done; mkdir -p "$2/bin"; cp %q "$2/bin"`,
		callLogPath, writeFakeRedis(t, fixtureDir, "valkey-server", "8.1.0")))

	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			binary, err := FindBinary(t.Context(), true, discardLog)
			assert.NoError(t, err)
			assert.Equal(t, "8.1.0", binary.Version)
		})
	}
	callers.Wait()
	assert.Equal(t, 1, strings.Count(readFile(t, callLogPath), "call"))

	_, err := FindBinary(t.Context(), false, discardLog)
	assert.NoError(t, err, "the cached executable must be found without a download")
}
