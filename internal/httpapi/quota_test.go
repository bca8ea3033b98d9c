package httpapi_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const (
	callerBufferLimit = 32 << 20
	serverBufferLimit = 64 << 20
	meQuery           = `{ me { id } }`
)

func startBehindProxy(t *testing.T, redisURL string, flags ...string) *foyertest.Server {
	t.Helper()
	return foyertest.StartOn(t, redisURL, append(flags, "--trusted-proxies=127.0.0.1", "--password-hash=bcrypt", "--bcrypt-cost=4")...)
}

func readResponse(conn net.Conn) (status int, body string, err error) {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return response.StatusCode, string(content), err
}

func waitForBufferedBytes(t *testing.T, server *foyertest.Server, minBytes, maxBytes float64) {
	t.Helper()
	foyertest.WaitUntil(t, fmt.Sprintf("%.0f bytes are buffered", minBytes), func() bool {
		buffered := server.GetMetric("foyer_buffered_bytes")
		require.LessOrEqual(t, buffered, maxBytes)
		return buffered >= minBytes
	})
}

func TestBuffers_BoundStalledUploads(t *testing.T) {
	t.Parallel()
	paddedQuery := meQuery + strings.Repeat(" ", 250<<10)
	for name, testCase := range map[string]struct {
		addressCount int
		limit        float64
	}{"one address": {1, callerBufferLimit}, "many addresses": {250, serverBufferLimit}} {
		t.Run(name, func(t *testing.T) {
			server := startBehindProxy(t, foyertest.NewRedis(t).URL)
			anonymous := server.Anonymous()
			var uploads []net.Conn
			for n := range 400 {
				request := anonymous.WithClientIP(fmt.Sprint("203.0.113.", n%testCase.addressCount)).EncodeRequest(paddedQuery, nil)
				uploads = append(uploads, anonymous.DialTCP())
				_, _ = uploads[n].Write(request[:len(request)-1]) // It fails if the upload has already been aborted.
				if n == 0 {                                       // This upload must be the oldest.
					waitForBufferedBytes(t, server, 250<<10, testCase.limit)
				}
			}
			waitForBufferedBytes(t, server, testCase.limit-1<<20, testCase.limit)

			status, body, err := readResponse(uploads[0])
			require.NoError(t, err)
			assert.Equal(t, http.StatusServiceUnavailable, status)
			assert.Contains(t, body, "too many bytes are buffered")

			sameAddress := anonymous.WithClientIP("203.0.113.0")
			sameAddress.MustExecute(meQuery, nil)
			sameAddress.MustExecute(paddedQuery, nil)
		})
	}
}

// This test and the next are not parallel: all connections must stall within the server's read timeout.
func TestBuffers_BoundStalledHeaders(t *testing.T) {
	server := foyertest.StartOn(t, foyertest.NewRedis(t).URL)
	anonymous, partialHeaders := server.Anonymous(), "GET /graphql HTTP/1.1\r\nX-Padding: "+strings.Repeat("x", 60<<10)
	var conns []net.Conn
	for n := range 600 {
		conns = append(conns, anonymous.DialTCP())
		_, _ = io.WriteString(conns[n], partialHeaders)
	}
	waitForBufferedBytes(t, server, callerBufferLimit-1<<20, callerBufferLimit)
	anonymous.WithHeader("X-Padding", strings.Repeat("x", 60<<10)).MustExecute(meQuery, nil)

	for _, conn := range conns {
		require.NoError(t, conn.Close())
	}
	foyertest.WaitUntil(t, "the buffers are released", func() bool { return server.GetMetric("foyer_buffered_bytes") == 0 })
}

func TestBuffers_BoundStalledSmallRequests(t *testing.T) {
	server := foyertest.StartOn(t, foyertest.NewRedis(t).URL)
	anonymous := server.Anonymous()
	manyHeaders := anonymous
	for n := range 400 {
		manyHeaders = manyHeaders.WithHeader(fmt.Sprint("H", n), "1")
	}
	request := manyHeaders.EncodeRequest(meQuery, nil)
	for range 600 {
		_, _ = anonymous.DialTCP().Write(request[:len(request)-1])
	}
	waitForBufferedBytes(t, server, callerBufferLimit-1<<20, callerBufferLimit)
	manyHeaders.MustExecute(meQuery, nil)
}

func TestScheduler_UnreadRejectionBlocksNoOtherRequest(t *testing.T) {
	t.Parallel()
	anonymous := foyertest.StartOn(t, foyertest.NewRedis(t).URL).Anonymous()
	conn := anonymous.DialTCP()
	// Each rejection has ten long errors. The writes stall once the server is blocked on one.
	for n := 0; ; n++ {
		require.NoError(t, conn.SetWriteDeadline(time.Now().Add(time.Second)))
		invalidQuery := fmt.Sprintf(`{ %s } #%d`, foyertest.RepeatTemplate(10, `f#: complete(prefix: "", `+strings.Repeat("a", 128)+`: 1) { text } `), n)
		if _, err := conn.Write(anonymous.EncodeRequest(invalidQuery, nil)); err != nil {
			require.ErrorIs(t, err, os.ErrDeadlineExceeded)
			break
		}
	}
	anonymous.MustExecute(`query NotCached { me { id } }`, nil)
}

