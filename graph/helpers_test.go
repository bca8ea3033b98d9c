// Package graph_test tests the GraphQL API as a black box: each test starts a server on real Redis
// and uses it over HTTP.
package graph_test

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const (
	newPassword   = "seven lanterns on the river"
	wrongPassword = "an incorrect password"

	// trustLoopbackFlag makes a server use the address that Client.WithClientIP sends.
	trustLoopbackFlag = "--trusted-proxies=127.0.0.1"

	logoutMutation = `mutation { logout { errors { code } } }`
)

// eventSource is a subscription over either transport: a *foyertest.Socket or a *foyertest.EventStream.
type eventSource interface {
	Next() foyertest.Response
}

// withFastHashFlags returns flags and the flags that select the cheapest password hash.
func withFastHashFlags(flags ...string) []string {
	return slices.Concat(flags, []string{"--password-hash=bcrypt", "--bcrypt-cost=4"})
}

// startServer is foyertest.Start with fast password hashing.
func startServer(t *testing.T, flags ...string) *foyertest.Server {
	t.Helper()
	return foyertest.Start(t, withFastHashFlags(flags...)...)
}

// startServerWithClock is foyertest.StartWithClock with fast password hashing.
func startServerWithClock(t *testing.T, clock *foyertest.Clock, flags ...string) *foyertest.Server {
	t.Helper()
	return foyertest.StartWithClock(t, clock, withFastHashFlags(flags...)...)
}

// startServerOn is foyertest.StartOn with fast password hashing.
func startServerOn(t *testing.T, redisURL string, flags ...string) *foyertest.Server {
	t.Helper()
	return foyertest.StartOn(t, redisURL, withFastHashFlags(flags...)...)
}

// startSingleServer starts exactly one server under any topology, for tests of per-server limits or read-after-write of terms.
func startSingleServer(t *testing.T, flags ...string) *foyertest.Server {
	t.Helper()
	return startServerOn(t, foyertest.NewRedis(t).URL, flags...)
}

// requireSuccess stops the test if response contains an error.
func requireSuccess(t *testing.T, response foyertest.Response) {
	t.Helper()
	require.Empty(t, response.ErrorCode(), response.Body)
}

// assertFieldError asserts the code and field of the first error in response.
func assertFieldError(t *testing.T, response foyertest.Response, expectedCode, expectedField string, msgAndArgs ...any) {
	t.Helper()
	assert.Equal(t, []string{expectedCode, expectedField}, []string{response.ErrorCode(), response.FirstError().Get("field").Str}, msgAndArgs...)
}

func waitForMetric(t *testing.T, server *foyertest.Server, series string, expected float64) {
	t.Helper()
	foyertest.WaitUntil(t, fmt.Sprintf("%s is %v", series, expected), func() bool { return server.GetMetric(series) == expected })
}

// sendConcurrently calls send from count goroutines, and returns the responses by index.
func sendConcurrently(count int, send func(i int) foyertest.Response) []foyertest.Response {
	responses := make([]foyertest.Response, count)
	var senders sync.WaitGroup
	for i := range responses {
		senders.Go(func() { responses[i] = send(i) })
	}
	senders.Wait()
	return responses
}

// countCodes returns the number of responses with each error code. Successes have the code "".
func countCodes(responses []foyertest.Response) map[string]int {
	counts := map[string]int{}
	for _, response := range responses {
		counts[response.ErrorCode()]++
	}
	return counts
}

// raceWithRevocation calls send in a loop from several goroutines, and calls revoke once each of
// them has completed a request. It requires that every loop succeeds at first and ends with
// expectedCode, at the latest on the first request that starts after revoke has returned.
// It returns the last successful response of each goroutine.
func raceWithRevocation(t *testing.T, send, revoke func() foyertest.Response, expectedCode string) []foyertest.Response {
	t.Helper()
	const senderCount = 8
	lastSuccesses, finalResponses := make([]foyertest.Response, senderCount), make([]foyertest.Response, senderCount)
	var isRevoked atomic.Bool
	var senders, firstRequests sync.WaitGroup
	firstRequests.Add(senderCount)
	for i := range senderCount {
		senders.Go(func() {
			markStarted := sync.OnceFunc(firstRequests.Done)
			defer markStarted()
			for {
				isAfterRevocation := isRevoked.Load()
				finalResponses[i] = send()
				if finalResponses[i].ErrorCode() != "" || isAfterRevocation {
					return
				}
				lastSuccesses[i] = finalResponses[i]
				markStarted()
			}
		})
	}
	firstRequests.Wait()
	revocation := revoke()
	isRevoked.Store(true)
	senders.Wait()

	requireSuccess(t, revocation)
	for i, response := range lastSuccesses {
		require.NotZero(t, response, "sender %d failed before the revocation: %s", i, finalResponses[i].Body)
	}
	require.Equal(t, map[string]int{expectedCode: senderCount}, countCodes(finalResponses), "final responses")
	return lastSuccesses
}

// newRoundTripCounter returns a function that counts the Redis round trips of send. It excludes those of the
// server's periodic tasks, and takes the minimum of several calls, to exclude work that an earlier request left.
func newRoundTripCounter(proxy *redistest.FaultProxy) func(send func()) int {
	proxy.IgnoreIdleCommands(2 * time.Second) // twice the period of the frequent tasks
	return func(send func()) int {
		minCount := math.MaxInt
		for range 20 {
			initialCount := proxy.RoundTripCount()
			send()
			minCount = min(minCount, proxy.RoundTripCount()-initialCount)
		}
		return minCount
	}
}
