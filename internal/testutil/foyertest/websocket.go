package foyertest

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// The WebSocket subprotocols.
const (
	TransportWS = "graphql-transport-ws"
	LegacyWS    = "graphql-ws"
)

// Socket is a WebSocket connection to a server. It has no background reader, so unread messages
// stay in the kernel buffers.
type Socket struct {
	*websocket.Conn
	t testing.TB
}

// Subscribe opens a socket, starts query with the id "1", and waits until the subscription is active.
func (c Client) Subscribe(query string) *Socket {
	c.t.Helper()
	s := c.Connect(TransportWS)
	s.StartSubscription("1", query)
	s.Sync()
	return s
}

// Connect opens a socket, sends the client's token in connection_init, and waits for connection_ack.
func (c Client) Connect(subprotocol string) *Socket {
	c.t.Helper()
	s, status := c.WithToken("").Dial(subprotocol)
	require.NotNil(c.t, s, "WebSocket upgrade failed with status %d", status)
	s.Send(Vars{"type": "connection_init", "payload": Vars{"Authorization": "Bearer " + c.Token}})
	s.Expect("connection_ack")
	return s
}

// Dial opens a socket with the client's headers and cookies, and sends no message. It returns the
// HTTP status of the upgrade, or 0 if there was no response. The socket is nil if the upgrade failed.
func (c Client) Dial(subprotocols ...string) (*Socket, int) {
	c.t.Helper()
	conn, response, err := websocket.Dial(context.Background(), c.nextURL()+"/graphql", //nolint:bodyclose // Dial closes the body.
		&websocket.DialOptions{HTTPClient: c.httpClient, HTTPHeader: c.buildHeader(), Host: c.header.Get("Host"), Subprotocols: subprotocols})
	if response == nil {
		return nil, 0
	}
	if err != nil {
		return nil, response.StatusCode
	}
	c.t.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	return &Socket{conn, c.t}, http.StatusSwitchingProtocols
}

// Send writes a message as JSON.
func (s *Socket) Send(message any) {
	s.t.Helper()
	data, err := json.Marshal(message)
	require.NoError(s.t, err)
	require.NoError(s.t, s.Write(context.Background(), websocket.MessageText, data))
}

// StartSubscription sends the message that starts a subscription, and does not wait for a reply.
func (s *Socket) StartSubscription(id, query string) {
	s.t.Helper()
	messageType := "subscribe"
	if s.Subprotocol() == LegacyWS {
		messageType = "start"
	}
	s.Send(Vars{"type": messageType, "id": id, "payload": Vars{"query": query}})
}

// Sync waits until the server has processed every message sent so far, by a ping and its pong.
// It fails the test if another message arrives first.
func (s *Socket) Sync() {
	s.t.Helper()
	s.Send(Vars{"type": "ping"})
	s.Expect("pong")
}

// Receive returns the next message that is not a keep-alive, or the error that closed the socket.
// If timeout expires, the socket is closed.
func (s *Socket) Receive(timeout time.Duration) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	for {
		_, data, err := s.Read(ctx)
		if message := gjson.ParseBytes(data); message.Get("type").Str != "ka" {
			return message, err
		}
	}
}

// Expect returns the next message, whose type must be one of types.
func (s *Socket) Expect(types ...string) gjson.Result {
	s.t.Helper()
	message, err := s.Receive(DefaultTimeout)
	require.NoError(s.t, err)
	require.Contains(s.t, types, message.Get("type").Str, message.Raw)
	return message
}

// Next returns the next result of a subscription.
func (s *Socket) Next() Response {
	s.t.Helper()
	return Response{Body: s.Expect("next", "data").Get("payload").Raw}
}

// WaitForClose waits for the server to close the socket and returns the close code, or -1 if there
// was no close frame. It fails the test if a message arrives first.
func (s *Socket) WaitForClose() int {
	s.t.Helper()
	message, err := s.Receive(DefaultTimeout)
	require.Error(s.t, err, "expected a close, but received %s", message.Raw)
	require.NotErrorIs(s.t, err, context.DeadlineExceeded)
	return int(websocket.CloseStatus(err))
}
