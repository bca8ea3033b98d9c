//go:build linux

package scale

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/app"
	"github.com/foyer/foyer/internal/cli"
	"github.com/foyer/foyer/internal/testutil/foyertest"
)

var (
	profileSocketPath = flag.String("profile-socket", "", "run the trailing foyer command instead of benchmarks, and serve its heap profile on this Unix socket")
	schemaPath        = flag.String("schema", "", "path of schema.graphqls, for -profile-socket")
)

// TestMain lets the test binary stand in for the foyer binary, which serves no profiles.
func TestMain(m *testing.M) {
	flag.Parse()
	if *profileSocketPath == "" {
		os.Exit(m.Run())
	}
	status, err := runProfiledCommand(flag.Args()[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(status)
}

func runProfiledCommand(args []string) (exitStatus int, err error) {
	runtime.MemProfileRate = 64 << 10
	app.TuneGC()
	schema, err := os.ReadFile(*schemaPath)
	if err != nil {
		return 1, err
	}
	listener, err := net.Listen("unix", *profileSocketPath)
	if err != nil {
		return 1, err
	}
	go func() { _ = http.Serve(listener, pprof.Handler("heap")) }()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return cli.Run(ctx, args, cli.Env{Stdout: os.Stdout, Stderr: os.Stderr, Schema: string(schema)}), nil
}

// profiledServer is a server in a child process whose heap can be profiled.
type profiledServer struct {
	*foyertest.Process
	profileClient *http.Client
}

// startProfiledServer is startFoyer for a profiledServer.
func startProfiledServer(b *testing.B, redisURL string, flags ...string) profiledServer {
	executable, err := os.Executable()
	require.NoError(b, err)
	socketPath := filepath.Join(b.TempDir(), "heap.sock")
	wrapper := []string{executable, "-profile-socket=" + socketPath, "-schema=" + filepath.Join(foyertest.FindModuleRoot(b), "schema.graphqls")}
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socketPath) }
	return profiledServer{
		Process:       foyertest.StartWrappedProcess(b, wrapper, redisURL, appendServerFlags(flags)...),
		profileClient: &http.Client{Transport: &http.Transport{DialContext: dial}},
	}
}

// writeHeapProfile collects garbage twice, which also empties every sync.Pool, and writes the profile to path.
func (s profiledServer) writeHeapProfile(b *testing.B, path string) {
	for range 2 {
		response, err := s.profileClient.Get("http://localhost/?gc=1")
		require.NoError(b, err)
		profile, err := io.ReadAll(response.Body)
		require.NoError(b, err)
		require.NoError(b, response.Body.Close())
		require.Equal(b, http.StatusOK, response.StatusCode, "%s", profile)
		require.NoError(b, os.WriteFile(path, profile, 0o600))
	}
}

// runPprof returns the report of `go tool pprof -top` with args.
func runPprof(b *testing.B, args ...string) string {
	output, err := exec.Command("go", append([]string{"tool", "pprof", "-top"}, args...)...).CombinedOutput()
	require.NoError(b, err, "%s", output)
	_, report, _ := strings.Cut(string(output), "Showing nodes accounting for ")
	return report
}

// describeHeapGrowth lists the functions of Foyer whose live allocations differ most
// between two heap profiles. An allocation in a library counts for its caller.
func describeHeapGrowth(b *testing.B, basePath, path string) string {
	const module = "github.com/foyer/foyer/"
	return strings.ReplaceAll(runPprof(b, "-nodecount=10", "-unit=MB", "-show=^"+module, "-base="+basePath, path), module, "")
}

// sumLiveBytes returns the live bytes in a heap profile whose call stack has a function that matches pattern.
func sumLiveBytes(b *testing.B, path, pattern string) (bytes float64) {
	report := runPprof(b, "-nodefraction=0", "-unit=B", "-focus="+pattern, path)
	_, err := fmt.Sscanf(report, "%f", &bytes)
	require.NoError(b, err, report)
	return bytes
}
