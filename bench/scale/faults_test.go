//go:build linux

package scale

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// BenchmarkRejections measures the time to reject documents that exceed a limit.
// Each document is unique, so none is cached.
func BenchmarkRejections(b *testing.B) {
	client := startFoyer(b, startRedis(b).URL()).Anonymous()
	repeatFormat := func(count int, format string) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i, i+1)
		}
		return text
	}
	for name, document := range map[string]string{
		"fragments": "{ ...f0 } " + buildNestedFragments(30),
		"aliases":   "{" + repeatFormat(300, `a: complete(prefix: "%d-%d") { text } `) + "}",
		"tokens":    "{" + strings.Repeat("me { id } ", 20_000) + "}",
		"unknown":   "{" + repeatFormat(9000, "f%d_%d ") + "}",
	} {
		var latencies latencySamples
		for i := range 100 {
			latencies.measure(func() { require.NotEmpty(b, client.Execute(fmt.Sprint(document, " #", i), nil).ErrorCode()) })
		}
		b.ReportMetric(latencies.percentileMillis(50), name+"-ms")
	}
}

// BenchmarkOutage measures the time to fail a request while Redis is suspended, and then
// while it is stopped.
func BenchmarkOutage(b *testing.B) {
	node := startRedis(b)
	s := startFoyer(b, node.URL(), "--redis-timeout=900ms") // the default, which foyertest overrides
	user := s.SignUp("ann")
	for _, outage := range []struct {
		name  string
		begin func()
	}{{"suspended", node.Suspend}, {"stopped", node.Stop}} {
		outage.begin()
		var latenciesByClient [250]latencySamples // below the per-user limit on concurrent requests
		var wg sync.WaitGroup
		for i := range latenciesByClient {
			wg.Go(func() {
				time.Sleep(time.Duration(i) * 2 * time.Millisecond) // staggers the clients
				for range 4 {
					latenciesByClient[i].measure(func() { assert.Equal(b, "UNAVAILABLE", user.Execute(`{ me { id } }`, nil).ErrorCode()) })
				}
			})
		}
		wg.Wait()
		b.ReportMetric(slices.Concat(latenciesByClient[:]...).percentileMillis(100), outage.name+"-max-ms")
	}
	_, peakBytes := readResidentBytes(b, s)
	b.ReportMetric(peakBytes/(1<<20), "peak-MiB")
}
