package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/httpapi/operation"
	"github.com/foyer/foyer/internal/httpapi/responsecache"
	"github.com/foyer/foyer/internal/httpapi/subscription"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/quota"
)

const (
	defaultRequestTimeout = 10 * time.Second
	backendRequestTimeout = 50 * time.Second // less than writeTimeout
)

// serveGraphQL serves /graphql with the transport that r selects.
func (h *handler) serveGraphQL(w http.ResponseWriter, r *http.Request) {
	if subscription.IsWebSocketUpgrade(r) {
		authRequest := h.newAuthRequest(w, r)
		var sessionToken string
		if !authRequest.Principal.HasAPIKey() {
			sessionToken, _ = h.readToken(r)
		}
		h.subscriptions.ServeWebSocket(w, r, h.newSubscriptionClient(r, authRequest), sessionToken)
	} else if authRequest, op, isSubscription := h.serveOperation(w, r); isSubscription {
		getClientConn(r).stopTracking() // The hub limits the number of streams.
		h.subscriptions.ServeSSE(w, r, h.newSubscriptionClient(r, authRequest), op)
	}
}

func (h *handler) newSubscriptionClient(r *http.Request, authRequest *auth.Request) subscription.Client {
	return subscription.Client{AuthRequest: authRequest, QuotaKey: h.getQuotaKey(r, authRequest), TCPConn: getClientConn(r)}
}

// serveOperation implements GraphQL over HTTP. It writes the response unless r is a valid subscription,
// which it returns instead, so that the request's buffers and quota are released before the stream starts.
func (h *handler) serveOperation(w http.ResponseWriter, r *http.Request) (_ *auth.Request, op operation.Prepared, isSubscription bool) {
	start := time.Now()
	r, upload := h.trackUpload(w, r)
	defer upload.Close()
	rawRequest := gqlhttp.GetBuffer()
	defer gqlhttp.PutBuffer(rawRequest)
	if !h.readRequest(w, r, rawRequest, upload) {
		return nil, op, false
	}
	cacheKey := h.cache.NewKey(r.Method, rawRequest.Bytes())
	if entry := h.cache.Get(cacheKey); entry != nil {
		h.Metrics.CountCacheHit()
		h.Metrics.ObserveRequest(entry.RootFields, time.Since(start))
		gqlhttp.WriteResponse(w, r, http.StatusOK, entry.Body)
		return nil, op, false
	}

	authRequest := h.newAuthRequest(w, r)
	if authRequest.APIKeyErr != nil {
		h.errorWriter.WriteRetryableError(w, r, authRequest.APIKeyErr)
		return nil, op, false
	}
	isBackend := authRequest.Principal.IsExemptFromQuotas()
	var quotaKey quota.Key
	var ticket quota.Ticket // A backend is exempt from quotas and uses the zero Ticket.
	timeout := backendRequestTimeout
	if !isBackend {
		h.logProxyMisconfiguration(r, authRequest.Client.Addr)
		quotaKey, timeout = h.getQuotaKey(r, authRequest), cmp.Or(h.RequestTimeout, defaultRequestTimeout)
		var err error
		if ticket, err = h.scheduler.Admit(quotaKey); err != nil {
			h.errorWriter.WriteRetryableError(w, r, err)
			return nil, op, false
		}
		defer ticket.Close()
	}
	ctx := &deadlineContext{Context: r.Context(), deadline: start.Add(timeout)}
	request, op, rejected := h.prepareOperation(ctx, r, &ticket, rawRequest.Bytes(), isBackend)
	if rejected != nil {
		ticket.Release() // The write can block.
		h.writeRejection(w, r, rejected)
		return nil, op, false
	}
	if op.Definition.Operation == ast.Subscription {
		return authRequest, op, true
	}
	upload.Close() // From here, the ticket's reservation accounts for the request.

	if request.RegistersPersistedQuery() || isBackend {
		cacheKey = responsecache.Key{}
	}
	if op.Definition.Operation == ast.Mutation {
		authRequest.SetCookie = func(token string) { h.setSessionCookie(w, r, token) }
	}
	body := gqlhttp.GetBuffer()
	defer gqlhttp.PutBuffer(body)
	isExecuted := h.executeOperation(auth.WithRequest(ctx, authRequest), op, cacheKey, body)
	ticket.Release()
	if !isExecuted {
		h.errorWriter.WriteError(w, r, http.StatusRequestTimeout, apierror.Unavailable, "The request timed out before execution started.")
		return nil, op, false
	}
	h.Metrics.ObserveRequest(op.RootFields, time.Since(start))
	if isBackend {
		gqlhttp.WriteResponse(w, r, http.StatusOK, body.Bytes())
	} else {
		h.writeTrackedResponse(w, r, quotaKey, body.Bytes(), rawRequest.Len())
	}
	return nil, op, false
}

// executeOperation executes a query or a mutation and encodes its response into body. The response
// to a query may be cached under cacheKey. The result is false if ctx ended before execution started.
func (h *handler) executeOperation(ctx context.Context, op operation.Prepared, cacheKey responsecache.Key, body *bytes.Buffer) bool {
	var collector *responsecache.Collector
	var middleware graphql.RootFieldMiddleware
	if op.Definition.Operation == ast.Query && cacheKey.IsCacheable() {
		collector = new(responsecache.Collector)
		middleware = collector.InterceptRootField
	}
	data := gqlhttp.GetBuffer()
	defer gqlhttp.PutBuffer(data)
	response := h.engine.Execute(ctx, op, middleware, data)
	if response == nil {
		return false
	}
	gqlhttp.EncodeResponse(body, response)
	if collector != nil && len(response.Errors) == 0 {
		h.cache.MaybeSet(cacheKey, collector, op.RootFields, body.Bytes())
	}
	return true
}
