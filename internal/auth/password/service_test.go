package password

import (
	"fmt"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/semaphore"
)

func TestRunInHashQueue_FloodDelaysOnlyItsOwnNetwork(t *testing.T) {
	const hashTime = 100 * time.Millisecond
	for _, addrs := range []struct{ floodFormat, other string }{
		{"::ffff:198.51.100.7%.0s", "198.51.100.8"},
		{"2001:db8::%s", "2001:db8:0:1::1"},
		{"2001:db8:0:%s::1", "2001:db8:1::1"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &Service{hashQueue: semaphore.New(1)}
			runFrom := func(addr string) error {
				return s.runInHashQueue(t.Context(), auth.ClientInfo{Addr: netip.MustParseAddr(addr)}, func() error {
					time.Sleep(hashTime)
					return nil
				})
			}
			errs := make([]error, 500)
			var flood sync.WaitGroup
			for i := range errs {
				flood.Go(func() { errs[i] = runFrom(fmt.Sprintf(addrs.floodFormat, fmt.Sprint(i))) })
				synctest.Wait()
			}

			start := time.Now()
			assert.NoError(t, runFrom(addrs.other))
			assert.Equal(t, 3*hashTime, time.Since(start), "the running hash, one more of the flood, and its own")

			flood.Wait()
			var rejection *apierror.Error
			require.ErrorAs(t, errs[len(errs)-1], &rejection)
			assert.Equal(t, apierror.RateLimited, rejection.Code)
			assert.Equal(t, time.Second, rejection.RetryAfter)
		})
	}
}
