package redisproc

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
)

var (
	// Redis logs that it is ready only after it has loaded its data. A Sentinel has no data, and logs its ID instead.
	readyLinePattern = regexp.MustCompile(`(?i)ready to accept connections|sentinel id is`)
	// A log line is "pid:role day month year time level message", and # is the level of warnings and errors.
	logLinePattern = regexp.MustCompile(`^\d+:\w+ \d+ \w+ \d+ [\d:.]+ ([.*#-]) (.*)`)

	fullDiskPattern = regexp.MustCompile(`No space left on device|quota exceeded|Short write|File too large`)
)

// Process is a server child process. On Linux it is killed when this process exits, even by a crash.
type Process struct {
	process *os.Process
	ready   chan struct{}
	done    chan struct{}
	err     error // the cause of the exit; set before done is closed
}

// Launch starts the server in dir and waits until it has loaded its data and accepts connections.
func (b Binary) Launch(ctx context.Context, dir string, args ...string) (*Process, error) {
	cmd := exec.Command(b.Path, args...)
	cmd.Dir = dir
	cmd.Env = b.buildEnv()
	cmd.SysProcAttr = newProcessAttributes()

	p := &Process{ready: make(chan struct{}), done: make(chan struct{})}
	started := make(chan error)
	go p.runAndWait(cmd, started)
	if err := <-started; err != nil {
		return nil, err
	}
	select {
	case <-p.ready:
		return p, nil
	case <-p.done:
		return nil, p.err
	case <-ctx.Done():
		p.Kill()
		return nil, ctx.Err()
	}
}

// runAndWait starts cmd, sends the result to started, and closes p.done after cmd has exited.
func (p *Process) runAndWait(cmd *exec.Cmd, started chan<- error) {
	// Linux sends Pdeathsig when the forking thread exits, not the process, and Go terminates a thread when a goroutine
	// exits while locked to it. Locking this thread prevents any other goroutine from doing that.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	// The log is a pipe, not a file, so that Redis can still report a full disk.
	logReader, logWriter, err := os.Pipe()
	if err != nil {
		started <- err
		return
	}
	defer logReader.Close()
	cmd.Stdout, cmd.Stderr = logWriter, logWriter
	err = cmd.Start()
	logWriter.Close()
	p.process = cmd.Process
	started <- err
	if err != nil {
		return
	}

	warnings := make(chan []string)
	go func() { warnings <- p.readLog(logReader) }()
	_ = cmd.Wait() // ProcessState has the outcome
	// Kill the process group: a forked AOF rewrite would otherwise continue, and the pipe would stay open.
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	p.err = &exitError{state: cmd.ProcessState, warnings: <-warnings}
	close(p.done)
}

// readLog reads log until EOF, and closes p.ready at the ready line. It returns the last warnings, excluding any
// before that line.
func (p *Process) readLog(log io.Reader) []string {
	const maxWarnings = 5
	var warnings []string
	isReady := false
	for lines := bufio.NewScanner(log); lines.Scan(); {
		message := strings.TrimSpace(lines.Text())
		if !isReady && readyLinePattern.MatchString(message) {
			isReady, warnings = true, nil
			close(p.ready)
			continue
		}
		if match := logLinePattern.FindStringSubmatch(message); match != nil {
			if match[1] != "#" {
				continue
			}
			message = match[2]
		}
		// Lines that start with WARNING are kernel tuning advice.
		if message != "" && !strings.HasPrefix(message, "WARNING") {
			warnings = append(warnings[max(0, len(warnings)-maxWarnings+1):], message)
		}
	}
	// The scanner stops at an overlong line. Drain the pipe so that Redis never blocks on it.
	_, _ = io.Copy(io.Discard, log)
	return warnings
}

// Signal sends sig to the server.
func (p *Process) Signal(sig os.Signal) error {
	return p.process.Signal(sig)
}

// Kill sends SIGKILL to the server and waits for it to exit. It does nothing if the server has already exited.
func (p *Process) Kill() {
	_ = p.process.Kill() // fails only if the process has already exited
	<-p.done
}

// exitError is a server's exit status and its last logged warnings.
type exitError struct {
	state    *os.ProcessState
	warnings []string
}

func (e *exitError) Error() string {
	log := strings.Join(e.warnings, "; ")
	switch {
	case fullDiskPattern.MatchString(log):
		return fmt.Sprintf("the disk is full (%s: %s)", e.state, log)
	case log == "":
		return e.state.String()
	default:
		return fmt.Sprintf("%s: %s", e.state, log)
	}
}
