package graph_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

var subprotocols = []string{foyertest.TransportWS, foyertest.LegacyWS}

// mustDial opens a socket and sends no message.
func mustDial(t *testing.T, client foyertest.Client, subprotocol string) *foyertest.Socket {
	t.Helper()
	socket, status := client.Dial(subprotocol)
	require.Equal(t, http.StatusSwitchingProtocols, status)
	return socket
}

// dialAndSendInit opens a socket and sends connection_init with payload. It does not wait for a reply.
func dialAndSendInit(t *testing.T, client foyertest.Client, subprotocol string, payload any) *foyertest.Socket {
	t.Helper()
	socket := mustDial(t, client, subprotocol)
	socket.Send(foyertest.Vars{"type": "connection_init", "payload": payload})
	return socket
}

// receiveErrorCode returns the code in the next message, which must have the type "error".
// The payload is an array of errors in graphql-transport-ws, and one error in graphql-ws.
func receiveErrorCode(socket *foyertest.Socket) string {
	payload := socket.Expect("error").Get("payload")
	if socket.Subprotocol() == foyertest.TransportWS {
		payload = payload.Get("0")
	}
	return payload.Get("extensions.code").Str
}

func TestWebSocket_AuthenticationMethods(t *testing.T) {
	t.Parallel()
	type vars = foyertest.Vars
	server := startServer(t)
	ann, anonymous := server.SignUp("ann"), server.Anonymous()
	logInWithCookie := func(username string) foyertest.Client {
		client := anonymous.WithCookies().WithHeader("Origin", server.URL)
		requireSuccess(t, client.Login(vars{"username": username, "password": foyertest.Password, "useCookie": true}))
		return client
	}
	annBrowser, bobBrowser := logInWithCookie("ann"), logInWithCookie(server.SignUp("bob").Username)

	for name, testCase := range map[string]struct {
		client  foyertest.Client
		payload any
	}{
		"payload":                  {anonymous, vars{"Authorization": "Bearer " + ann.Token}},
		"lower case":               {anonymous, vars{"authorization": "bearer " + ann.Token}},
		"nested in headers":        {anonymous, vars{"headers": vars{"AUTHORIZATION": "Bearer " + ann.Token}}},
		"no scheme":                {anonymous, vars{"Authorization": ann.Token, "headers": 1}},
		"upgrade header":           {ann, nil},
		"cookie":                   {annBrowser, vars{}},
		"cookie and empty bearer":  {annBrowser, vars{"Authorization": "Bearer "}},
		"payload overrides cookie": {bobBrowser, vars{"Authorization": "Bearer " + ann.Token}},
	} {
		for _, subprotocol := range subprotocols {
			socket := dialAndSendInit(t, testCase.client, subprotocol, testCase.payload)
			socket.StartSubscription("1", historySubscription) // Legacy clients do not wait for connection_ack.
			socket.Expect("connection_ack")
			socket.Sync()
			recordViews(t, ann, name)
			assert.Equal(t, name, receiveDocumentID(socket))
		}
	}

	events := annBrowser.OpenEventStream(historySubscription)
	recordViews(t, ann, "stream")
	assert.Equal(t, "stream", receiveDocumentID(events))

	crossOriginClient := annBrowser.WithHeader("Origin", "https://evil.example")
	_, status := crossOriginClient.Dial(foyertest.TransportWS)
	assert.Equal(t, http.StatusForbidden, status)
	assert.Equal(t, http.StatusForbidden, crossOriginClient.OpenEventStream(historySubscription).Status)
}

