// Package httpapi is Foyer's HTTP server. It routes requests, validates their host and origin,
// identifies their sender, applies quotas, and serves GraphQL over HTTP.
//
// Its subpackages are:
//   - operation, which parses and validates requests and computes their cost
//   - execution, which runs operations by their plans or with gqlgen
//   - gqlhttp, which encodes responses and errors
//   - responsecache, which caches the responses that are the same for every caller
//   - subscription, which implements the WebSocket and SSE transports
package httpapi

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/foyer/foyer/graph"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/platform/metrics"
	"github.com/foyer/foyer/internal/realtime"
)

// Limits on slow and idle clients. A streaming handler overrides the
// deadlines of its own connection with http.ResponseController.
const (
	readHeaderTimeout = 10 * time.Second
	readTimeout       = 30 * time.Second
	writeTimeout      = 60 * time.Second
	idleTimeout       = 120 * time.Second
	maxHeaderBytes    = 64 << 10 // includes the URL
)

// Config contains the dependencies and settings of a Server.
type Config struct {
	Schema     graph.Schema
	SchemaText string // served at /schema.graphqls

	PublicURL *url.URL
	// IsLocal enables local mode, in which every loopback origin is allowed.
	IsLocal bool
	// IsUnconfigured means that neither --public-url nor --trusted-proxies is set.
	// A proxied request then indicates an incomplete deployment, and is rejected.
	IsUnconfigured bool
	AllowedOrigins []string
	TrustedProxies []netip.Prefix
	// RequestTimeout limits a request that is not a backend's; 0 selects defaultRequestTimeout.
	RequestTimeout time.Duration

	AdminKeys       []string
	SessionLifetime time.Duration
	// AuthenticateAPIKey is apikey.Service.Authenticate.
	AuthenticateAPIKey func(ctx context.Context, token string) (auth.Principal, error)
	// IsRecentlyVerified reports, without I/O, whether a session has recently been found valid.
	IsRecentlyVerified func(session.Ref) bool
	// ReadSessionClaims checks a session, and returns its claims.
	ReadSessionClaims func(context.Context, session.Ref) (session.Claims, error)

	// Routes maps http.ServeMux patterns to additional handlers. Their request context contains an auth.Request.
	Routes map[string]http.Handler
	// Console serves /admin and every path below it, unless it is nil. Its request context contains an auth.Request.
	Console http.Handler
	Hub     *realtime.Hub
	Metrics *metrics.Metrics
	Log     *slog.Logger
}

// Server is an http.Server whose connections are subject to the limit on buffered bytes.
type Server struct {
	*http.Server
	handler *handler
}

// New returns a Server that is ready for Serve.
func New(config Config) (*Server, error) {
	h, err := newHandler(config)
	if err != nil {
		return nil, err
	}
	return &Server{handler: h, Server: &http.Server{
		ConnContext:       withClientConn,
		ConnState:         handleConnState,
		Handler:           h,
		ReadHeaderTimeout: readHeaderTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}}, nil
}

// Serve is http.Server.Serve. listener must be a *net.TCPListener.
func (s *Server) Serve(listener net.Listener) error {
	return s.Server.Serve(clientListener{listener.(*net.TCPListener), s.handler})
}
