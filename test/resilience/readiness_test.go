package resilience

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestReadyz_Is503UntilTermsAreLoaded(t *testing.T) {
	t.Parallel()
	redis := redistest.StartNode(t, "appendonly yes")
	previous := foyertest.StartOn(t, redis.URL())
	previous.Admin().MustExecute(putTermMutation, nil)
	previous.Stop()
	// Without HSCAN, the index load fails and is retried until the test allows the command.
	require.NoError(t, redis.Client().Do(t.Context(), "ACL", "SETUSER", "default", "-hscan").Err())

	// The probes must be reachable before the banner prints the address, so choose the port here.
	address := fmt.Sprint("127.0.0.1:", redistest.ReservePort(t))
	var server sync.WaitGroup
	t.Cleanup(server.Wait)
	server.Go(func() {
		foyertest.RunCommand(t, "", "serve", "--listen="+address, "--data-dir="+previous.DataDir, "--redis-url="+redis.URL(), "--drain-delay=0s")
	})
	baseURL := "http://" + address

	waitForStatusOK(t, baseURL+"/healthz")
	foyertest.WaitUntil(t, "/readyz reports the failed load", func() bool {
		status, body := tryGet(baseURL + "/readyz")
		require.Equal(t, http.StatusServiceUnavailable, status)
		require.Contains(t, body, `"status":"starting"`)
		return strings.Contains(body, `"terms":`)
	})

	require.NoError(t, redis.Client().Do(t.Context(), "ACL", "SETUSER", "default", "+hscan").Err())
	waitForStatusOK(t, baseURL+"/readyz")
	_, body := tryGet(baseURL + "/graphql?query=" + url.QueryEscape(completeQuery))
	assert.Contains(t, body, `"text":"redis"`)

	redis.Stop()
	foyertest.WaitUntil(t, "/readyz reports the outage", func() bool {
		status, body := tryGet(baseURL + "/readyz")
		require.Equal(t, http.StatusOK, status)
		return strings.Contains(body, `"status":"degraded"`)
	})
}
