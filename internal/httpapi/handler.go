package httpapi

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime/debug"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/httpapi/execution"
	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/httpapi/responsecache"
	"github.com/foyer/foyer/internal/httpapi/subscription"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/quota"
)

const requestIDHeader = "X-Request-Id"

// Preallocated header values of every response.
var (
	noStore = []string{"no-store"}
	noSniff = []string{"nosniff"}
)

// handler is the root http.Handler.
type handler struct {
	Config
	adminKeyDigests [][sha256.Size]byte
	cookieName      string
	origins         originPolicy
	proxyWarnings   *proxyWarnings

	scheduler *quota.Scheduler
	buffers   quota.Buffers

	engine        *execution.Engine
	errorWriter   *gqlhttp.ErrorWriter
	cache         *responsecache.Cache
	subscriptions *subscription.Handler

	graphQLWithCORS http.Handler
	mux             *http.ServeMux // for every path but /graphql
}

func newHandler(config Config) (*handler, error) {
	origins, err := newOriginPolicy(config)
	if err != nil {
		return nil, err
	}
	engine := execution.NewEngine(config.Schema, config.Metrics, config.Log)
	h := &handler{
		Config:          config,
		adminKeyDigests: hashAdminKeys(config.AdminKeys),
		cookieName:      getCookieName(config.PublicURL),
		origins:         origins,
		proxyWarnings:   newProxyWarnings(),
		scheduler:       quota.NewScheduler(),
		engine:          engine,
		errorWriter:     &gqlhttp.ErrorWriter{Metrics: config.Metrics, PresentError: engine.PresentError},
		cache:           responsecache.New(),
		mux:             http.NewServeMux(),
	}
	h.subscriptions = subscription.NewHandler(subscription.Deps{
		Engine:      engine,
		ErrorWriter: h.errorWriter,
		Hub:         config.Hub,
		Scheduler:   h.scheduler,
		Buffers:     &h.buffers,
		Metrics:     config.Metrics,
		Log:         config.Log,
	})
	config.Metrics.RegisterGauge("foyer_buffered_bytes", "Bytes of large requests and responses in transit on this server.", h.buffers.TotalBytes)

	h.graphQLWithCORS = origins.withCORS(http.HandlerFunc(h.serveGraphQL))
	h.mux.Handle("GET /healthz", newTextHandler("ok\n"))
	h.mux.Handle("GET /schema.graphqls", origins.withCORS(newTextHandler(config.SchemaText)))
	h.mux.Handle("GET /metrics", h.requireScope(auth.ScopeMetricsRead, config.Metrics.Handler()))
	for pattern, route := range config.Routes {
		h.mux.Handle(pattern, h.withAuthRequest(route))
	}
	return h, nil
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header[requestIDHeader] = []string{newRequestID()}
	header["Cache-Control"] = noStore
	header["X-Content-Type-Options"] = noSniff
	defer h.recoverPanic(w, r)

	if r.URL.Path == forwardAuthPath {
		h.serveForwardAuth(w, r)
		return
	}
	isConsoleRequest := isConsolePath(r.URL.Path)
	if isConsoleRequest {
		DenyFraming(header)
	}
	if message, ok := h.validateHost(r); !ok {
		h.errorWriter.WriteError(w, r, http.StatusForbidden, apierror.Forbidden, message)
		return
	}
	switch origin := gqlhttp.GetHeader(r, "Origin"); {
	case isConsoleRequest:
		h.serveConsole(w, r)
	case r.URL.Path != "/graphql":
		h.mux.ServeHTTP(w, r)
	case origin == "":
		h.serveGraphQL(w, r)
	case h.origins.isAllowed(origin):
		h.graphQLWithCORS.ServeHTTP(w, r)
	case h.isNativeClient(r, origin):
		h.serveGraphQL(w, r)
	default:
		h.errorWriter.WriteError(w, r, http.StatusForbidden, apierror.Forbidden, "This origin may not call the API. Add it to --allowed-origins.")
	}
}

// recoverPanic handles a panic outside the resolvers, which gqlgen does not recover.
func (h *handler) recoverPanic(w http.ResponseWriter, r *http.Request) {
	panicValue := recover()
	if panicValue == nil {
		return
	}
	if panicValue == http.ErrAbortHandler { //nolint:errorlint // net/http compares it the same way.
		panic(panicValue)
	}
	requestID := getRequestID(w)
	h.Log.Error("internal error", "request_id", requestID, "error", fmt.Sprintf("panic: %v\n%s", panicValue, debug.Stack()))
	errs := gqlhttp.NewErrorList(apierror.Internal, "internal error")
	errs[0].Extensions["requestId"] = requestID
	h.errorWriter.WriteErrors(w, r, http.StatusInternalServerError, errs)
}

// newRequestID returns a random ID. An ID sent by the client is never used, since IDs are logged.
func newRequestID() string {
	var random [8]byte
	var id [16]byte
	binary.LittleEndian.PutUint64(random[:], rand.Uint64())
	hex.Encode(id[:], random[:])
	return string(id[:])
}

func getRequestID(w http.ResponseWriter) string { return w.Header()[requestIDHeader][0] }

func newTextHandler(body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, body)
	})
}