func TestSubscribe_RequiresSession(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	legacySocket := ann.Connect(foyertest.LegacyWS)
	legacySocket.StartSubscription("1", historySubscription)
	legacySocket.Sync()
	ann.MustExecute(logoutMutation, nil)
	assert.Equal(t, "UNAUTHENTICATED", receiveErrorCode(legacySocket))
	assert.Equal(t, 4401, legacySocket.WaitForClose())

	for _, token := range []string{ann.Token, "malformed", foyertest.AdminKey} {
		payload := foyertest.Vars{"Authorization": "Bearer " + token}
		assert.Equal(t, 4401, dialAndSendInit(t, server.Anonymous(), foyertest.TransportWS, payload).WaitForClose())

		legacySocket := dialAndSendInit(t, server.Anonymous(), foyertest.LegacyWS, payload)
		assert.Equal(t, "UNAUTHENTICATED", legacySocket.Expect("connection_error").Get("payload.extensions.code").Str)
		assert.Equal(t, 4401, legacySocket.WaitForClose())

		assert.Equal(t, "UNAUTHENTICATED", server.Anonymous().WithToken(token).OpenEventStream(historySubscription).Next().ErrorCode())
	}
	for _, subprotocol := range subprotocols {
		socket := server.Anonymous().Connect(subprotocol)
		socket.StartSubscription("1", historySubscription)
		assert.Equal(t, "UNAUTHENTICATED", receiveErrorCode(socket))
	}
}

func TestWebSocket_RejectsInvalidSubscriptionAndStaysOpen(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	for _, subprotocol := range subprotocols {
		socket := ann.Connect(subprotocol)
		for query, expectedCode := range map[string]string{
			logoutMutation:                  "BAD_USER_INPUT",
			`{ me { id } }`:                 "BAD_USER_INPUT",
			``:                              "BAD_USER_INPUT",
			`subscription {`:                "GRAPHQL_PARSE_FAILED",
			`subscription { unknownField }`: "GRAPHQL_VALIDATION_FAILED",
			`subscription { __typename }`:   "GRAPHQL_VALIDATION_FAILED",
			`subscription { historyChanged @skip(if: true) { kind } }`:                   "BAD_USER_INPUT",
			`subscription { historyChanged {` + strings.Repeat(" kind", 11_000) + ` } }`: "QUERY_TOO_COMPLEX",
		} {
			socket.StartSubscription("1", query)
			assert.Equal(t, expectedCode, receiveErrorCode(socket), "%.80s", query)
		}
		socket.StartSubscription("1", historySubscription)
		socket.Sync()
		recordViews(t, ann, "still open")
		assert.Equal(t, "still open", receiveDocumentID(socket))
	}
	assert.NotContains(t, server.Log(), "internal error")
	assert.NotContains(t, server.Log(), "level=ERROR")
}

func TestWebSocket_ClosesOnProtocolViolation(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	const subscribeMessage = `{"type":"subscribe","id":"1","payload":{"query":"subscription{historyChanged{kind}}"}}`
	for message, expectedCode := range map[string]int{
		`{"password":"hunter2"`:                   4400,
		`[]`:                                      4400,
		`{"type":"start","id":"2","payload":{}}`:  4400,
		`{"type":"subscribe","payload":{}}`:       4400,
		`{"type":"subscribe","id":"2"}`:           4400,
		"{\"type\":\"complete\",\"id\":\"\xff\"}": 4400,
		subscribeMessage:                          4409,
		`{"type":"connection_init"}`:              4429,
		`"` + strings.Repeat("x", 64<<10) + `"`:   1009,
	} {
		socket := ann.Subscribe(historySubscription)
		require.NoError(t, socket.Write(t.Context(), websocket.MessageText, []byte(message)))
		assert.Equal(t, expectedCode, socket.WaitForClose(), "%.80s", message)
	}

	uninitializedSocket := mustDial(t, ann, foyertest.TransportWS)
	uninitializedSocket.StartSubscription("1", historySubscription)
	assert.Equal(t, 4401, uninitializedSocket.WaitForClose())
	unsupportedSocket := mustDial(t, ann, "mqtt")
	assert.Equal(t, 4406, unsupportedSocket.WaitForClose())
}

