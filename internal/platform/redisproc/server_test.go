package redisproc

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStart_IsPrivateAndDurableForAnyPath(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"d", `my "数据" #1?%41 [x]`, strings.Repeat("long/", 60)} {
		config := newTestConfig(t)
		config.Dir = filepath.Join(config.Dir, name)
		server, client := mustOpen(t, Start, config)
		writeTestKey(t, client)
		assert.Equal(t, map[string]string{"port": "0"}, client.ConfigGet(t.Context(), "port").Val())
		assert.Equal(t, map[string]string{"appendfsync": "always"}, client.ConfigGet(t.Context(), "appendfsync").Val())
		for _, dir := range []string{config.Dir, filepath.Join(config.Dir, "redis")} {
			info, err := os.Stat(dir)
			require.NoError(t, err)
			assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
		}
		pid := getPID(t, client)
		require.NoError(t, server.Close())
		require.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)

		_, client = mustOpen(t, Attach, config)
		requireTestValue(t, client, "k")
	}
}

func TestStart_KeepsRunningAfterContextCancellation(t *testing.T) {
	t.Parallel()
	_, client := mustOpen(t, func(ctx context.Context, config Config) (*Server, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		return Start(ctx, config)
	}, newTestConfig(t))
	assert.Never(t, func() bool { return client.Ping(context.Background()).Err() != nil }, 300*time.Millisecond, 50*time.Millisecond)
}

func TestStart_AllowsAttachButRejectsSecondServer(t *testing.T) {
	t.Parallel()
	config := newTestConfig(t)
	_, client := mustOpen(t, Start, config)

	_, err := Start(t.Context(), config)
	require.ErrorIs(t, err, ErrInUse)
	assert.ErrorContains(t, err, config.Dir)

	command, commandClient := mustOpen(t, Attach, config)
	writeTestKey(t, commandClient)
	require.NoError(t, command.Close())
	requireTestValue(t, client, "k")
}

func TestAttach_BlocksStartAndAttachUntilClose(t *testing.T) {
	t.Parallel()
	for _, start := range []startFunc{Start, Attach} {
		config := newTestConfig(t)
		command, commandClient := mustOpen(t, Attach, config)
		log := recordLog(&config)
		var waiter *Server
		startResult := make(chan error, 1)
		go func() {
			var err error
			waiter, err = start(t.Context(), config)
			startResult <- err
		}()
		log.waitForText(t, "waiting for the data directory")
		writeTestKey(t, commandClient)
		require.NoError(t, command.Close())

		require.NoError(t, <-startResult)
		requireTestValue(t, connectClient(t, waiter.URL()), "k")
		require.NoError(t, waiter.Close())
	}
}

func TestSupervisor_RestartsKilledProcess(t *testing.T) {
	t.Parallel()
	config := newTestConfig(t)
	log := recordLog(&config)
	server, client := mustOpen(t, Start, config)
	writeTestKey(t, client)
	require.NoError(t, syscall.Kill(getPID(t, client), syscall.SIGKILL))
	log.waitForText(t, "signal: killed")
	log.waitForText(t, "running again")
	requireTestValue(t, connectClient(t, server.URL()), "k")
}

func TestStart_LoadsTruncatedAOFButRejectsCorruptAOF(t *testing.T) {
	t.Parallel()
	config := newTestConfig(t)
	server, client := mustOpen(t, Start, config)
	require.NoError(t, client.Eval(t.Context(), `for i = 1, 50000 do redis.call("SET", i, ARGV[1]) end return 1`, nil, testValue).Err())
	require.NoError(t, server.Close())
	path := getIncrementPath(t, config)
	validAOF, err := os.ReadFile(path)
	require.NoError(t, err)

	for _, tail := range []string{"*3\r\n$3\r\nSE", "*1\r\n$5\r\nMULTI\r\n*2\r\n$3\r\nDEL\r\n$5\r\n50000\r\n"} {
		require.NoError(t, os.WriteFile(path, []byte(string(validAOF)+tail), 0o600))
		server, client = mustOpen(t, Start, config)
		requireTestValue(t, client, "50000")
		require.NoError(t, server.Close())
	}

	require.NoError(t, os.WriteFile(path, []byte("junk\r\n"+string(validAOF)), 0o600))
	_, err = Start(t.Context(), config)
	assert.ErrorContains(t, err, "corrupt in the command at offset 0")
}

func TestStart_StopsOrphanedProcess(t *testing.T) {
	t.Parallel()
	for _, socket := range []string{serverSocketName, commandSocketName} {
		config := newTestConfig(t)
		dir, err := openDataDirectory(config.Dir)
		require.NoError(t, err)
		defer dir.close()
		unlockedServer := &Server{config: config, dir: dir, socketName: socket}
		unlockedServer.config.Fsync = "everysec"
		orphan, err := unlockedServer.launchProcess(t.Context())
		require.NoError(t, err)
		defer orphan.Kill()
		writeTestKey(t, connectClient(t, unlockedServer.URL()))

		_, client := mustOpen(t, Start, config)
		requireTestValue(t, client, "k")
		select {
		case <-orphan.done:
		case <-time.After(testTimeout):
			t.Fatal("the orphaned process did not exit within testTimeout")
		}
	}
}
