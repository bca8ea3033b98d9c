package redisproc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProcess_ExitsWhenParentIsKilled(t *testing.T) {
	const dirEnvVar = "REDISPROC_TEST_PARENT_DIR"
	if dir := os.Getenv(dirEnvVar); dir != "" {
		binary, err := FindBinary(t.Context(), false, discardLog)
		require.NoError(t, err)
		server, _ := mustOpen(t, Start, Config{Dir: dir, Binary: binary, Log: discardLog})
		fmt.Println(server.URL())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}

	t.Parallel()
	config := newTestConfig(t)
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), dirEnvVar+"="+config.Dir)
	_, err := parent.StdinPipe()
	require.NoError(t, err)
	stdout, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	url, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)

	client := connectClient(t, strings.TrimSpace(url))
	writeTestKey(t, client)
	pid := getPID(t, client)
	groupID, err := syscall.Getpgid(pid)
	require.NoError(t, err)
	assert.Equal(t, pid, groupID, "Redis must lead its own process group, to be excluded from the terminal's SIGINT")

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	require.Eventually(t, func() bool {
		// If init does not reap orphans, the killed process remains as a zombie.
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		return err != nil || strings.Contains(string(status), "zombie")
	}, testTimeout, 10*time.Millisecond)

	_, client = mustOpen(t, Start, config)
	requireTestValue(t, client, "k")
}

func TestLaunch_ProcessSurvivesExitOfCallingThread(t *testing.T) {
	t.Parallel()
	config, dir := newTestConfig(t), t.TempDir()
	launched := make(chan *Process)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread exits with the goroutine
		process, err := config.Binary.Launch(t.Context(), dir, "--port", "0", "--unixsocket", serverSocketName)
		assert.NoError(t, err)
		launched <- process
	}()
	process := <-launched
	require.NotNil(t, process)
	defer process.Kill()
	select {
	case <-process.done:
		t.Fatal(process.err)
	case <-time.After(300 * time.Millisecond):
	}
}

func TestSupervisor_LogsFullDiskAndBacksOff(t *testing.T) {
	t.Parallel()
	config := newTestConfig(t)
	server, _ := mustOpen(t, Start, config)
	require.NoError(t, server.Close())
	path := getIncrementPath(t, config)
	require.NoError(t, os.Remove(path))
	require.NoError(t, os.Symlink("/dev/full", path))

	log := recordLog(&config)
	server, _ = mustOpen(t, Start, config)
	require.Error(t, connectClient(t, server.URL()).Set(t.Context(), "k", "lost", 0).Err())
	log.waitForText(t, "the disk is full")
	log.waitForText(t, "running again")

	// Redis still has /dev/full open, and opens the regular file at its next restart.
	require.NoError(t, os.Remove(path))
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.Error(t, connectClient(t, server.URL()).Set(t.Context(), "k", "lost", 0).Err())
	require.Eventually(t, func() bool {
		reply, _ := sendCommand(t.Context(), server.dir.socketPath(serverSocketName), "SET k "+testValue)
		return reply == "+OK"
	}, testTimeout, 10*time.Millisecond)
	log.waitForText(t, "restart_in=200ms")
}
