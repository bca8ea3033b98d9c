package subscription

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/99designs/gqlgen/graphql"
	"github.com/coder/websocket"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foyer/foyer/internal/httpapi/execution"
	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/httpapi/operation"
	"github.com/foyer/foyer/internal/platform/apierror"
)

// Limits on the active subscriptions of one socket, each of which retains its document.
const (
	maxSubscriptions     = 100
	maxSubscriptionBytes = 128 << 10 // the sum of their messageBytes
)

// subprotocol is a WebSocket subprotocol, with the message types whose names differ between the two.
type subprotocol struct{ name, subscribeType, nextType, unsubscribeType string }

var (
	transportProtocol = &subprotocol{"graphql-transport-ws", "subscribe", "next", "complete"}
	// legacyProtocol is the protocol of the subscriptions-transport-ws library.
	legacyProtocol = &subprotocol{"graphql-ws", "start", "data", "stop"}
)

type activeSubscription struct {
	cancel       context.CancelFunc
	messageBytes int // the size of its subscribe message
}

// handleMessage returns before the next message is read, so a pong implies
// that every subscription sent before its ping has started.
func (s *socket) handleMessage(data []byte) {
	var message struct {
		Type        string
		ID, Payload json.RawMessage
	}
	if err := json.Unmarshal(data, &message); err != nil || !utf8.Valid(data) {
		s.cancelWithCode(closeBadRequest, "a message must be a JSON object with a type")
		return
	}
	switch message.Type {
	case "connection_init":
		s.handleInit(message.Payload)
	case s.protocol.subscribeType:
		s.handleSubscribe(string(message.ID), message.Payload, len(data))
	case s.protocol.unsubscribeType:
		s.stopSubscription(string(message.ID))
	case "ping":
		s.writeMessage("pong", "", nil)
	case "pong":
	case "connection_terminate":
		s.cancelWithCode(websocket.StatusNormalClosure, "")
	default:
		s.cancelWithCode(closeBadRequest, "unknown message type for subprotocol "+s.protocol.name)
	}
}

// handleInit authenticates the socket. A socket without a token is acknowledged too,
// so that its subscriptions can be rejected with an error that client tools display.
func (s *socket) handleInit(payload json.RawMessage) {
	if s.isAcknowledged {
		s.cancelWithCode(closeDuplicateInit, "Too many initialisation requests")
		return
	}
	token := cmp.Or(parseInitToken(payload), s.upgradeToken)
	if token != "" {
		s.authRequest.Principal = s.authRequest.Principal.WithSessionToken(token)
		if err := s.conn.Authenticate(s.authRequest.Principal.Session()); err != nil {
			s.conn.Cancel(err)
			return
		}
	}
	s.mu.Lock()
	s.isAcknowledged = true
	if token != "" && s.timer.Stop() {
		s.timer = time.AfterFunc(keepAliveInterval, s.sendKeepAlive)
	}
	s.mu.Unlock()
	s.writeMessage("connection_ack", "", nil)
	if s.protocol == legacyProtocol {
		s.writeMessage("ka", "", nil) // The first one enables the client's keep-alive timeout.
	}
}

// parseInitToken returns the token in a connection_init payload, or "". It accepts the forms that
// client libraries document: authorization or headers.authorization, with or without the Bearer scheme.
func parseInitToken(payload json.RawMessage) string {
	var params struct { // encoding/json matches names case-insensitively.
		Authorization string
		Headers       struct{ Authorization string }
	}
	_ = json.Unmarshal(payload, &params) // A value of another type contains no token.
	value := strings.TrimSpace(cmp.Or(params.Authorization, params.Headers.Authorization))
	if token, isBearer := gqlhttp.ParseBearerToken(value); isBearer {
		return token
	}
	return value
}

