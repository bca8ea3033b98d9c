package foyertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

var buildMutex sync.Mutex

// BuildBinary builds bin/foyer-under-test, unless it is up to date, and returns its path.
func BuildBinary(t testing.TB) string {
	t.Helper()
	buildMutex.Lock()
	defer buildMutex.Unlock()
	binary := filepath.Join(FindModuleRoot(t), "bin", "foyer-under-test")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, ".")
	build.Dir = FindModuleRoot(t)
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return binary
}

// Process is a server in a child process, for tests that send it signals or measure its resource usage.
type Process struct {
	*Server
	*os.Process
	exited chan struct{}
}

// StartProcess is like StartOn, but runs the server in a child process. Leading elements of flags in the
// form NAME=VALUE set environment variables.
func StartProcess(t testing.TB, redisURL string, flags ...string) *Process {
	t.Helper()
	return StartWrappedProcess(t, nil, redisURL, flags...)
}

// StartWrappedProcess is like StartProcess, but runs the server through wrapper, a command that must exec its trailing arguments.
func StartWrappedProcess(t testing.TB, wrapper []string, redisURL string, flags ...string) *Process {
	t.Helper()
	s := newServer(t)
	env := os.Environ()
	for ; len(flags) > 0 && !strings.HasPrefix(flags[0], "-"); flags = flags[1:] {
		env = append(env, flags[0])
	}
	argv := slices.Concat(wrapper, []string{BuildBinary(t)}, s.buildArgs(redisURL, flags))
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = env
	cmd.Stdout, cmd.Stderr = s.output, s.output
	require.NoError(t, cmd.Start())

	p := &Process{Server: s, Process: cmd.Process, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait()
	}()
	s.stop = func() { p.signalAndWait(syscall.SIGTERM) }
	s.waitUntilReady(p.exited)
	return p
}

// Kill sends SIGKILL and waits for the process to exit.
func (p *Process) Kill() { p.signalAndWait(syscall.SIGKILL) }

func (p *Process) signalAndWait(signal os.Signal) {
	_ = p.Signal(signal) // The process may have exited already.
	<-p.exited
}
