package graph_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// connectUntilRejected opens sockets for user until one is closed with code 1013, and returns the accepted ones.
func connectUntilRejected(t *testing.T, user foyertest.Client) (sockets []*foyertest.Socket) {
	t.Helper()
	for {
		socket := dialAndSendInit(t, user, foyertest.TransportWS, nil)
		if _, err := socket.Receive(foyertest.DefaultTimeout); err != nil {
			require.ErrorContains(t, err, "StatusTryAgainLater")
			return sockets
		}
		sockets = append(sockets, socket)
	}
}

func TestSubscribe_RejectsLargeDocumentsAndEvents(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	socket := ann.Connect(foyertest.TransportWS)
	for _, query := range []string{
		`subscription { historyChanged {` + strings.Repeat(" kind", 8000) + ` } }`,
		`subscription { historyChanged {` + strings.Repeat(" ...F", 60) + ` } } fragment F on HistoryChange {` + strings.Repeat(" kind", 100) + ` }`,
		`subscription { historyChanged { entry { ` + foyertest.RepeatTemplate(90, "m#: metadata ") + ` } } }`,
	} {
		socket.StartSubscription("1", query)
		assert.Equal(t, "QUERY_TOO_COMPLEX", receiveErrorCode(socket), "%.60s", query)
		assert.Equal(t, "QUERY_TOO_COMPLEX", ann.OpenEventStream(query).Next().ErrorCode(), "%.60s", query)
	}
}

func TestSubscribe_LimitsSubscriptionsPerUser(t *testing.T) {
	t.Parallel()
	server := startSingleServer(t)
	ann := server.SignUp("ann")
	var socket *foyertest.Socket
	for range 4 {
		socket = ann.Connect(foyertest.TransportWS)
		for i := range 64 {
			socket.StartSubscription(fmt.Sprint(i), historySubscription)
		}
		socket.Sync()
	}
	socket.StartSubscription("over the limit", historySubscription)
	assert.Equal(t, "QUERY_TOO_COMPLEX", receiveErrorCode(socket))
	assert.Equal(t, "QUERY_TOO_COMPLEX", ann.OpenEventStream(historySubscription).Next().ErrorCode())
	server.SignUp("bob").Subscribe(historySubscription)

	socket.Send(foyertest.Vars{"type": "complete", "id": "0"})
	socket.StartSubscription("replacement", historySubscription)
	socket.Sync()
}

func TestConnect_LimitsSocketsPerUserOnIdleServer(t *testing.T) {
	t.Parallel()
	server := startSingleServer(t)
	ann := server.SignUp("ann")
	sockets := connectUntilRejected(t, ann)
	assert.Len(t, sockets, 64)
	assert.Empty(t, connectUntilRejected(t, ann.MustLogin("ann")), "the limit must apply per user, not per session")

	require.NoError(t, sockets[0].CloseNow())
	waitForMetric(t, server, "foyer_sockets", 63)
	ann.Subscribe(historySubscription)
}

func TestConnect_SixteenUsersCannotExhaustCapacity(t *testing.T) {
	t.Parallel()
	server := startSingleServer(t, "--max-sockets=200")
	for i := range 16 {
		assert.NotEmpty(t, connectUntilRejected(t, server.SignUp(fmt.Sprint("attacker", i))))
	}
	bob := server.SignUp("bob")
	socket := bob.Subscribe(historySubscription)
	recordViews(t, bob, "a")
	assert.Equal(t, "a", receiveDocumentID(socket))
}

func TestConnect_EvictsUnauthenticatedSockets(t *testing.T) {
	t.Parallel()
	for name, testCase := range map[string]struct {
		maxSockets, addressCount, expectedSocketCount int
	}{
		"one address":                 {30000, 1, 256},
		"one address, full server":    {50, 1, 50},
		"many addresses, full server": {50, 200, 50},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := startSingleServer(t, fmt.Sprint("--max-sockets=", testCase.maxSockets), trustLoopbackFlag)
			bob := server.SignUp("bob").WithClientIP("203.0.113.0")
			establishedSocket := bob.Subscribe(historySubscription)
			anonymous := server.Anonymous()
			for i := range 300 {
				_, status := anonymous.WithClientIP(fmt.Sprint("203.0.113.", i%testCase.addressCount)).Dial(foyertest.TransportWS)
				require.Equal(t, http.StatusSwitchingProtocols, status)
			}
			assert.InDelta(t, testCase.expectedSocketCount, server.GetMetric("foyer_sockets"), 1)

			sameAddressSocket := bob.Subscribe(historySubscription)
			recordViews(t, bob, "a")
			assert.Equal(t, "a", receiveDocumentID(sameAddressSocket))
			assert.Equal(t, "a", receiveDocumentID(establishedSocket))
		})
	}
}

func TestConnect_FullServerReturnsRetryableError(t *testing.T) {
	t.Parallel()
	server := startSingleServer(t, "--max-sockets=2")
	bob := server.SignUp("bob")
	socket := bob.Subscribe(historySubscription)
	assert.Equal(t, http.StatusOK, bob.OpenEventStream(historySubscription).Status)

	_, status := bob.Dial(foyertest.TransportWS)
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assertEventStreamRetryable(t, bob)

	require.NoError(t, socket.CloseNow())
	waitForMetric(t, server, "foyer_sockets", 1)
	bob.Subscribe(historySubscription)
}

// assertEventStreamRetryable asserts that an event stream is rejected with a retryable response:
// status 503 for POST, and status 200 with a retry field for GET.
func assertEventStreamRetryable(t *testing.T, client foyertest.Client) {
	t.Helper()
	client = client.WithHeader("Accept", "text/event-stream")
	assert.Equal(t, http.StatusServiceUnavailable, client.Execute(historySubscription, nil).Status)

	getResponse := client.Send(http.MethodGet, "/graphql?query=subscription{historyChanged{kind}}", "")
	assert.Equal(t, http.StatusOK, getResponse.Status, "EventSource does not reconnect after any other status")
	assert.Equal(t, "text/event-stream; charset=utf-8", getResponse.Header.Get("Content-Type"))
	assert.Regexp(t, `^retry: 5000\n: .+\n\n$`, getResponse.Body)
}
