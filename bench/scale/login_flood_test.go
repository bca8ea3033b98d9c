//go:build linux

package scale

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// BenchmarkLoginFlood measures the latency of other requests while 256 clients send
// logins with an incorrect password. It uses the default password hash.
func BenchmarkLoginFlood(b *testing.B) {
	s := foyertest.StartProcess(b, startRedis(b).URL(), "--rate-limit=all=off", "--log-level=warn")
	user := s.SignUp("ann")
	var loginCount, rejectedCount atomic.Int64
	const seconds = 5
	latencies := measureDuring(func() { user.MustExecute(`{ me { id } complete(prefix: "a") { text } }`, nil) }, func() {
		var wg sync.WaitGroup
		deadline := time.Now().Add(seconds * time.Second)
		for range 256 {
			client := s.Anonymous()
			wg.Go(func() {
				for ; time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
					if client.Login(foyertest.Vars{"username": "ann", "password": "incorrect password"}).ErrorCode() == "RATE_LIMITED" {
						rejectedCount.Add(1)
					}
					loginCount.Add(1)
				}
			})
		}
		wg.Wait()
	})
	_, peakBytes := readResidentBytes(b, s)
	b.ReportMetric(float64(loginCount.Load())/seconds, "logins/s")
	b.ReportMetric(100*float64(rejectedCount.Load())/float64(loginCount.Load()), "%-rejected")
	b.ReportMetric(latencies.percentileMillis(50), "others-p50-ms")
	b.ReportMetric(latencies.percentileMillis(99), "others-p99-ms")
	b.ReportMetric(peakBytes/(1<<20), "peak-MiB")
}
