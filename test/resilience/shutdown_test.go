package resilience

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// The test acts as the load balancer: it routes requests to a server until its /readyz returns 503.
func TestRollingRestart_FailsNoRequest(t *testing.T) {
	t.Parallel()
	url, flags := foyertest.NewRedis(t).URL, withFastHashFlags("--drain-delay=2s")
	servers := []*foyertest.Process{foyertest.StartProcess(t, url, flags...), foyertest.StartProcess(t, url, flags...)}
	ann := servers[0].SignUp("ann")
	var backends [2]atomic.Pointer[foyertest.Client]
	for i, s := range servers {
		backends[i].Store(new(ann.WithServer(s.Server)))
	}
	requests := startWorkload(t, 4, func(_, iteration int) bool {
		return assert.True(t, tryRecordOperation(*backends[iteration%2].Load(), "a"))
	})

	for i, oldServer := range servers {
		socket := ann.WithServer(oldServer.Server).Subscribe(`subscription { presenceChanged { id } }`)
		requests.waitForSuccesses(50)
		var stopping sync.WaitGroup
		stopping.Go(oldServer.Stop)
		foyertest.WaitUntil(t, "/readyz returns 503", func() bool {
			return oldServer.Anonymous().Send(http.MethodGet, "/readyz", "").Status == http.StatusServiceUnavailable
		})
		backends[i].Store(backends[1-i].Load())
		assert.Equal(t, 1001, socket.WaitForClose())
		stopping.Wait()
		backends[i].Store(new(ann.WithServer(foyertest.StartProcess(t, url, append(flags, "--drain-delay=0s")...).Server)))
	}
	requests.waitForSuccesses(50)
	requests.stop()
}

func TestShutdown_CompletesInFlightRequest(t *testing.T) {
	t.Parallel()
	s := foyertest.StartOn(t, "")
	addr := strings.TrimPrefix(s.URL, "http://")
	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	defer conn.Close()
	const body = `{"query": "{ usernameAvailable(username: \"ann\") }"}`
	fmt.Fprintf(conn, "POST /graphql HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", addr, len(body))
	_, err = conn.Read(make([]byte, 100))
	require.NoError(t, err)

	go s.Stop()
	foyertest.WaitUntil(t, "the listener is closed", func() bool {
		_, err := s.Anonymous().TryExecute(`{ __typename }`, nil)
		return err != nil
	})
	fmt.Fprint(conn, body)
	reply, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Contains(t, string(reply), `{"data":{"usernameAvailable":true}}`)
}
