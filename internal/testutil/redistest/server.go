// Package redistest runs real Redis servers on loopback for tests, and a proxy that injects faults.
//
// Every server stops in the cleanup of the test that started it. Set FOYER_REDIS_SERVER to test another executable,
// such as Valkey.
package redistest

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/redisproc"
)

const (
	loopbackIP = "127.0.0.1"
	// waitTimeout bounds every wait. Only a failing test reaches it, so it is long enough for a heavily loaded machine.
	waitTimeout = time.Minute
)

var findBinaryOnce = sync.OnceValues(func() (redisproc.Binary, error) {
	return redisproc.FindBinary(context.Background(), true, slog.Default())
})

// FindBinary returns the server executable for tests, and downloads one if none is installed.
func FindBinary(t testing.TB) redisproc.Binary {
	t.Helper()
	binary, err := findBinaryOnce()
	require.NoError(t, err)
	return binary
}

// Server is one Redis process on a loopback port.
type Server struct {
	t       testing.TB
	binary  redisproc.Binary
	dir     string
	args    []string
	port    int
	busPort int // used only in a cluster
	process *redisproc.Process
	client  *redis.Client
}

// StartNode starts an empty Redis without persistence. Each config is a line of redis.conf, such as "maxmemory 2mb";
// with "appendonly yes" the data survives Stop and Start.
func StartNode(t testing.TB, config ...string) *Server {
	t.Helper()
	return startNode(t, FindBinary(t), config)
}

// StartPeerNode is like StartNode, but runs the executable that FOYER_TEST_PEER_SERVER names, if that is set. It is for
// tests that move data between two products, such as Redis and Valkey.
func StartPeerNode(t testing.TB, config ...string) *Server {
	t.Helper()
	name := os.Getenv("FOYER_TEST_PEER_SERVER")
	if name == "" {
		return StartNode(t, config...)
	}
	path, err := exec.LookPath(name)
	require.NoError(t, err)
	return startNode(t, redisproc.Binary{Path: path}, config)
}

func startNode(t testing.TB, binary redisproc.Binary, config []string) *Server {
	t.Helper()
	defaults := []string{`save ""`, "repl-diskless-sync-delay 0", "repl-ping-replica-period 1"}
	return startServer(t, binary, append(defaults, config...))
}

func startServer(t testing.TB, binary redisproc.Binary, config []string, args ...string) *Server {
	t.Helper()
	s := &Server{t: t, binary: binary, dir: t.TempDir(), args: append([]string{"redis.conf"}, args...)}
	s.port, s.busPort = ReservePort(t), ReservePort(t)
	text := fmt.Sprintf("bind %s\nport %d\ncluster-port %d\n%s\n", loopbackIP, s.port, s.busPort, strings.Join(config, "\n"))
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "redis.conf"), []byte(text), 0o600))
	require.NoError(t, s.launchProcess(), "start Redis")
	t.Cleanup(s.Stop)
	s.client = closeOnCleanup(t, redis.NewClient(&redis.Options{Addr: s.Addr(), ReadTimeout: waitTimeout}))
	return s
}

func formatLoopbackAddr(port int) string {
	return net.JoinHostPort(loopbackIP, strconv.Itoa(port))
}

func (s *Server) launchProcess() error {
	ctx, cancel := context.WithTimeout(context.Background(), waitTimeout)
	defer cancel()
	process, err := s.binary.Launch(ctx, s.dir, s.args...)
	if err == nil {
		s.process = process
	}
	return err
}

// Addr returns the server's host and port.
func (s *Server) Addr() string { return formatLoopbackAddr(s.port) }

// URL returns the server's redis:// address.
func (s *Server) URL() string { return "redis://" + s.Addr() }

// Client returns a direct client of this server, for inspecting its data.
func (s *Server) Client() *redis.Client { return s.client }

// Stop kills the server with SIGKILL, to simulate a crash.
func (s *Server) Stop() { s.process.Kill() }

// Start restarts a stopped server on the same port.
func (s *Server) Start() {
	s.t.Helper()
	require.NoError(s.t, s.launchProcess(), "restart Redis")
}

// Suspend sends SIGSTOP to the server. Connections stay open, but receive no replies.
func (s *Server) Suspend() {
	s.t.Helper()
	require.NoError(s.t, s.process.Signal(syscall.SIGSTOP))
}

// Resume sends SIGCONT to a suspended server.
func (s *Server) Resume() {
	s.t.Helper()
	require.NoError(s.t, s.process.Signal(syscall.SIGCONT))
}

// mustExecute runs command, and fails the test on an error.
func (s *Server) mustExecute(command ...any) {
	s.t.Helper()
	require.NoError(s.t, s.client.Do(context.Background(), command...).Err(), "%v", command)
}

// waitForReply polls command until its formatted reply contains expected at least minCount times.
func (s *Server) waitForReply(minCount int, expected string, command ...any) {
	s.t.Helper()
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(10 * time.Millisecond) {
		reply, err := s.client.Do(context.Background(), command...).Result()
		if err == nil && strings.Count(fmt.Sprint(reply), expected) >= minCount {
			return
		}
		require.True(s.t, time.Now().Before(deadline),
			"%v on %s: timed out waiting for %d occurrences of %q (reply=%v, err=%v)", command, s.Addr(), minCount, expected, reply, err)
	}
}

func closeOnCleanup[C io.Closer](t testing.TB, closer C) C {
	t.Cleanup(func() { closer.Close() })
	return closer
}