func TestWebSocket_ThrottlesEmptyFrames(t *testing.T) {
	t.Parallel()
	conn := foyertest.StartOn(t, foyertest.NewRedis(t).URL).Anonymous().DialTCP()
	require.NoError(t, conn.SetWriteBuffer(64<<10))
	_, err := io.WriteString(conn, "GET /graphql HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"+
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: graphql-transport-ws\r\n\r\n")
	require.NoError(t, err)
	status, _, err := readResponse(conn)
	require.NoError(t, err)
	require.Equal(t, http.StatusSwitchingProtocols, status)

	// One text message that never ends, in masked frames with no payload.
	const firstFrame, continuationFrame = "\x01\x80mask", "\x00\x80mask"
	require.NoError(t, conn.SetWriteDeadline(time.Now().Add(3*time.Second)))
	sentBytes, err := io.WriteString(conn, firstFrame+strings.Repeat(continuationFrame, 2<<20))
	assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
	assert.Less(t, sentBytes, 2<<20)
}

func TestBuffers_BoundUnreadResponses(t *testing.T) {
	t.Parallel()
	server := startBehindProxy(t, foyertest.NewRedis(t).URL)
	attacker := server.SignUp("attacker")
	attacker.FillHistory("title")
	largeQuery := `{ me { history(first: 100) { nodes { ` + foyertest.RepeatTemplate(20, "m#: metadata ") + ` } } } }`
	const requestCount = 7
	var conns []net.Conn
	for n := range requestCount {
		// The limit applies per user, across addresses.
		conns = append(conns, attacker.DialTCP())
		_, err := conns[n].Write(attacker.WithClientIP(fmt.Sprint("203.0.113.", n)).EncodeRequest(largeQuery, nil))
		require.NoError(t, err)
		foyertest.WaitUntil(t, "the request has been executed", func() bool { return server.GetMetric(`foyer_graphql_requests_total{field="me"}`) > float64(n) })
	}
	waitForBufferedBytes(t, server, callerBufferLimit/2, callerBufferLimit)

	var abortedCount int
	for _, conn := range conns {
		if _, _, err := readResponse(conn); err != nil {
			abortedCount++
		}
	}
	assert.GreaterOrEqual(t, abortedCount, 2)
	assert.Len(t, attacker.MustExecute(largeQuery, nil).Get("me.history.nodes").Array(), 100)
}

// floodSuspendedRedis sends one request more than the limit while Redis is suspended, calls
// onLimitReached if one is rejected, and returns the number of rejected requests.
func floodSuspendedRedis(t *testing.T, node *redistest.Server, getClient func(n int) foyertest.Client, onLimitReached func()) (rejectedCount int) {
	t.Helper()
	node.Suspend()
	defer node.Resume()
	responses := make(chan foyertest.Response, quota.MaxInFlight+1)
	var senders sync.WaitGroup
	for n := range cap(responses) {
		senders.Go(func() { responses <- getClient(n).Execute(meQuery, nil) })
	}
	first := <-responses
	if first.Status == http.StatusTooManyRequests {
		assert.JSONEq(t, `{"code":"RATE_LIMITED","retryAfterSeconds":1}`, first.FirstError().Raw)
		assert.Equal(t, "1", first.Header.Get("Retry-After"))
		onLimitReached()
	}
	node.Resume()
	senders.Wait()
	responses <- first
	close(responses)
	for response := range responses {
		if response.Status == http.StatusTooManyRequests {
			rejectedCount++
		}
	}
	return rejectedCount
}

func TestScheduler_LimitsRequestsInFlight(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	server := startBehindProxy(t, node.URL(), "--redis-timeout=40s")
	ann, anonymous := server.SignUp("ann"), server.Anonymous()
	require.True(t, ann.IsSignedIn())
	forged := ann.WithToken(ann.Token[:len(ann.Token)-4] + "AAAA")
	const queryWithoutRedis = `{ __typename }`

	assert.Equal(t, 1, floodSuspendedRedis(t, node, func(n int) foyertest.Client { return ann.WithClientIP(fmt.Sprint("203.0.113.", n%200)) }, func() {
		anonymous.WithClientIP("203.0.113.1").MustExecute(queryWithoutRedis, nil)
	}), "a user is limited across addresses")

	assert.Equal(t, 1, floodSuspendedRedis(t, node, func(int) foyertest.Client { return forged.WithClientIP("203.0.113.1") }, func() {
		ann.WithClientIP("203.0.113.1").MustExecute(queryWithoutRedis, nil)
		anonymous.WithClientIP("203.0.113.2").MustExecute(queryWithoutRedis, nil)
		assert.Equal(t, "RATE_LIMITED", anonymous.WithClientIP("203.0.113.1").Execute(queryWithoutRedis, nil).ErrorCode())
	}), "a forged token is charged to its address, not to the user ID that it contains")
}

func TestScheduler_ServesProxyWithoutForwardedFor(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	server := startBehindProxy(t, node.URL(), "--redis-timeout=2s")
	unverified := server.Anonymous().WithToken("foyer_ann." + strings.Repeat("A", 43))
	assert.Zero(t, floodSuspendedRedis(t, node, func(int) foyertest.Client { return unverified }, func() {}))
}

func TestScheduler_QueuesConcurrentFullPagesWithoutRejecting(t *testing.T) {
	t.Parallel()
	ann := startBehindProxy(t, foyertest.NewRedis(t).URL).SignUp("ann")
	ann.FillHistory("title")
	var requests sync.WaitGroup
	for range 64 {
		requests.Go(func() {
			response := ann.Execute(`{ me { history(first: 100) { nodes { id documentId operation operatedAt title metadata } } } }`, nil)
			assert.Equal(t, http.StatusOK, response.Status)
			assert.Greater(t, len(response.Body), 100*4096)
		})
	}
	requests.Wait()
}
