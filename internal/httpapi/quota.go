package httpapi

import (
	"context"
	"net/http"
	"net/netip"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
	"github.com/foyer/foyer/internal/platform/quota"
	"github.com/foyer/foyer/internal/platform/ratelimit"
)

// getQuotaKey returns the key that r is charged to. The user ID in a token can be forged,
// so the key is the client's network unless the session has recently been verified.
func (h *handler) getQuotaKey(r *http.Request, authRequest *auth.Request) quota.Key {
	if sessionRef := authRequest.Principal.Session(); h.IsRecentlyVerified(sessionRef) {
		return quota.ForUser(sessionRef.UserID)
	}
	return h.getNetworkQuotaKey(authRequest.Client.Addr, r.Header[forwardedForHeader] != nil)
}

// getNetworkQuotaKey returns the key for anonymous requests from the network of addr.
func (h *handler) getNetworkQuotaKey(addr netip.Addr, isForwarded bool) quota.Key {
	network := ratelimit.GetNetworkPrefix(addr)
	if !isForwarded && isTrustedProxy(addr, h.TrustedProxies) {
		return quota.ForProxy(network)
	}
	return quota.ForNetwork(network)
}

// trackUpload returns a Transfer for r's body, and a copy of r whose context is canceled if the Transfer
// is aborted. The Transfer is nil for a backend, and for a small body, which clientConn tracks.
func (h *handler) trackUpload(w http.ResponseWriter, r *http.Request) (*http.Request, *quota.Transfer) {
	if 0 <= r.ContentLength && r.ContentLength <= quota.MaxUntrackedBytes {
		return r, nil
	}
	authRequest, headerBytes := h.newAuthRequest(w, r), getClientConn(r).stopTracking()
	if authRequest.Principal.IsExemptFromQuotas() {
		return r, nil
	}
	ctx, cancel := context.WithCancelCause(r.Context()) // net/http cancels the parent.
	upload := h.buffers.NewTransfer(h.getQuotaKey(r, authRequest), func() {
		cancel(quota.ErrBufferLimit)
		_ = http.NewResponseController(w).SetReadDeadline(time.Now())
	})
	upload.Add(headerBytes)
	return r.WithContext(ctx), upload
}

// writeTrackedResponse writes body with status 200. Until the client has read a large body,
// quotaKey is charged for it and for requestBytes, which remain in memory as well.
func (h *handler) writeTrackedResponse(w http.ResponseWriter, r *http.Request, quotaKey quota.Key, body []byte, requestBytes int) {
	if len(body) > quota.MaxUntrackedBytes {
		download := h.buffers.NewTransfer(quotaKey, func() { _ = http.NewResponseController(w).SetWriteDeadline(time.Now()) })
		defer download.Close()
		download.Add(len(body) + requestBytes)
	}
	gqlhttp.WriteResponse(w, r, http.StatusOK, body)
}
