// Package subscription implements the transports for GraphQL subscriptions: WebSocket, with
// the subprotocols graphql-transport-ws and graphql-ws, and server-sent events (SSE).
//
// Its caller validates the Host and Origin headers and identifies the client.
package subscription

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/httpapi/execution"
	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/metrics"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/realtime"
)

const (
	// keepAliveInterval is well below the 30 s idle timeout of proxies and legacy clients.
	keepAliveInterval = 12 * time.Second
	// writeTimeout is the time that a client has to accept one message.
	writeTimeout = 10 * time.Second
)

// Deps are the dependencies of a Handler.
type Deps struct {
	Engine      *execution.Engine
	ErrorWriter *gqlhttp.ErrorWriter
	Hub         *realtime.Hub
	Scheduler   *quota.Scheduler
	Buffers     *quota.Buffers
	Metrics     *metrics.Metrics
	Log         *slog.Logger
}

// Handler serves subscriptions over both transports.
type Handler struct{ deps Deps }

// NewHandler returns a Handler that uses deps.
func NewHandler(deps Deps) *Handler { return &Handler{deps} }

// Client is the sender of the HTTP request that opens a WebSocket or an event stream.
type Client struct {
	AuthRequest *auth.Request
	// QuotaKey is charged for the connection until it has authenticated.
	QuotaKey quota.Key
	TCPConn  TCPConn
}

// TCPConn is the network connection of a Client.
type TCPConn interface {
	syscall.Conn
	// Abort closes the connection without blocking.
	Abort()
	// ThrottleFrame charges one WebSocket message, ping or pong to the inbound rate limit, and waits if that is exceeded.
	ThrottleFrame()
}

// registerConn adds an unauthenticated connection to the hub. On failure it writes the error response.
func (h *Handler) registerConn(w http.ResponseWriter, r *http.Request, client Client) (*realtime.Conn, bool) {
	conn, err := h.deps.Hub.Register(client.QuotaKey, client.TCPConn.Abort)
	if err != nil {
		h.deps.ErrorWriter.WriteRetryableError(w, r, err)
	}
	return conn, err == nil
}

// cancelOnWriteError cancels conn unless err, the result of a write to its client, is nil.
func cancelOnWriteError(conn *realtime.Conn, err error) {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		conn.Cancel(realtime.ErrSlowConsumer)
	} else if err != nil {
		conn.Cancel(nil) // The client has disconnected.
	}
}

// recoverPanic logs a panic and cancels conn. It is deferred on goroutines that net/http did not start.
func (h *Handler) recoverPanic(ctx context.Context, conn *realtime.Conn) {
	if panicValue := recover(); panicValue != nil {
		h.deps.Log.ErrorContext(ctx, "internal error", "error", fmt.Sprintf("panic: %v\n%s", panicValue, debug.Stack()))
		conn.Cancel(apierror.New(apierror.Internal, "internal error"))
	}
}
