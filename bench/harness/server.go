// Package harness runs the servers that benchmarks compare, on loopback, and sends them requests.
package harness

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"

	"github.com/foyer/foyer/internal/platform/redisproc"
)

// Server is a benchmarked process, with a dedicated Redis if it needs one.
type Server struct {
	Name, Dir  string // the server's files are in Dir
	BinaryPath string // if empty, starting builds the binary from this source tree, and sets this

	// Starting the server sets the remaining fields.
	URL, Path string // queries are posted to URL+Path
	AdminKey  string
	process   *exec.Cmd
	redis     *redisproc.Process
	redisPID  int
}

// StartRedis starts a Redis without persistence on a loopback TCP port.
func (s *Server) StartRedis(ctx context.Context) (url string, err error) {
	binary, err := redisproc.FindBinary(ctx, true, slog.Default())
	if err != nil {
		return "", err
	}
	addr, err := findFreeAddress()
	if err != nil {
		return "", err
	}
	host, port, _ := net.SplitHostPort(addr)
	pidFile := filepath.Join(s.Dir, s.Name+".pid")
	s.redis, err = binary.Launch(ctx, s.Dir, "--bind", host, "--port", port, "--save", "", "--appendonly", "no", "--pidfile", pidFile)
	if err != nil {
		return "", err
	}
	pid, err := os.ReadFile(pidFile)
	if err != nil {
		return "", err
	}
	_, err = fmt.Sscan(string(pid), &s.redisPID)
	return "redis://" + addr, err
}

// BuildAndStart compiles pkg, unless s.BinaryPath is set, and runs it with --listen and args.
func (s *Server) BuildAndStart(ctx context.Context, pkg string, args ...string) error {
	s.Path = "/graphql"
	if s.BinaryPath == "" {
		s.BinaryPath = filepath.Join(s.Dir, s.Name)
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", s.BinaryPath, pkg).CombinedOutput(); err != nil {
			return fmt.Errorf("go build: %w: %s", err, output)
		}
	}
	return s.startProcess(ctx, s.BinaryPath, "--listen", args...)
}

// startProcess starts binaryPath with a free loopback address as the value of addressFlag,
// and waits until it responds to HTTP requests.
func (s *Server) startProcess(ctx context.Context, binaryPath, addressFlag string, args ...string) error {
	addr, err := findFreeAddress()
	if err != nil {
		return err
	}
	s.URL = "http://" + addr
	output, err := os.Create(filepath.Join(s.Dir, s.Name+".log"))
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.Command(binaryPath, append([]string{addressFlag, addr}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, output, output
	if err := cmd.Start(); err != nil {
		return err
	}
	s.process = cmd
	log.Printf("%s: %s", s.Name, s.URL)
	err = retryUntilSuccess(ctx, 20*time.Second, func() error {
		response, err := http.Head(s.URL)
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
	if err != nil {
		logText, _ := os.ReadFile(output.Name())
		return fmt.Errorf("%w\n%s", err, logText)
	}
	return nil
}

// Stop kills the server and its Redis, if they were started.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
	}
	if s.redis != nil {
		s.redis.Kill()
	}
}

// ReadCPUSeconds returns the cumulative CPU time of the server and its Redis, or zeros without /proc.
func (s *Server) ReadCPUSeconds() (serverSeconds, redisSeconds float64) {
	readProcessSeconds := func(pid int) float64 {
		process, err := procfs.NewProc(pid)
		if err != nil {
			return 0
		}
		stat, _ := process.Stat()
		return stat.CPUTime()
	}
	return readProcessSeconds(s.process.Process.Pid), readProcessSeconds(s.redisPID)
}

func findFreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// retryUntilSuccess calls attempt until it returns nil. It returns the last error
// if timeout elapses or ctx is done.
func retryUntilSuccess(ctx context.Context, timeout time.Duration, attempt func() error) error {
	for deadline := time.Now().Add(timeout); ; time.Sleep(100 * time.Millisecond) {
		if err := attempt(); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}
