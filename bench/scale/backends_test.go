//go:build linux

package scale

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// BenchmarkWebhooks measures how fast a restarted server delivers the events of an import, on the built-in Redis.
func BenchmarkWebhooks(b *testing.B) {
	const eventCount = 50_000
	var deliveryCount atomic.Int64
	endpoint := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { deliveryCount.Add(1) }))
	defer endpoint.Close()
	storageFlag := "--data-dir=" + b.TempDir()
	s := startFoyer(b, "", storageFlag)
	s.Admin().CreateWebhook(endpoint.URL)
	s.Stop()
	runCommand(b, "accounts", "import", storageFlag, writeAccountsFile(b, eventCount))

	s = startFoyer(b, "", storageFlag)
	start, initialCount := time.Now(), deliveryCount.Load()
	foyertest.WaitUntil(b, "every event is delivered", func() bool { return deliveryCount.Load() >= eventCount })
	b.ReportMetric(float64(eventCount-initialCount)/time.Since(start).Seconds(), "deliveries/s")
	s.Stop()
	b.ReportMetric(float64(deliveryCount.Load()-eventCount), "duplicates")
}

// BenchmarkImportWithEvents compares the import of accounts with that of 0.1.0, which has no events, on the built-in Redis.
func BenchmarkImportWithEvents(b *testing.B) {
	path, released := writeAccountsFile(b, 200_000), startRevision(b, "99f953b")
	released.Stop()
	var releasedSeconds, currentSeconds []float64
	for range 3 {
		start := time.Now()
		output, err := exec.Command(released.BinaryPath, "accounts", "import", "--data-dir="+b.TempDir(), path).CombinedOutput()
		require.NoError(b, err, "%s", output)
		releasedSeconds = append(releasedSeconds, time.Since(start).Seconds())
		currentSeconds = append(currentSeconds, runCommand(b, "accounts", "import", "--data-dir="+b.TempDir(), path))
	}
	b.ReportMetric(slices.Min(releasedSeconds), "released-s")
	b.ReportMetric(slices.Min(currentSeconds), "current-s")
	b.ReportMetric(slices.Min(currentSeconds)/slices.Min(releasedSeconds), "ratio")
}

// BenchmarkAPIKey counts the Redis round trips of a request that needs one, with the admin key and with an API key.
func BenchmarkAPIKey(b *testing.B) {
	const requestCount = 10_000
	proxy := redistest.StartProxy(b, startRedis(b))
	s := startFoyer(b, proxy.URL())
	vars := foyertest.Vars{"id": s.SignUp("ann").ID}
	for name, caller := range map[string]foyertest.Client{"admin-key": s.Admin(), "api-key": s.Admin().CreateAPIKey("ACCOUNTS_READ")} {
		initialCount := proxy.RoundTripCount()
		for range requestCount {
			caller.MustExecute(`query ($id: ID!) { admin { account(id: $id) { username } } }`, vars)
		}
		b.ReportMetric(float64(proxy.RoundTripCount()-initialCount)/requestCount, name+"-round-trips")
	}
}
