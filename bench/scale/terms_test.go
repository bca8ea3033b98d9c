//go:build linux

package scale

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// BenchmarkTerms measures the import, reload, replacement, export, pruning and deletion of a collection.
// With -short it ends after the replacement. Select one size as in -bench 'Terms/^10000000$'.
func BenchmarkTerms(b *testing.B) {
	for _, size := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			terms := loadTerms(b, size)
			path, termCount := writeTermsFile(b, terms), float64(len(terms))
			debug.FreeOSMemory()
			node := startRedis(b)
			s := startFoyer(b, node.URL())
			runTermsCommand := func(args ...string) float64 {
				return runCommand(b, append(append([]string{"terms"}, args...), "--collection=big", "--redis-url="+node.URL())...)
			}
			newSearchProbe := func(admin foyertest.Client) func() {
				return func() {
					admin.MustExecute(`query ($p: String!) { complete(prefix: $p, collection: "big") { text } }`, foyertest.Vars{"p": string('a' + rand.Int32N(26))})
				}
			}
			initialBytes, _ := readResidentBytes(b, s)

			b.ReportMetric(runTermsCommand("import", path), "import-s")
			require.InEpsilon(b, termCount, s.GetMetric("foyer_complete_terms"), 0.01)
			time.Sleep(2 * time.Second) // lets the server return memory to the OS
			settledBytes, peakBytes := readResidentBytes(b, s)
			b.ReportMetric(termCount, "terms")
			b.ReportMetric((settledBytes-initialBytes)/termCount, "settled-B/term")
			b.ReportMetric((peakBytes-initialBytes)/termCount, "peak-B/term")
			b.ReportMetric(readRedisUsedBytes(b, node)/termCount, "redis-B/term")
			b.ReportMetric(drainSlowLog(b, node), "import-slowest-ms")

			s.Stop()
			start := time.Now()
			s = startFoyer(b, node.URL())
			foyertest.WaitUntil(b, "the index is loaded", func() bool { return s.GetMetric("foyer_complete_terms") > 0 })
			b.ReportMetric(time.Since(start).Seconds(), "restart-s")

			searchLatencies := measureDuring(newSearchProbe(s.Admin()), func() { b.ReportMetric(runTermsCommand("import", "--replace", path), "replace-s") })
			b.ReportMetric(searchLatencies.percentileMillis(99), "search-in-replace-p99-ms")
			b.ReportMetric(searchLatencies.percentileMillis(100), "search-in-replace-max-ms")
			_, peakBytes = readResidentBytes(b, s)
			b.ReportMetric((peakBytes-initialBytes)/termCount, "replace-peak-B/term")
			b.ReportMetric(drainSlowLog(b, node), "replace-slowest-ms")
			if testing.Short() {
				return
			}

			b.ReportMetric(runTermsCommand("export", filepath.Join(b.TempDir(), "out.tsv")), "export-s")
			b.ReportMetric(runTermsCommand("prune", "--below=1000"), "prune-s")
			s.Admin().MustExecute(`mutation { deleteCollection(name: "big") { errors { code } } }`, nil)
			b.ReportMetric(drainSlowLog(b, node), "prune-delete-slowest-ms")
		})
	}
}