func TestWebSocket_MultiplexesSubscriptionsWithinLimits(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	for subprotocol, stopMessageType := range map[string]string{foyertest.TransportWS: "complete", foyertest.LegacyWS: "stop"} {
		socket := ann.Connect(subprotocol)
		for i := range 100 {
			socket.StartSubscription(fmt.Sprint(i), historySubscription)
		}
		socket.StartSubscription("over the limit", historySubscription)
		assert.Equal(t, "QUERY_TOO_COMPLEX", receiveErrorCode(socket))

		for i := range 99 {
			socket.Send(foyertest.Vars{"type": stopMessageType, "id": fmt.Sprint(i)})
		}
		socket.StartSubscription("0", `subscription { aliased: historyChanged { kind } }`)
		socket.Sync()
		recordViews(t, ann, "a")
		assert.Equal(t, "99", socket.Expect("next", "data").Get("id").Str)
		assert.Equal(t, "RECORDED", socket.Next().Get("aliased.kind").Str)
		socket.Sync()

		for _, id := range []string{"large", "larger", "too large"} {
			socket.StartSubscription(id, historySubscription+strings.Repeat(" ", 50<<10))
		}
		assert.Equal(t, "too large", socket.Expect("error").Get("id").Str)
	}
}

func TestLegacyWebSocket_DuplicateIDReplacesSubscription(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	socket := ann.Connect(foyertest.LegacyWS)
	for _, alias := range []string{"first", "second"} {
		socket.Send(foyertest.Vars{"type": "start", "id": 7, "payload": foyertest.Vars{"query": `subscription { ` + alias + `: historyChanged { kind } }`}})
	}
	socket.Sync()
	recordViews(t, ann, "a")
	assert.JSONEq(t, `{"type":"data","id":7,"payload":{"data":{"second":{"kind":"RECORDED"}}}}`, socket.Expect("data").Raw)
	socket.Send(foyertest.Vars{"type": "connection_terminate"})
	assert.Equal(t, 1000, socket.WaitForClose())
}

func TestKeepAlive_AppliesOnlyToAuthenticatedConnections(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	uninitializedSocket := mustDial(t, ann, foyertest.TransportWS)
	anonymous := server.Anonymous().Connect(foyertest.TransportWS)
	events := ann.OpenEventStream(historySubscription)
	legacySocket := ann.Connect(foyertest.LegacyWS)

	assert.Equal(t, 4408, uninitializedSocket.WaitForClose())
	assert.Equal(t, 4408, anonymous.WaitForClose())
	for range 2 { // The first keep-alive is sent with connection_ack, and the second by the timer.
		_, message, err := legacySocket.Read(t.Context())
		require.NoError(t, err)
		assert.JSONEq(t, `{"type":"ka"}`, string(message))
	}
	recordViews(t, ann, "after keep-alive")
	assert.Equal(t, "after keep-alive", receiveDocumentID(events))
}

func TestShutdown_SignalsClientsToReconnect(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	socket, events := ann.Subscribe(historySubscription), ann.OpenEventStream(historySubscription)
	server.Stop()
	assert.Equal(t, 1001, socket.WaitForClose())
	eventName, _ := events.Receive()
	assert.Empty(t, eventName, "the stream must end without a complete event, so that the client reconnects")
}

func TestEventStream_DeliversSingleResults(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	for query, expectedCode := range map[string]string{
		`{ me { id } }`:                 "",
		`subscription { unknownField }`: "GRAPHQL_VALIDATION_FAILED",
		`subscription { historyChanged @include(if: false) { kind } }`: "BAD_USER_INPUT",
	} {
		events := ann.OpenEventStream(query)
		assert.Equal(t, "text/event-stream; charset=utf-8", events.Header.Get("Content-Type"))
		assert.Equal(t, expectedCode, events.Next().ErrorCode(), query)
		eventName, _ := events.Receive()
		assert.Equal(t, "complete", eventName)
	}
	assert.Equal(t, ann.ID, ann.WithHeader("Accept", "application/json, text/event-stream").MustExecute(`{ me { id } }`, nil).Get("me.id").Str)
	assert.Equal(t, "BAD_USER_INPUT", ann.Execute(historySubscription, nil).ErrorCode())
}
