// Package foyertest starts Foyer servers on real Redis for black-box tests, and provides
// HTTP, WebSocket and server-sent event clients for them.
package foyertest

import (
	"bytes"
	"context"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/foyer/foyer/internal/cli"
)

// AdminKey is the admin key of every test server.
const AdminKey = "the-admin-key-of-the-tests"

// SecretKey is the secret key of every test server on an external Redis. The flag "--secret-key=" removes it.
const SecretKey = "x0J1mH3u9Zq+7cVbT5eYk2Lw/8NfRa4sDg6PiOtQjUE="

// requestTimeout replaces the default, which a large request can exceed under the race detector.
const requestTimeout = 50 * time.Second

// Server is a running Foyer server.
type Server struct {
	URL     string
	DataDir string
	Redis   *Redis // set only by Start and StartWithClock

	t            testing.TB
	output       *syncBuffer
	stop         func()
	secondServer *Server // nil unless topology is set
}

// WithTest returns a copy of s whose clients report their failures to t, which is a subtest.
func (s *Server) WithTest(t testing.TB) *Server {
	clone := *s
	clone.t = t
	return &clone
}

// Start runs a server in this process, on a new Redis, until the test ends. If FOYER_TEST_TOPOLOGY
// is set it runs two servers, and their clients alternate between them.
func Start(t testing.TB, flags ...string) *Server {
	t.Helper()
	return StartWithClock(t, nil, flags...)
}

// StartWithClock is like Start, but the servers read the time from clock. A nil clock selects
// the production clock, which follows Redis's.
func StartWithClock(t testing.TB, clock *Clock, flags ...string) *Server {
	t.Helper()
	redis := NewRedis(t)
	s := StartOnWithClock(t, clock, redis.URL, flags...)
	s.Redis = redis
	if topology != "" {
		s.secondServer = StartOnWithClock(t, clock, redis.URL, append([]string{"--data-dir=" + s.DataDir}, flags...)...)
	}
	return s
}

// StartOn runs one server in this process, on the Redis at redisURL, until the test ends.
// An empty redisURL selects the built-in Redis.
func StartOn(t testing.TB, redisURL string, flags ...string) *Server {
	t.Helper()
	return StartOnWithClock(t, nil, redisURL, flags...)
}

// StartOnWithClock is like StartOn, but the server reads the time from clock, unless it is nil.
func StartOnWithClock(t testing.TB, clock *Clock, redisURL string, flags ...string) *Server {
	t.Helper()
	s := newServer(t)
	env := cli.Env{Stdout: s.output, Stderr: s.output, Schema: ReadSchema(t), RequestTimeout: requestTimeout}
	if clock != nil {
		env.Now = clock.Now
	}
	ctx, cancel := context.WithCancel(context.Background())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		cli.Run(ctx, s.buildArgs(redisURL, flags), env)
	}()
	s.stop = func() { cancel(); <-exited }
	s.waitUntilReady(exited)
	return s
}

func newServer(t testing.TB) *Server {
	return &Server{t: t, DataDir: t.TempDir(), output: new(syncBuffer)}
}

// buildArgs returns the command line of a server. flags come last, so they override the defaults.
// --redis-timeout is raised because an overloaded machine can stall for longer than its default.
func (s *Server) buildArgs(redisURL string, flags []string) []string {
	if redisURL != "" {
		flags = append([]string{"--secret-key=" + SecretKey}, flags...)
	}
	return append([]string{
		"serve", "--listen=127.0.0.1:0", "--data-dir=" + s.DataDir, "--redis-url=" + redisURL,
		"--admin-key=" + AdminKey, "--redis-timeout=5s", "--drain-delay=0s",
		"--redis-allow-no-persistence",
	}, flags...)
}

var readyLine = regexp.MustCompile(`is ready on (http://[^\s,]+)`)

// waitUntilReady registers the server's cleanup, waits for readyLine in its output, and sets s.URL.
func (s *Server) waitUntilReady(exited <-chan struct{}) {
	s.t.Helper()
	s.t.Cleanup(func() {
		s.Stop()
		if s.t.Failed() {
			log := s.Log()
			s.t.Logf("end of the server log:\n%s", log[max(0, len(log)-4000):])
		}
	})
	for timeout := time.After(DefaultTimeout); ; {
		if match := readyLine.FindStringSubmatch(s.Log()); match != nil {
			s.URL = match[1]
			return
		}
		select {
		case <-exited:
			s.t.Fatal("server exited before it was ready")
		case <-timeout:
			s.t.Fatalf("server was not ready after %s", DefaultTimeout)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// Stop shuts the server down gracefully, as SIGTERM does, and waits for it to exit.
func (s *Server) Stop() {
	for _, instance := range s.instances() {
		instance.stop()
	}
}

// instances returns s and its second server, if any.
func (s *Server) instances() []*Server {
	if s.secondServer == nil {
		return []*Server{s}
	}
	return []*Server{s, s.secondServer}
}

// Log returns the combined standard output and standard error of every instance.
func (s *Server) Log() (log string) {
	for _, instance := range s.instances() {
		log += instance.output.String()
	}
	return log
}

// syncBuffer is a bytes.Buffer that is safe for concurrent use.
type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