func (s *socket) handleSubscribe(id string, payload json.RawMessage, messageBytes int) {
	s.mu.Lock()
	_, isDuplicate := s.subscriptions[id]
	s.mu.Unlock()
	switch {
	case !s.isAcknowledged:
		s.cancelWithCode(closeUnauthorized, "send connection_init first")
		return
	case id == "" || id == "null" || len(payload) == 0:
		s.cancelWithCode(closeBadRequest, "a subscription requires an id and a payload")
		return
	case isDuplicate && s.protocol == transportProtocol:
		s.cancelWithCode(closeDuplicateID, "a subscription with this id already exists")
		return
	}
	s.stopSubscription(id) // In legacyProtocol a duplicate ID replaces the subscription.

	op, errs := s.prepareSubscription(payload, messageBytes)
	if errs != nil {
		s.deps.Metrics.CountRejection(gqlhttp.GetErrorCode(errs[0]))
		s.rejectSubscription(id, errs)
		return
	}
	active := &activeSubscription{messageBytes: messageBytes}
	send := func(response *graphql.Response) {
		s.writeMessage(s.protocol.nextType, id, func(buf *bytes.Buffer) { gqlhttp.EncodeResponse(buf, response) })
	}
	if active.cancel, errs = s.startSubscription(s.ctx, s.conn, op, send, func(reason error) { s.endSubscription(id, active, reason) }); errs != nil {
		s.rejectSubscription(id, errs)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscriptions[id] = active
}

func (s *socket) prepareSubscription(payload []byte, messageBytes int) (operation.Prepared, gqlerror.List) {
	totalBytes := messageBytes
	s.mu.Lock()
	activeCount := len(s.subscriptions)
	for _, active := range s.subscriptions {
		totalBytes += active.messageBytes
	}
	s.mu.Unlock()
	if activeCount >= maxSubscriptions || totalBytes > maxSubscriptionBytes {
		return operation.Prepared{}, gqlhttp.NewErrorList(apierror.QueryTooComplex,
			fmt.Sprintf("A WebSocket may have at most %d active subscriptions, of %d bytes in total.", maxSubscriptions, maxSubscriptionBytes))
	}
	ticket, err := s.reserveQuota(s.conn, execution.GetDecodingCost(payload))
	if err != nil {
		return operation.Prepared{}, gqlerror.List{s.deps.Engine.PresentError(s.ctx, err)}
	}
	defer ticket.Close()
	request, decodeErr := operation.DecodeJSON(payload, false)
	if decodeErr != nil {
		return operation.Prepared{}, gqlerror.List{decodeErr}
	}
	op, errs := s.deps.Engine.Prepare(s.ctx, &ticket, request, false)
	if errs == nil && op.Definition.Operation != ast.Subscription {
		errs = gqlhttp.NewErrorList(apierror.BadUserInput, "A WebSocket supports only subscriptions. Send queries and mutations over HTTP.")
	}
	return op, errs
}

func (s *socket) stopSubscription(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if active, ok := s.subscriptions[id]; ok {
		active.cancel()
		delete(s.subscriptions, id)
	}
}

// endSubscription stops a subscription and sends reason to the client, unless the client has stopped it.
func (s *socket) endSubscription(id string, ended *activeSubscription, reason error) {
	s.mu.Lock()
	isActive := s.subscriptions[id] == ended
	if isActive {
		ended.cancel()
		delete(s.subscriptions, id)
	}
	s.mu.Unlock()
	if isActive {
		s.rejectSubscription(id, gqlerror.List{s.deps.Engine.PresentError(s.ctx, reason)})
	}
}

// rejectSubscription writes errs unless the socket is closing, in which
// case the close code gives the cause and determines whether the client retries.
func (s *socket) rejectSubscription(id string, errs gqlerror.List) {
	if s.ctx.Err() == nil {
		s.writeErrors(id, errs)
	}
}

// writeErrors writes the error message that ends subscription id. In legacyProtocol its payload is a single error.
func (s *socket) writeErrors(id string, errs gqlerror.List) {
	if s.protocol == legacyProtocol {
		s.writeMessage("error", id, newErrorEncoder(errs[0]))
	} else {
		s.writeMessage("error", id, newErrorEncoder(errs))
	}
}

// writeLegacyAuthErrors reports an authentication failure to a client of
// legacyProtocol, which does not expose the close code and would resubscribe.
func (s *socket) writeLegacyAuthErrors(gqlErr *gqlerror.Error) {
	s.mu.Lock()
	isAcknowledged, ids := s.isAcknowledged, slices.Collect(maps.Keys(s.subscriptions))
	s.mu.Unlock()
	if !isAcknowledged {
		s.writeMessage("connection_error", "", newErrorEncoder(gqlErr))
	}
	for _, id := range ids {
		s.writeErrors(id, gqlerror.List{gqlErr})
	}
}

// newErrorEncoder returns the payload encoder for a *gqlerror.Error or a gqlerror.List.
func newErrorEncoder(payload any) func(*bytes.Buffer) {
	return func(buf *bytes.Buffer) {
		encoded, _ := json.Marshal(payload) // Errors contain only strings and integers.
		buf.Write(encoded)
	}
}
