package subscription

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/realtime"
)

const (
	maxMessageBytes       = 64 << 10
	authenticationTimeout = 10 * time.Second
	pongTimeout           = 15 * time.Second
)

// Close codes of graphql-transport-ws. Its clients reconnect after 4408 and
// the standard codes 1001 and 1013, and after none of the others.
const (
	closeBadRequest               websocket.StatusCode = 4400
	closeUnauthorized             websocket.StatusCode = 4401
	closeSubprotocolNotAcceptable websocket.StatusCode = 4406
	closeInitTimeout              websocket.StatusCode = 4408
	closeDuplicateID              websocket.StatusCode = 4409
	closeDuplicateInit            websocket.StatusCode = 4429
	closeInternalError            websocket.StatusCode = 4500
)

// socket is a WebSocket connection that multiplexes subscriptions. Its only long-lived
// goroutine is the reader. A response is written by the goroutine that delivers its event.
type socket struct {
	*Handler
	ws           *websocket.Conn
	conn         *realtime.Conn
	tcpConn      TCPConn
	ctx          context.Context // conn.Context() with authRequest
	authRequest  *auth.Request
	upgradeToken string
	protocol     *subprotocol

	// Only the message handler writes isAcknowledged and subscriptions, so it reads them without mu.
	mu             sync.Mutex
	isAcknowledged bool
	subscriptions  map[string]*activeSubscription // by JSON-encoded ID
	timer          *time.Timer                    // for authenticationTimeout, and then for each keep-alive
}

// IsWebSocketUpgrade reports whether r is a WebSocket handshake.
func IsWebSocketUpgrade(r *http.Request) bool {
	return strings.EqualFold(gqlhttp.GetHeader(r, "Upgrade"), "websocket")
}

// ServeWebSocket upgrades r and returns as soon as the socket is open, which frees the memory of the
// request. upgradeToken is the session token of r, if any. It is used if connection_init contains none.
func (h *Handler) ServeWebSocket(w http.ResponseWriter, r *http.Request, client Client, upgradeToken string) {
	conn, ok := h.registerConn(w, r, client)
	if !ok {
		return
	}
	tcpConn := client.TCPConn
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		Subprotocols:       []string{transportProtocol.name, legacyProtocol.name},
		InsecureSkipVerify: true, // The caller has validated the origin.
		OnPingReceived:     func(context.Context, []byte) bool { tcpConn.ThrottleFrame(); return true },
		OnPongReceived:     func(context.Context, []byte) { tcpConn.ThrottleFrame() },
	})
	if err != nil {
		conn.Close()
		return
	}
	ws.SetReadLimit(maxMessageBytes)
	s := &socket{
		Handler:       h,
		ws:            ws,
		conn:          conn,
		tcpConn:       tcpConn,
		ctx:           auth.WithRequest(conn.Context(), client.AuthRequest),
		authRequest:   client.AuthRequest,
		upgradeToken:  upgradeToken,
		protocol:      transportProtocol,
		subscriptions: map[string]*activeSubscription{},
	}
	switch {
	case strings.EqualFold(ws.Subprotocol(), legacyProtocol.name):
		s.protocol = legacyProtocol
	case ws.Subprotocol() == "":
		s.cancelWithCode(closeSubprotocolNotAcceptable, "use the subprotocol graphql-transport-ws or graphql-ws")
	}
	s.timer = time.AfterFunc(authenticationTimeout, func() {
		s.cancelWithCode(closeInitTimeout, "timed out waiting for connection_init with a session token")
	})
	context.AfterFunc(s.ctx, s.close)
	go s.runReadLoop()
}

func (s *socket) runReadLoop() {
	for s.ctx.Err() == nil {
		data, err := s.readMessage()
		if err != nil {
			s.conn.Cancel(nil)
			return
		}
		resumeDelivery := s.conn.PauseDelivery()
		// Parsing grows the stack. A temporary goroutine keeps the stack of an idle reader small.
		var group sync.WaitGroup
		group.Go(func() {
			defer s.recoverPanic(s.ctx, s.conn)
			s.handleMessage(data)
		})
		group.Wait()
		resumeDelivery()
		s.tcpConn.ThrottleFrame()
	}
}

func (s *socket) readMessage() ([]byte, error) {
	// Not derived from s.ctx, whose cancellation would close the connection before the close frame is sent.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	_, reader, err := s.ws.Reader(ctx)
	if err != nil {
		return nil, err
	}
	upload := s.deps.Buffers.NewTransfer(s.conn.QuotaKey(), cancel)
	defer upload.Close()
	return io.ReadAll(io.TeeReader(reader, upload))
}

// writeMessage writes one message. id is JSON-encoded and may be empty. encodePayload may be nil.
func (s *socket) writeMessage(messageType, id string, encodePayload func(*bytes.Buffer)) {
	message := gqlhttp.GetBuffer()
	defer gqlhttp.PutBuffer(message)
	message.WriteString(`{"type":"` + messageType + `"`)
	if id != "" {
		message.WriteString(`,"id":` + id)
	}
	if encodePayload != nil {
		message.WriteString(`,"payload":`)
		encodePayload(message)
	}
	message.WriteByte('}')

	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	cancelOnWriteError(s.conn, s.ws.Write(ctx, websocket.MessageText, message.Bytes()))
}

// sendKeepAlive resets the idle timeouts of proxies, detects an unreachable client, and schedules its own next call.
func (s *socket) sendKeepAlive() {
	if s.protocol == legacyProtocol {
		s.writeMessage("ka", "", nil)
	}
	ctx, cancel := context.WithTimeout(context.Background(), pongTimeout)
	defer cancel()
	cancelOnWriteError(s.conn, s.ws.Ping(ctx))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.timer.Reset(keepAliveInterval)
	}
}

// cancelWithCode cancels s.ctx, after which close sends code and reason.
func (s *socket) cancelWithCode(code websocket.StatusCode, reason string) {
	s.conn.Cancel(websocket.CloseError{Code: code, Reason: reason})
}

// close runs when s.ctx ends, and sends the close frame that corresponds to its cause.
func (s *socket) close() {
	defer s.conn.Close()
	s.mu.Lock()
	s.timer.Stop()
	s.mu.Unlock()

	cause := context.Cause(s.ctx)
	if closeErr, ok := errors.AsType[websocket.CloseError](cause); ok {
		_ = s.ws.Close(closeErr.Code, closeErr.Reason)
		return
	}
	gqlErr, code := s.deps.Engine.PresentError(s.ctx, cause), closeInternalError
	switch {
	case errors.Is(cause, realtime.ErrStopping):
		code = websocket.StatusGoingAway
	case gqlhttp.HasErrorCode(gqlErr, apierror.Unavailable):
		code = websocket.StatusTryAgainLater
	case gqlhttp.HasErrorCode(gqlErr, apierror.Unauthenticated):
		code = closeUnauthorized
		if s.protocol == legacyProtocol {
			s.writeLegacyAuthErrors(gqlErr)
		}
	}
	_ = s.ws.Close(code, gqlErr.Message)
}
