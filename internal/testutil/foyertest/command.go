package foyertest

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/cli"
)

// RunCommand runs the CLI in this process with args, and returns its exit status and output.
// The command is canceled after DefaultTimeout.
func RunCommand(t testing.TB, stdin string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	return RunCommandWithClock(t, nil, stdin, args...)
}

// RunCommandWithClock is like RunCommand, but the command reads the time from clock, unless it is nil.
func RunCommandWithClock(t testing.TB, clock *Clock, stdin string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), DefaultTimeout)
	defer cancel()
	var stdoutBuffer, stderrBuffer syncBuffer
	env := cli.Env{Stdin: strings.NewReader(stdin), Stdout: &stdoutBuffer, Stderr: &stderrBuffer}
	if clock != nil {
		env.Now = clock.Now
	}
	status = cli.Run(ctx, args, env)
	return status, stdoutBuffer.String(), stderrBuffer.String()
}

// MustRunCommand is like RunCommand, but requires exit status 0 and returns only the standard output.
func MustRunCommand(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	status, stdout, stderr := RunCommand(t, stdin, args...)
	require.Zero(t, status, stderr)
	return stdout
}
