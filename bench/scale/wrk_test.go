//go:build linux

package scale

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/bench/harness"
	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// wrkLoad is a file of requests for ../load.lua.
type wrkLoad struct {
	url, path string
	// expectedText is in the body of every valid response.
	expectedText string
}

// newWrkLoad returns a load of requestCount requests to the server at baseURL.
func newWrkLoad(b *testing.B, baseURL, expectedText string, requestCount int, newRequest func(i int) (token string, body []byte)) wrkLoad {
	formatLine := func(i int) string {
		token, body := newRequest(i)
		return fmt.Sprintf("Authorization: Bearer %s\t%s", token, body)
	}
	path := writeTempFile(b, "requests", formatLine(0), requestCount-1, func(i int) string { return formatLine(i + 1) })
	return wrkLoad{baseURL + "/graphql", path, expectedText}
}

// run returns the requests per second of wrk with 32 connections. With shouldValidate, it checks every response, which slows wrk down.
func (l wrkLoad) run(b *testing.B, seconds int, shouldValidate bool) float64 {
	args := []string{"-t1", "-c32", fmt.Sprintf("-d%ds", seconds), "-s", "../load.lua", l.url, "--", l.path}
	if shouldValidate {
		args = append(args, l.expectedText)
	}
	output, err := exec.Command("wrk", args...).CombinedOutput()
	require.NoError(b, err, "%s", output)
	_, result, _ := strings.Cut(string(output), "RESULT ")
	counts, invalidBody, _ := strings.Cut(result, "\n")
	var requestCount, microseconds, p50, p99, errorCount float64
	_, err = fmt.Sscan(counts, &requestCount, &microseconds, &p50, &p99, &errorCount)
	require.NoError(b, err, "%s", output)
	require.Zero(b, errorCount, "%s", output)
	require.Empty(b, invalidBody)
	return requestCount / microseconds * 1e6
}

// buildRevision builds a revision of this repository, and returns the path of its binary.
func buildRevision(b *testing.B, revision string) string {
	dir := b.TempDir()
	build := exec.Command("sh", "-c", `git archive "$1" | tar -x -C "$2" && cd "$2" && go build -o foyer .`, "sh", revision, dir)
	build.Dir = foyertest.FindModuleRoot(b)
	output, err := build.CombinedOutput()
	require.NoError(b, err, "%s", output)
	return filepath.Join(dir, "foyer")
}

// startRevision runs a revision of this repository on a Redis of its own.
func startRevision(b *testing.B, revision string) *harness.Server {
	server := &harness.Server{Name: "revision", Dir: b.TempDir(), BinaryPath: buildRevision(b, revision)}
	b.Cleanup(server.Stop)
	require.NoError(b, server.BuildAndStart(b.Context(), "", "--redis-url="+startRedis(b).URL(), "--password-hash=bcrypt", "--bcrypt-cost=4", "--rate-limit=all=off"))
	return server
}
