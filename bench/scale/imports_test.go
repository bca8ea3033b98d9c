//go:build linux

package scale

import (
	"archive/zip"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// reportCommandUsage runs a foyer subcommand, reports its duration and peak memory, and returns its output.
// It polls /proc, because the child's rusage includes the memory of the process that forked it.
func reportCommandUsage(b *testing.B, name string, args ...string) (string, error) {
	var output strings.Builder
	cmd := exec.Command(foyertest.BuildBinary(b), args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	start := time.Now()
	require.NoError(b, cmd.Start())
	var peakBytes uint64
	var exitErr error
	measureDuring(func() {
		if process, err := procfs.NewProc(cmd.Process.Pid); err == nil {
			status, _ := process.NewStatus()
			peakBytes = max(peakBytes, status.VmHWM)
		}
	}, func() { exitErr = cmd.Wait() })
	b.ReportMetric(time.Since(start).Seconds(), name+"-s")
	b.ReportMetric(float64(peakBytes)/(1<<20), name+"-peak-MiB")
	return output.String(), exitErr
}

// BenchmarkHistoryImport imports rows that are interleaved by account and newest first, imports them again, and exports them.
func BenchmarkHistoryImport(b *testing.B) {
	for _, size := range []struct{ rowCount, rowsPerAccount int }{{100_000, 100}, {5_000_000, 100}, {5_000_000, 10_000}} {
		b.Run(fmt.Sprintf("%dx%d", size.rowCount, size.rowsPerAccount), func(b *testing.B) {
			node, accountCount := startRedis(b), size.rowCount/size.rowsPerAccount
			redisFlag := "--redis-url=" + node.URL()
			startFoyer(b, node.URL(), fmt.Sprint("--history-limit=", size.rowsPerAccount)).Stop()
			runCommand(b, "accounts", "import", redisFlag, writeTempFile(b, "accounts.csv", "id,username,email,passwordHash", accountCount, func(i int) string {
				return fmt.Sprintf("%d,%s,%[2]s@example.com,!", i, formatUsername(i))
			}))
			path := writeTempFile(b, "history.csv", "accountId,documentId,operation,operatedAt,title", size.rowCount, func(i int) string {
				return fmt.Sprintf("%d,document-%d,edit,%d,Notes on the quarterly plan", i%accountCount, i, 1_700_000_000-i)
			})
			drainSlowLog(b, node)
			measureCommand := func(name, command, path string, expectedCount int) {
				output, err := reportCommandUsage(b, name, "history", command, path, redisFlag)
				require.NoError(b, err, output)
				require.Regexp(b, fmt.Sprintf(`\b%d written`, expectedCount), output)
			}
			measureCommand("import", "import", path, size.rowCount)
			measureCommand("rerun", "import", path, 0)
			measureCommand("export", "export", filepath.Join(b.TempDir(), "out.jsonl"), size.rowCount)
			b.ReportMetric(drainSlowLog(b, node), "slowest-ms")
		})
	}
}

// BenchmarkFileLimits measures the refusal of files that exceed a limit.
func BenchmarkFileLimits(b *testing.B) {
	for _, file := range []struct {
		name, prefix, unit string
		mebibytes          int
		expected           string
	}{
		{"bomb.txt.gz", "", "a\n", 4096, "200 times"},
		{"commas.csv", "", ",", 20, "1 MiB"},
		{"bomb.xlsx", "", "<row/>", 512, "200 times"},
		{"quote.csv", "text,weight\n\"", "a", 600, "1 MiB"},
		{"deep.json", "", "[", 20, "depth"},
	} {
		b.Run(file.name, func(b *testing.B) {
			output, err := os.Create(filepath.Join(b.TempDir(), file.name))
			require.NoError(b, err)
			var content io.Writer = output
			flush := output.Sync
			switch filepath.Ext(file.name) {
			case ".gz":
				compressor := gzip.NewWriter(output)
				content, flush = compressor, compressor.Close
			case ".xlsx":
				archive := zip.NewWriter(output)
				content, err = archive.Create("xl/worksheets/sheet1.xml")
				require.NoError(b, err)
				flush = archive.Close
			}
			_, err = io.WriteString(content, file.prefix)
			chunk := []byte(strings.Repeat(file.unit, (1<<20)/len(file.unit)))
			for i := 0; i < file.mebibytes && err == nil; i++ {
				_, err = content.Write(chunk)
			}
			require.NoError(b, err)
			require.NoError(b, flush())
			require.NoError(b, output.Close())
			message, err := reportCommandUsage(b, "refusal", "terms", "import", "--dry-run", output.Name())
			require.Error(b, err)
			require.Contains(b, message, file.expected)
		})
	}
}
