package resilience

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/cli"
	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// startingServer is a server whose output a test reads before it is ready.
type startingServer struct {
	t      *testing.T
	lines  *bufio.Scanner
	output strings.Builder
	cancel func()
	status chan int
}

func launchServer(t *testing.T, flags ...string) *startingServer {
	ctx, cancel := context.WithTimeout(t.Context(), foyertest.DefaultTimeout)
	reader, writer := io.Pipe()
	s := &startingServer{t: t, lines: bufio.NewScanner(reader), cancel: cancel, status: make(chan int, 1)}
	args := append([]string{"serve", "--listen=127.0.0.1:0", "--drain-delay=0s", "--redis-timeout=5s", "--data-dir=" + t.TempDir()}, flags...)
	go func() {
		defer close(s.status)
		defer writer.Close()
		s.status <- cli.Run(ctx, args, cli.Env{Stdout: writer, Stderr: writer, Schema: foyertest.ReadSchema(t)})
	}()
	t.Cleanup(func() { s.stop() })
	return s
}

// readUntil reads output up to the first line that contains text. It returns false if the server exits first.
func (s *startingServer) readUntil(text string) bool {
	for s.lines.Scan() {
		fmt.Fprintln(&s.output, s.lines.Text())
		if strings.Contains(s.lines.Text(), text) {
			return true
		}
	}
	return false
}

func (s *startingServer) requireLine(text string) {
	s.t.Helper()
	require.True(s.t, s.readUntil(text), "no line contains %q in:\n%s", text, &s.output)
}

// stop cancels the server's context, as SIGTERM does, and returns its exit status.
func (s *startingServer) stop() int {
	s.cancel()
	for s.readUntil("") {
	}
	return <-s.status
}

// assertStartupFails asserts that a server prints expectedHint and exits with status 1 without waiting for Redis.
// It returns the server's output.
func assertStartupFails(t *testing.T, expectedHint string, flags ...string) string {
	t.Helper()
	s := launchServer(t, flags...)
	assert.False(t, s.readUntil("is ready on"), "%v", flags)
	assert.Equal(t, 1, s.stop(), "%v", flags)
	assert.Contains(t, s.output.String(), expectedHint, "%v", flags)
	assert.NotContains(t, s.output.String(), "waiting for Redis", "%v", flags)
	return s.output.String()
}
