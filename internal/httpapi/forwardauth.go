package httpapi

import (
	"errors"
	"net/http"
	"strings"

	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/platform/apierror"
)

const (
	forwardAuthPath = "/auth/verify"
	userIDHeader    = "X-Foyer-User-Id"
	rolesHeader     = "X-Foyer-Roles"
)

var emptyHeaderValue = []string{""}

// serveForwardAuth tells a reverse proxy who sent a request. That request is for the app, so neither its host
// nor its origin is validated, and a link from another site stays signed in. The response has no body,
// and always has both headers, so that a proxy that copies them overwrites those of the client.
func (h *handler) serveForwardAuth(w http.ResponseWriter, r *http.Request) {
	token := getBearerToken(r)
	if token == "" {
		token = h.readSessionCookie(r)
	}
	sessionRef := session.ParseToken(token)
	claims, err := h.ReadSessionClaims(r.Context(), sessionRef)

	header := w.Header()
	header[userIDHeader], header[rolesHeader] = emptyHeaderValue, emptyHeaderValue
	switch {
	case err == nil:
		header[userIDHeader], header[rolesHeader] = []string{sessionRef.UserID}, []string{strings.Join(claims.Roles, ",")}
	case errors.Is(err, session.ErrUnauthenticated):
		header.Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	default:
		if r.Context().Err() == nil && !apierror.HasCode(err, apierror.Unavailable) {
			h.Log.Error("internal error", "request_id", getRequestID(w), "error", err)
		}
		header.Set("Retry-After", "1")
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}
